# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts' traits, and what every burst shows before its kind is known."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np

from ..bursts import Bursts
from ..rffi_python import CLIPPING_UNIT, TRACKED, measure_modulations
from ..workers import THREADS, on_all_cores
from .traits import TRAITS, Tuning

_Result = TypeVar("_Result")

NO_KIND = -1
_WORTH_A_THREAD = 1 << 16  # samples
_MEASURED = [(column, trait) for column, trait in enumerate(TRAITS) if trait.measured_as]


class Family(IntEnum):
    """As `modulation_family` in modulation.h."""

    WIDE = 0
    OOK = 1
    FSK = 2
    CHIRP = 3


class Attribution(IntEnum):
    """As `attribution` in tracker.h, and one for a burst that joined no track."""

    NAMED = 0
    STRANGER = 1
    AMBIGUOUS = 2
    ADRIFT = 3
    NONE = 4


UNTRACKED = np.array((0, Attribution.NONE, -1, np.nan, 0), TRACKED)


@dataclass(frozen=True)
class Readings:
    """A row for each burst, and a column for each of TRAITS, with NaN for what was not read."""

    modulations: np.ndarray  # the records of `measure_modulation`
    values: np.ndarray  # in the traits' units
    variances: np.ndarray  # of the measuring errors
    kinds: np.ndarray  # each burst's place among the model's kinds, or NO_KIND
    origins: np.ndarray  # these two are those of `Tuning.origins`
    scales: np.ndarray

    @classmethod
    def of(cls, bursts: Bursts, tuning: Tuning) -> "Readings":
        """What needs no model."""
        sample_rate, clipping = tuning.sample_rate, bursts.records["clipping"] * CLIPPING_UNIT
        modulations = np.concatenate(
            in_parts(measure_modulations, bursts, clipping, bursts.records["passband"])
        )
        values, variances = np.full((2, len(bursts), len(TRAITS)), np.nan)
        for column, trait in _MEASURED:
            estimates, scale = modulations[trait.measured_as], trait.scale(sample_rate)
            values[:, column] = estimates["value"] * scale
            variances[:, column] = np.square(estimates["error"] * scale)
        values[np.isnan(variances)] = np.nan
        kinds, origins = np.full(len(bursts), NO_KIND), tuning.origins(bursts.records)
        readings = cls(modulations, values, variances, kinds, *origins)
        values[:, 0] = readings.offsets(wrapped(values[:, 0], sample_rate))
        return readings

    def offsets(self, carriers: np.ndarray) -> np.ndarray:
        """Of carriers that were measured in the bursts' own windows, in Hz."""
        return (self.origins + carriers) * self.scales

    def __getitem__(self, which: np.ndarray) -> "Readings":
        return Readings(*(array[which] for array in vars(self).values()))

    @property
    def families(self) -> np.ndarray:
        return self.modulations["family"]

    def by_name(self) -> list[dict[str, float]]:
        """Each burst's traits, without those that were not read."""
        read = np.flatnonzero(~np.isnan(self.values).all(axis=0))
        names = [TRAITS[column].name for column in read]
        return [
            {name: value for name, value in zip(names, row, strict=True) if value == value}
            for row in self.values[:, read].tolist()
        ]


class KindReadings(NamedTuple):
    """Some bursts as one kind reads them, with a column for each of its own traits."""

    values: np.ndarray
    variances: np.ndarray
    is_member: np.ndarray
    unfit: dict[str, np.ndarray]  # as in Decision
    spoilt: dict[str, np.ndarray]

    @property
    def is_sound(self) -> np.ndarray:
        """Whether a burst is of the kind, and fit to enrol."""
        return self.is_member & ~np.any([*self.unfit.values(), *self.spoilt.values()], axis=0)


def wrapped(gaps: np.ndarray | float, period: float) -> np.ndarray:
    """Into the range from -period / 2 to period / 2."""
    return gaps - period * np.rint(gaps / period)


def in_parts(
    measure: Callable[..., _Result], bursts: Bursts, *by_burst: np.ndarray
) -> list[_Result]:
    """`measure(windows, starts, ends, *by_burst)` of a share of the bursts on each core."""
    samples = int((bursts.ends - bursts.starts).sum()) * bursts.rows.shape[1]
    step = -(-len(bursts) // max(min(THREADS, samples // _WORTH_A_THREAD), 1)) or 1
    parts = [slice(first, first + step) for first in range(0, len(bursts) or 1, step)]
    arrays = bursts.starts, bursts.ends, *by_burst
    return on_all_cores(lambda part: measure(bursts.rows, *(each[part] for each in arrays)), parts)
