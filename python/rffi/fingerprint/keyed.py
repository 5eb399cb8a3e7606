# SPDX-License-Identifier: GPL-3.0-or-later
"""The reader of OOK and FSK, whose traits the bursts' `modulation` already holds."""

from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct

from ..bursts import Bursts
from ..decision import Vector
from . import traits
from .heard import Heard
from .readings import Family, KindReadings, Readings
from .robust import median
from .traits import COLUMN, NO_PERIOD

_OOK = traits.PULSE_WIDTH, traits.PULSE_CHIRP, traits.EDGE_TIME, traits.LEAKAGE_I, traits.LEAKAGE_Q
_FSK = traits.DEVIATION, traits.LEAKAGE, traits.IMAGE, traits.IMAGE_COS, traits.IMAGE_SIN
_TRAITS = {
    family: [each.name for each in (traits.CARRIER, traits.SYMBOL_RATE, *own, traits.TURN_ON)]
    for family, own in (("ook", _OOK), ("fsk", _FSK))
}
# As logarithms: units of one model differ by this in their symbol rate, and in their pulse
# width or deviation.
_TOLERANCES = np.array([0.08, 0.12])
VOICE_REACH = 1.5  # one device's signatures may lie further apart than like units' means


def keyed_signatures(readings: Readings) -> np.ndarray:
    """(bursts, 2), which lie within 1 of their kind's."""
    is_ook = readings.families == Family.OOK
    rate, width, deviation = (
        readings.values[:, COLUMN[each.name]]
        for each in (traits.SYMBOL_RATE, traits.PULSE_WIDTH, traits.DEVIATION)
    )
    return np.log(np.column_stack([rate, np.where(is_ook, width, deviation)])) / _TOLERANCES


class KeyedFamily(Struct, frozen=True, tag="family"):
    """Reads all of a family's bursts, whatever their kinds."""

    family: Literal["ook", "fsk"]

    @property
    def traits(self) -> list[str]:
        return _TRAITS[self.family]

    def carrier_period(self, sample_rate: float) -> float:
        return NO_PERIOD

    def candidates(self, readings: Readings) -> np.ndarray:
        return readings.families == Family[self.family.upper()]

    def read(self, bursts: Bursts, readings: Readings, sample_rate: float) -> KindReadings:
        columns = [COLUMN[name] for name in self.traits]
        values, variances = readings.values[:, columns], readings.variances[:, columns]
        return KindReadings(values, variances, self.candidates(readings), {}, {})

    @staticmethod
    def are_of_one_kind(values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The first is (traits,), and the second (count, traits). Their signatures come second."""
        gaps = np.log(others[:, 1:3] / values[1:3]) / _TOLERANCES
        return np.square(gaps).sum(axis=1) <= VOICE_REACH**2


class KeyedReader(KeyedFamily, frozen=True, tag="keyed"):
    signature: Vector

    # Where noise makes the region that a device claims this many times larger, it names nobody.
    most_growth: ClassVar[float] = 4.0

    @classmethod
    def fit(cls, heard: Heard) -> "KeyedReader":
        family: Literal["ook", "fsk"] = "ook" if heard.readings.families[0] == Family.OOK else "fsk"
        return cls(family, median(keyed_signatures(heard.readings)).tolist())

    def describe(self) -> str:
        rate, size = np.exp(self.signature * _TOLERANCES)
        if self.family == "ook":
            return f"OOK, {rate:.0f} Bd, pulses of {size:.0f} us"
        return f"FSK, {rate:.0f} Bd, deviation {size / 1e3:.3g} kHz"

    def distances(self, readings: Readings) -> np.ndarray:
        """From the kind's signature, and infinite for another family."""
        gaps = np.linalg.norm(keyed_signatures(readings) - self.signature, axis=1)
        return np.where(super().candidates(readings), gaps, np.inf)

    def candidates(self, readings: Readings) -> np.ndarray:
        # Further than training reaches, so that no enrolled device lies on the border.
        return self.distances(readings) <= 2.5
