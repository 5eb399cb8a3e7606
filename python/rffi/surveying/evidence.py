# SPDX-License-Identifier: GPL-3.0-or-later
"""The log odds that two groups of bursts, A and B, are one transmitter's and not two:

    log p(A and B) - log p(A) - log p(B) - log p(gap) - log p(turns) + coincidences.

The first three are the likelihoods of each trait's history, as evidence.h has them. If there are
two transmitters, chance must also give the gap between their traits, the order in which they took
turns, and each time that they sent together.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ..bursts import PAUSE_SECONDS
from ..fingerprint import traits
from ..fingerprint.keyed import KeyedFamily
from ..fingerprint.traits import COLUMN, TRAITS, Tuning
from ..rffi_python import log_evidences
from .kinds import Reader

# Temperature and noise move several traits at once, so each counts for less than it shows. Those
# that are not here follow the payload or the level.
_WEIGHTS = {
    traits.CARRIER: 1.0,
    **dict.fromkeys([traits.SYMBOL_RATE, traits.DEVIATION, traits.PULSE_WIDTH], 0.7),
    **dict.fromkeys([traits.PULSE_CHIRP, traits.LEAKAGE_I, traits.LEAKAGE_Q], 0.5),
    **dict.fromkeys([traits.LEAKAGE, traits.IMAGE], 0.3),
}
# The probabilities of evidence.h's sizes of scatter. OOK often has a SAW resonator.
_STEADY, _WANDERING = [0.25, 0.3, 0.27, 0.14, 0.03, 0.01], [0.1, 0.17, 0.25, 0.23, 0.17, 0.08]
# How far apart units of one model lie, over a trait's usual wander, and how likely each spread is.
_SPREADS = 4.0 ** np.arange(-2, 5)
_CRYSTALS = [0, 0.03, 0.1, 0.27, 0.4, 0.15, 0.05]
_RESONATORS = [0, 0.01, 0.03, 0.1, 0.26, 0.35, 0.25]
_OTHER_TRAITS = [0.2, 0.2, 0.2, 0.17, 0.15, 0.08, 0]
_REPEAT_WALK = 1 / 16  # of the walk from one transmission to the next
_COINCIDENCE = 5.0  # -log of the chance that another transmitter sends during a transmission
_SECONDS_A_DAY = 86400


class TraitSet:
    """What is expected of one kind's traits. Each array has an entry for each."""

    def __init__(self, reader: Reader, tuning: Tuning) -> None:
        self.traits = [TRAITS[COLUMN[name]] for name in reader.traits]
        self.weights = np.array([_WEIGHTS.get(trait, 0) for trait in self.traits])
        self.period = reader.carrier_period(tuning.sample_rate)
        self.keyed = reader if isinstance(reader, KeyedFamily) else None
        zero = np.zeros(1)
        self.wander = np.array([trait.wander.at(zero, tuning)[0] for trait in self.traits])
        self.drift = np.array([trait.drift.at(zero, tuning)[0] for trait in self.traits])
        self._relative = np.array([[t.wander.relative, t.drift.relative] for t in self.traits]).T
        is_ook, others = reader.family == "ook", len(self.traits) - 1
        self.scatter_priors = [_WANDERING if is_ook else _STEADY, *[_STEADY] * others]
        self.spread_priors = np.array(
            [_RESONATORS if is_ook else _CRYSTALS] + [_OTHER_TRAITS] * others
        )

    def wander_at(self, means: np.ndarray) -> np.ndarray:
        return np.hypot(self.wander, self._relative[0] * np.where(means == means, means, 1))

    def drift_at(self, means: np.ndarray) -> np.ndarray:
        return np.hypot(self.drift, self._relative[1] * np.where(means == means, means, 1))


class Group(NamedTuple):
    places: np.ndarray  # of its bursts, in rising order
    means: np.ndarray  # by trait, with NaN for one that none of them shows
    errors: np.ndarray  # the variance of a usual burst's reading
    counts: np.ndarray  # of the bursts that show each trait
    log_likelihood: float


