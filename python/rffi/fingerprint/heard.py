# SPDX-License-Identifier: GPL-3.0-or-later
"""Labelled bursts, as training and enrolment take them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..bursts import Bursts
from ..phasors import phasor
from ..receiver import Run
from ..recordings.collecting import Burst
from .readings import Readings
from .traits import Tuning

_BURSTS_OF_A_DEVICE = 1000
# Repeats within a transmission share a temperature and a hand, so they are one piece of
# evidence. A long train of bursts counts as several.
_PAUSE_SECONDS, _MOST_REPEATS = 0.25, 8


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
    starts = records["sample_start"].astype(np.int64)
    pauses: np.ndarray = starts[1:] - starts[:-1] - records["sample_count"][:-1].astype(np.int64)
    is_first = np.append(
        True,
        (np.diff(records["recording"]) != 0)
        | (pauses > _PAUSE_SECONDS * records["sample_rate"][1:]),
    )
    places = np.arange(len(records))
    repeats = places - np.maximum.accumulate(places * is_first)
    return np.cumsum(repeats % most_repeats == 0) - 1
