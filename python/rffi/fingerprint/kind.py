# SPDX-License-Identifier: GPL-3.0-or-later
"""One kind of signal: how it is read, and the devices that send it."""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import scipy
from msgspec import Meta, Struct

from ..decision import Vector
from ..receiver import Receiver, Run
from ..rffi_python import squared_distances
from .chirps import ChirpReader
from .keyed import KeyedReader
from .readings import wrapped
from .robust import lower_median, median
from .template.reader import TemplateReader
from .traits import COLUMN, TRAITS, Trait

Reader = KeyedReader | ChirpReader | TemplateReader
# An entry for each of the kind's traits, with None for one that could not be read.
ByTrait = list[float | None]

# A device that is 5 times as likely as the next leads it by this gap in -2 log likelihood.
LEAD = 2 * float(np.log(5))
# A name rests on each trait that has this much weight.
_RESTS_ON = 0.25
# Devices nearer than this, in deviations, miss the lead in over a tenth of their bursts.
ALIKE = 3.5
_KINDS_APART = 50.0  # deviations, between the fingerprints of two kinds
_USUAL_RATE = 0.02  # of false rejects


class Enrolment(Struct, frozen=True):
    """What one device showed in one run."""

    device: str
    run: str
    count: Annotated[int, Meta(gt=0)]  # bursts
    transmissions: Annotated[int, Meta(gt=0)]
    occasions: int  # transmissions with pauses between them, of which a long one counts once
    set_aside: int  # bursts that seemed to be another transmitter's
    mean: ByTrait
    scatter: ByTrait  # the standard deviation of its bursts
    error: ByTrait  # how much of that is measuring error
    receiver: Receiver | None = None

    @property
    def heard_in(self) -> Run:
        return Run(self.run, self.receiver)


class Profile(Struct, frozen=True):
    """What a device's bursts are expected to show on another day."""

    device: str
    mean: ByTrait
    deviation: Vector  # about that mean, before a burst's own measuring error
    error: Vector  # that error, in a usual burst
    wander: Vector = []  # the part of the deviation that shows within a run
    frame: int = 0  # of its carrier, as in runs.py


class Match(NamedTuple):
    """Some bursts against a kind's profiles."""

    scores: np.ndarray  # (bursts, profiles), of which 1 is the limit of acceptance
    best: np.ndarray  # each burst's profile
    is_disputed: np.ndarray  # whether the burst by itself is clearly more like another
    is_unread: np.ndarray  # whether a trait that the best's name rests on is missing
    is_blurred: np.ndarray  # whether the measuring errors leave too little of the traits


def _chi_limit(weights: np.ndarray, false_reject: float) -> np.ndarray:
    """What sqrt(sum w z^2), over the first axis, exceeds at that rate for standard normal z.

    By Satterthwaite, the sum is about g chi^2(h), with g = sum w^2 / sum w and h = sum w / g.
    """
    scale = np.square(weights).sum(axis=0) / weights.sum(axis=0)
    return np.sqrt(scale * scipy.special.chdtri(weights.sum(axis=0) / scale, false_reject))


def threshold_for(false_reject: float) -> float:
    """Each device's limit is scaled to this score, which is that of three traits of full weight."""
    return float(_chi_limit(np.ones(3), false_reject))