class Evidence:
    """About some bursts of one kind, in the order in which they were heard."""

    def __init__(self, sightings: np.ndarray, own: TraitSet) -> None:
        self.own, count = own, len(own.traits)
        self._values = np.where(own.weights > 0, sightings["values"][:, :count], np.nan)
        self._errors = np.nan_to_num(sightings["variances"][:, :count])
        self._starts, self._ends, self._runs, self._episodes = (
            sightings[field].copy() for field in ("start", "end", "run", "episode")
        )
        self._days = np.where(np.isnan(sightings["time"]), self._starts, sightings["time"])
        self._days /= _SECONDS_A_DAY
        if own.period < traits.NO_PERIOD:
            self._values[:, 0] = _unwrapped(self._values[:, 0], own.period)

    def group(self, places: np.ndarray) -> Group:
        values, errors = self._values[places], self._errors[places]
        is_read = values == values
        counts = is_read.sum(axis=0)
        shares = is_read / np.where(counts, counts, np.nan)
        means = (np.where(is_read, values, 0) * shares).sum(axis=0)
        walks, days = np.ones((2, len(places)))
        walks[1:][self._are_repeats(places)] = _REPEAT_WALK
        before, after = places[:-1], places[1:]
        passed = np.minimum(np.abs(self._days[after] - self._days[before]), 1)
        days[1:] = np.maximum(passed, self._runs[after] != self._runs[before])
        own = self.own
        by_trait = log_evidences(
            values,
            errors,
            walks,
            days,
            own.wander_at(means),
            own.drift_at(means),
            own.scatter_priors,
        )
        return Group(places, means, (errors * shares).sum(axis=0), counts, by_trait @ own.weights)

    def joined(self, first: Group, second: Group) -> tuple[Group, float]:
        """The two as one group, and the log odds that they are one transmitter's."""
        places = np.concatenate([first.places, second.places])
        order = places.argsort(kind="stable")
        both = self.group(places[order])
        apart = first.log_likelihood + second.log_likelihood + self._of_gap(first, second)
        apart += self._of_turns(both.places, order >= len(first.places))
        shared = {*self._episodes[first.places].tolist()} & {
            *self._episodes[second.places].tolist()
        }
        return both, both.log_likelihood - apart + _COINCIDENCE * len(shared)

    def _are_repeats(self, places: np.ndarray) -> np.ndarray:
        """Of each burst but the first."""
        return self._starts[places[1:]] - self._ends[places[:-1]] <= PAUSE_SECONDS

    def _of_gap(self, first: Group, second: Group) -> float:
        """Its log density between two units, as a mixture of Student's t over the spreads."""
        spreads = self.own.wander_at(first.means)[:, None] * _SPREADS
        variances = spreads**2 + (first.errors + second.errors)[:, None]
        tails = 1 + np.square(first.means - second.means)[:, None] / variances / 5
        densities = (self.own.spread_priors * 0.3796 / np.sqrt(variances) / tails**3).sum(axis=1)
        is_shown = densities == densities
        return float(np.log(densities[is_shown]) @ self.own.weights[is_shown])

    def _of_turns(self, places: np.ndarray, is_second: np.ndarray) -> float:
        """The log probability of this order, under a Markov chain with Jeffreys' priors.

        So transmitters may take turns, or follow each other, and pay little for either.
        """
        contexts = 4 * self._are_repeats(places) + 2 * is_second[:-1]
        counts = np.bincount(contexts + is_second[1:], minlength=8) + 0.5
        return float(scipy.special.betaln(counts[::2], counts[1::2]).sum() - 4 * np.log(np.pi))


def _unwrapped(carriers: np.ndarray, period: float) -> np.ndarray:
    """With the circle cut at its widest gap, so that no transmitter lies on both sides."""
    ordered = np.sort(carriers % period)
    gaps = np.diff(ordered, append=ordered[0] + period)
    return (carriers - ordered[gaps.argmax()] - gaps.max() / 2) % period
