# SPDX-License-Identifier: GPL-3.0-or-later
"""What is expected of a kind's transmitters, before any has been heard.

Sizes are in units of a trait's usual wander. The figures are a judgement of cheap radios.
"""

import math
from typing import NamedTuple

import numpy as np

from ..fingerprint import traits
from ..fingerprint.hopping import FARTHEST_JUMP
from ..fingerprint.keyed import KeyedFamily
from ..fingerprint.oscillators import is_resonator
from ..fingerprint.traits import COLUMN, TRAITS, Tuning
from .kinds import Reader

# Powers on the traits' likelihoods. The faint ones move with the channel, and those that are not
# here follow the payload or the level.
_WEIGHTS = {
    **dict.fromkeys([traits.CARRIER, traits.SYMBOL_RATE, traits.DEVIATION, traits.PULSE_WIDTH], 1),
    **dict.fromkeys([traits.LEAKAGE_I, traits.LEAKAGE_Q], 1),
    traits.PULSE_CHIRP: 0.5,
    **dict.fromkeys([traits.LEAKAGE, traits.IMAGE], 0.3),
}
SPREADS = 4.0 ** np.arange(-3, 5)  # how far apart units of one model may lie


class Prior(NamedTuple):
    scatter: list[float]  # the probability of each of evidence.h's sizes, from 1/64 to 16
    spread: list[float]  # and of each of the SPREADS


_CRYSTAL = Prior([0.25, 0.3, 0.27, 0.14, 0.035, 0.005], [0, 0, 0.03, 0.1, 0.27, 0.4, 0.15, 0.05])
_RESONATOR = Prior([0.05, 0.1, 0.2, 0.28, 0.3, 0.07], [0, 0, 0, 0.01, 0.04, 0.15, 0.45, 0.35])
_EITHER = Prior(*(np.mean(p, axis=0).tolist() for p in zip(_CRYSTAL, _RESONATOR, strict=True)))
# A trait that comes from a crystal or a register is often the same in all units.
_OTHER_TRAIT = Prior(
    [0.3, 0.3, 0.27, 0.125, 5e-3, 1e-4], [0.25, 0.1, 0.1, 0.15, 0.15, 0.15, 0.1, 0]
)


class TraitSet:
    """One kind's traits. Each array has an entry for each."""

    def __init__(self, reader: Reader, tuning: Tuning) -> None:
        self.traits = [TRAITS[COLUMN[name]] for name in reader.traits]
        self.weights = np.array([_WEIGHTS.get(trait, 0.0) for trait in self.traits])
        self.period = reader.carrier_period(tuning.sample_rate)
        self.farthest_jump = tuning.hertz(FARTHEST_JUMP)
        # A longer train is several transmissions. A button that is held repeats OOK for seconds.
        self.most_repeats = 32 if reader.family == "ook" else 4
        self.keyed = reader if isinstance(reader, KeyedFamily) else None
        both = [[trait.wander, trait.drift] for trait in self.traits]
        # (2, traits): the wander and the drift, apart from what grows with the value.
        self.fixed = np.array([[each.at(np.zeros(1), tuning)[0] for each in own] for own in both]).T
        self._relative = np.array([[each.relative for each in own] for own in both]).T
        self._tuning = tuning
        self._chirp = self.traits.index(traits.PULSE_CHIRP) if reader.family == "ook" else None

    def wander_and_drift(self, means: np.ndarray) -> np.ndarray:
        """(2, traits), of a transmitter with these means."""
        return np.hypot(self.fixed, self._relative * np.where(means == means, means, 1))

    def priors(self, means: np.ndarray, variances: np.ndarray) -> list[Prior]:
        """Of a transmitter with these means, which have these variances."""
        carrier = _CRYSTAL
        if self._chirp is not None:
            pull = np.maximum(abs(means[self._chirp]) - 3 * math.sqrt(variances[self._chirp]), 0)
            carrier = _RESONATOR if is_resonator(pull, np.zeros(()), self._tuning) else _EITHER
        return [carrier, *[_OTHER_TRAIT] * (len(means) - 1)]
