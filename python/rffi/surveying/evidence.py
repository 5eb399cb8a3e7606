# SPDX-License-Identifier: GPL-3.0-or-later
"""The log odds that two groups of bursts, A and B, are one transmitter's and not two:

    log p(A and B) - log p(A) - log p(B) - log p(gap) - log p(turns) - log p(coincidences).

The first three are the likelihoods of the traits' histories, as evidence.h has them. If there are
two transmitters, chance must also give the gap between their traits, the order in which they took
turns, and each time that they sent together.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from ..bursts import PAUSE_SECONDS
from ..fingerprint.traits import NO_PERIOD
from ..rffi_python import log_evidences
from .priors import SPREADS, Prior, TraitSet

_COINCIDENCE = 5.0  # -log of the chance that another transmitter sends during a transmission
# Two transmitters in one row do more harm than one in two rows. So groups that each have so many
# transmissions are joined only at these log odds.
_ESTABLISHED, _CAUTION = 3, 3.0
_STUDENT_PEAK = 0.3796  # with 5 degrees of freedom
_SECONDS_A_DAY = 86400


class Group(NamedTuple):
    places: np.ndarray  # of its bursts, in rising order
    episodes: frozenset[int]
    transmissions: int
    log_likelihood: float
    # By trait, with NaN for one that none of its bursts shows.
    means: np.ndarray
    errors: np.ndarray  # the variance of a usual burst's reading
    wander: np.ndarray  # the usual one
    priors: list[Prior]


class Evidence:
    """About some bursts of one kind, in the order in which they were heard."""

    def __init__(self, sightings: np.ndarray, own: TraitSet) -> None:
        self._own, count = own, len(own.traits)
        self.values = np.where(own.weights > 0, sightings["values"][:, :count], np.nan)
        self._errors = np.nan_to_num(sightings["variances"][:, :count])
        self._starts, self._ends, self._runs, self._episodes = (
            sightings[field].copy() for field in ("start", "end", "run", "episode")
        )
        self._days = np.where(np.isnan(sightings["time"]), self._starts, sightings["time"])
        self._days /= _SECONDS_A_DAY
        if own.period < NO_PERIOD:
            self.values[:, 0] = _unwrapped(self.values[:, 0], own.period)

    def group(self, places: np.ndarray) -> Group:
        episodes = frozenset(self._episodes[places].tolist())
        return self._group(places, episodes, self._are_repeats(places))

    def joined(self, first: Group, second: Group) -> tuple[Group, float]:
        """The two as one group, and the log odds that they are one transmitter's."""
        places = np.concatenate([first.places, second.places])
        order = places.argsort(kind="stable")
        is_repeat = self._are_repeats(places := places[order])
        both = self._group(places, first.episodes | second.episodes, is_repeat)
        apart = (
            first.log_likelihood
            + second.log_likelihood
            + _of_gap(first, second, self._own.weights)
            + _of_turns(order >= len(first.places), is_repeat)
            - _COINCIDENCE * len(first.episodes & second.episodes)
            + _CAUTION * (min(first.transmissions, second.transmissions) >= _ESTABLISHED)
        )
        return both, both.log_likelihood - apart

    def _are_repeats(self, places: np.ndarray) -> np.ndarray:
        """Of each burst but the first."""
        return self._starts[places[1:]] - self._ends[places[:-1]] <= PAUSE_SECONDS

    def _group(self, places: np.ndarray, episodes: frozenset[int], is_repeat: np.ndarray) -> Group:
        values, errors, own = self.values[places], self._errors[places], self._own
        is_read = values == values
        counts = is_read.sum(axis=0)
        shares = is_read / np.where(counts, counts, np.nan)
        means, usual = (np.where(is_read, values, 0) * shares).sum(0), (errors * shares).sum(0)
        priors, (wander, drift) = own.priors(means, usual / counts), own.wander_and_drift(means)

        walks, days = np.ones((2, len(places)))
        walks[1:] = ~is_repeat
        order = np.arange(len(places))
        walks[:] = (order - np.maximum.accumulate(order * walks)) % own.most_repeats == 0
        before, after = places[:-1], places[1:]
        passed = np.minimum(np.abs(self._days[after] - self._days[before]), 1)
        days[1:] = np.maximum(passed, self._runs[after] != self._runs[before])
        sizes = [each.scatter for each in priors]
        total = log_evidences(values, errors, walks, days, wander, drift, sizes) @ own.weights
        transmissions = int(walks.sum())
        return Group(places, episodes, transmissions, total, means, usual, wander, priors)


def _of_gap(first: Group, second: Group, weights: np.ndarray) -> float:
    """Its log density between two units, as a mixture of Student's t over the spreads."""
    variances = np.square(first.wander[:, None] * SPREADS) + (first.errors + second.errors)[:, None]
    tails = 1 + np.square(first.means - second.means)[:, None] / variances / 5
    chances = [each.spread for each in first.priors]
    densities = _STUDENT_PEAK * (chances / (np.sqrt(variances) * tails**3)).sum(axis=1)
    is_shown = densities == densities
    return float(np.log(densities[is_shown]) @ weights[is_shown])


def _of_turns(is_second: np.ndarray, is_repeat: np.ndarray) -> float:
    """The log probability of this order, for transmitters that take turns or that take over.

    The first is a Markov chain with Jeffreys' priors. In the second, the sender changes k times
    with the probability 2^-k, at any of the pauses.
    """
    # By whether it is a repeat, by the sender before, and by the sender.
    counts = np.bincount(4 * is_repeat + 2 * is_second[:-1] + is_second[1:], minlength=8)
    by_turns = betaln(counts[::2] + 0.5, counts[1::2] + 0.5).sum() - 4 * math.log(math.pi)
    stays, to_second, to_first, stays_too, _, *within, _ = counts.tolist()
    changes = to_second + to_first + sum(within)
    chances = len(is_repeat) if any(within) else stays + stays_too + changes
    log_ways = -math.log(chances + 1) - betaln(changes + 1, chances - changes + 1)
    return float(np.logaddexp(by_turns, -changes * math.log(2) - log_ways)) - math.log(2)


def _unwrapped(carriers: np.ndarray, period: float) -> np.ndarray:
    """With the circle cut at its widest gap, so that no transmitter lies on both sides."""
    ordered = np.sort(carriers % period)
    gaps = np.diff(ordered, append=ordered[0] + period)
    return (carriers - ordered[gaps.argmax()] - gaps.max() / 2) % period