class Kind(Struct, frozen=True, dict=True):
    name: str
    reader: Reader
    enrolments: list[Enrolment]
    # Where these are not None, they stand in the place of what the enrolments would give.
    set_drift: ByTrait
    set_weights: ByTrait
    # From the enrolments, by scatter.py.
    profiles: list[Profile] = []
    weights: Vector = []  # from 0 to 1, by how well each trait tells devices apart
    leeway: float = 1.0  # a factor on the limit of acceptance

    @cached_property
    def traits(self) -> list[Trait]:
        return [TRAITS[column] for column in self.columns]

    @cached_property
    def columns(self) -> np.ndarray:
        return np.array([COLUMN[name] for name in self.reader.traits])

    @cached_property
    def means(self) -> np.ndarray:
        """(profiles, traits), as are the next two."""
        return np.array([profile.mean for profile in self.profiles], float)

    @cached_property
    def variances(self) -> np.ndarray:
        return np.square([profile.deviation for profile in self.profiles])

    @cached_property
    def usual_variances(self) -> np.ndarray:
        """With a usual burst's measuring error."""
        return self.variances + np.square([profile.error for profile in self.profiles])

    @cached_property
    def typical_variances(self) -> np.ndarray:
        """Of one of its devices, before the measuring error: (traits,)."""
        return lower_median(self.variances)

    @cached_property
    def _standardisation(self) -> tuple[np.ndarray, np.ndarray]:
        return np.nan_to_num(median(self.means)), np.sqrt(
            self.weights / lower_median(self.usual_variances)
        )

    @cached_property
    def _by_trait(self) -> list[np.ndarray]:
        """The means, variances and weights, each (traits, profiles)."""
        weights = self.weights * ~np.isnan(self.means)
        return [
            np.ascontiguousarray(x.T) for x in (np.nan_to_num(self.means), self.variances, weights)
        ]

    @cached_property
    def _log_volumes(self) -> np.ndarray:
        """A device that claims a larger region is less likely at each place in it."""
        typical = lower_median(self.usual_variances)
        return (self._by_trait[2].T * np.log(self.usual_variances / typical)).sum(axis=1)

    def limits(self, false_reject: float) -> np.ndarray:
        """Of each profile's weighted distance. No rate changes their ratios, or a score."""
        scale = threshold_for(false_reject) / threshold_for(_USUAL_RATE)
        return self.leeway * scale * _chi_limit(self._by_trait[2], _USUAL_RATE)

    def fingerprints(self, values: np.ndarray, number: int) -> np.ndarray:
        """For drawing: the traits in deviations, among all TRAITS, and then the kind's number."""
        rows, (centre, scale) = (
            np.full((len(values), len(TRAITS) + 1), np.nan),
            self._standardisation,
        )
        rows[:, self.columns], rows[:, -1] = (values - centre) * scale, _KINDS_APART * (number + 1)
        return rows

    def squares(self, values: np.ndarray, errors: np.ndarray, sample_rate: float) -> np.ndarray:
        """sum w (value - mean)^2 / (deviation^2 + error^2), as (bursts, profiles)."""
        periods = np.zeros(len(self.weights))
        periods[0] = self.reader.carrier_period(sample_rate)
        return squared_distances(values, errors, periods, *self._by_trait)

    def match(
        self,
        values: np.ndarray,
        errors: np.ndarray,
        named: np.ndarray,
        limits: np.ndarray,
        threshold: float,
        sample_rate: float,
    ) -> Match:
        """`named` has the profile that each burst's track is known to be, or -1."""
        squares = self.squares(values, errors, sample_rate)
        # A cost is -2 log likelihood. The best is the likeliest of those that accept the burst.
        scores, costs = np.sqrt(squares) / limits, squares + self._log_volumes
        best = np.where(named < 0, np.where(scores <= 1, costs - 1e6, costs).argmin(axis=1), named)
        at_best = np.arange(len(best)), best
        lead = np.where(named < 0, 1e-6, LEAD)[:, None]
        behind = costs - costs[at_best][:, None]
        # Another device scores no better than its lower likelihood allows.
        least = np.square(scores[at_best])[:, None] + np.maximum(behind, lead) / threshold**2
        least[at_best] = 0

        weights, unread = self._by_trait[2].T[best], np.isnan(values)
        growth = (self.variances[best] + errors) / self.usual_variances[best]
        log_growth = (weights * np.log(np.where(unread, 1, growth))).sum(axis=1) / 2
        return Match(
            np.maximum(scores, np.sqrt(least)),
            best,
            behind.min(axis=1) < -LEAD,
            (unread & (weights >= _RESTS_ON)).any(axis=1),
            log_growth > np.log(self.reader.most_growth),
        )

    def deviations_from(self, profile: int, means: np.ndarray, sample_rate: float) -> np.ndarray:
        """The weighted distance of `means`, (..., traits), from a profile, for a usual burst."""
        gaps = means - self.means[profile]
        gaps[..., 0] = wrapped(gaps[..., 0], self.reader.carrier_period(sample_rate))
        return np.sqrt(np.nansum(self.weights * gaps**2 / self.usual_variances[profile], axis=-1))

    def look_alikes(self, sample_rate: float) -> list[tuple[str, str]]:
        """The pairs of devices that each lie within the other's reach."""
        count = len(self.profiles)
        near = np.array(
            [self.deviations_from(n, self.means, sample_rate) < ALIKE for n in range(count)]
        )
        pairs = np.argwhere(np.triu(near & near.T, 1)).tolist()
        return [
            (self.profiles[first].device, self.profiles[second].device) for first, second in pairs
        ]
