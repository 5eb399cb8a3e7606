# SPDX-License-Identifier: GPL-3.0-or-later
"""Labelled bursts, as training and enrolment take them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..bursts import PAUSE_SECONDS, Bursts, stated_times
from ..phasors import phasor
from ..receiver import Run
from ..recordings.collecting import Burst
from .readings import Readings
from .traits import Tuning

_BURSTS_OF_A_DEVICE = 1000
_MOST_REPEATS = 8  # A long train of bursts counts as several transmissions.


@dataclass(frozen=True)
class Heard:
    """Each array has an entry for each burst. A device's bursts are in time order."""

    bursts: Bursts
    readings: Readings
    devices: np.ndarray
    runs: np.ndarray
    transmissions: np.ndarray  # a number that a transmission's bursts share
    occasions: np.ndarray  # the same, where a long train of bursts is not divided

    @classmethod
    def of(cls, by_device: Mapping[str, Sequence[Burst]], tuning: Tuning) -> "Heard":
        kept = {
            name: own[:: len(own) // _BURSTS_OF_A_DEVICE + 1] for name, own in by_device.items()
        }
        each = [burst for own in kept.values() for burst in own]
        records = np.concatenate([burst.record for burst in each])
        bursts = Bursts.of([burst.windows for burst in each], records)
        return cls(
            bursts,
            Readings.of(bursts, tuning),
            np.array([name for name, own in kept.items() for _ in own], object),
            np.array([burst.run for burst in each], object),
            transmissions_of(records, _MOST_REPEATS),
            transmissions_of(records),
        )

    @classmethod
    def unlabelled(cls, bursts: Bursts, tuning: Tuning) -> "Heard":
        """As if one device had sent them all, in one run."""
        devices, runs = np.full((2, len(bursts)), "", object)
        runs.fill(Run())
        each = np.arange(len(bursts))
        return cls(bursts, Readings.of(bursts, tuning), devices, runs, each, each)

    def __len__(self) -> int:
        return len(self.bursts)

    def __getitem__(self, which: np.ndarray) -> "Heard":
        return Heard(*(array[which] for array in vars(self).values()))

    def with_steady_origins(self, sample_rate: float) -> "Heard":
        """With each device's bursts shifted as one, so that its carrier stays in its place."""
        origins = self.readings.origins.copy()
        for own in self.by_device().values():
            origins[own] = np.median(origins[own])
        if not (turns := (self.readings.origins - origins) / sample_rate).any():
            return self
        windows = [
            own * phasor(2 * np.pi * turn * np.arange(own.size)).reshape(own.shape)
            for own, turn in zip(self.bursts, turns, strict=True)
        ]
        readings = replace(self.readings, origins=origins)
        return replace(self, bursts=Bursts.of(windows, self.bursts.records), readings=readings)

    def by_device(self) -> dict[str, np.ndarray]:
        """The places of each one's bursts."""
        return places_by(self.devices)

    def by_device_and_run(self) -> dict[tuple[str, Run], np.ndarray]:
        return places_by(zip(self.devices, self.runs, strict=True))


def places_by(keys: Iterable) -> dict:
    places: dict = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return {key: np.array(own) for key, own in places.items()}


def transmissions_of(records: np.ndarray, most_repeats: int = 2**62) -> np.ndarray:
    """Numbers that rise by one with each new transmission among these bursts' records."""
    # Saved bursts lie close together in their file, and only their times show the pauses.
    starts = np.array([records["sample_start"] / records["sample_rate"], stated_times(records)])
    pauses = np.diff(starts) - (records["sample_count"] / records["sample_rate"])[:-1]
    is_first = np.append(
        True, (np.diff(records["recording"]) != 0) | (pauses > PAUSE_SECONDS).any(axis=0)
    )
    places = np.arange(len(records))
    repeats = places - np.maximum.accumulate(places * is_first)
    return np.cumsum(repeats % most_repeats == 0) - 1
