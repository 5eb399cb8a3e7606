# SPDX-License-Identifier: GPL-3.0-or-later
"""The default decision rule: how many deviations a burst's traits lie from each device's."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from .decision import CalibratedRule, Context, Decision, Vector
from .fingerprint import Fingerprinter, Readings

# Ratios of noise to signal power, above that of the enrolment, at which traits were measured.
ADDED_NOISE = 10 ** (np.arange(-30, 6, 5) / 10)

# A device is named only if it is 5 times as likely as the next: a gap in squared distance.
_LEAD = 2 * math.log(5)
# Devices nearer than this, in deviations, miss that lead in over a tenth of their bursts.
_ALIKE = 3.5
# No name is given where noise makes the region that a device claims this many times larger.
_MOST_GROWTH = 3.0
# Misfits, as multiples of the usual one: the least that counts, and that of a new payload.
_CLEAN, _UNUSUAL = 0.6, 4.0
_MOST_UNREAD = 2 / 3  # of the traits' weight, in a burst that is named
_OTHER_SIGNAL = 0.4  # a likeness under which it is a stranger's


class Trait(Struct, frozen=True):
    """Its variances are of a burst about its device's enrolled mean."""

    name: str
    weight: float  # from 0 to 1, by how well it tells devices apart
    drift: float  # from one run to another, and not to be seen in a burst
    scatter: float  # from payload, noise and channel, in a burst of the usual misfit and length
    noise: Vector  # what each of ADDED_NOISE adds


class Enrolment(Struct, frozen=True):
    """One device's mean traits in one run. None stands for what could not be read."""

    device: str
    run: str
    count: Annotated[int, Meta(gt=0)]
    set_aside: int  # bursts that seemed to be another transmitter's
    mean: list[float | None]


class MahalanobisRule(CalibratedRule, frozen=True, tag="mahalanobis"):
    fingerprinter: Fingerprinter
    traits: list[Trait]
    enrolments: list[Enrolment]
    revoked: list[Enrolment]
    usual_misfit: float
    usual_samples: float
    usual_noise: float

    @property
    def head_samples(self) -> int:
        return self.fingerprinter.head_samples

    @cached_property
    def means(self) -> dict[str, np.ndarray]:
        """By enrolled device, in the order of the scores."""
        return _device_means(self.enrolments)

    @cached_property
    def precisions(self) -> np.ndarray:
        """What a squared difference in each trait counts for in a usual burst."""
        weights, drift, scatter = self._columns
        return weights / (drift + scatter)

    @cached_property
    def _columns(self) -> np.ndarray:
        return np.array([(trait.weight, trait.drift, trait.scatter) for trait in self.traits]).T

    @cached_property
    def _all_means(self) -> np.ndarray:
        return np.array([*self.means.values(), *_device_means(self.revoked).values()])

    def outranks(self, score: float, other: float) -> bool:
        return other**2 - score**2 > _LEAD

    def decide_with(self, features: np.ndarray, context: Context) -> Decision:
        return self.decide_on(self.fingerprinter(features, context), context)

    def decide_on(self, readings: Readings, context: Context) -> Decision:
        weights, drift, scatter = self._columns
        shortness = np.maximum(self.usual_samples / context.sample_counts, 1)
        misfit = readings.misfit / self.usual_misfit / shortness
        noise = self._noise_variances(context.noise - self.usual_noise)
        # Noise raises the misfit too, and must not count twice.
        widened = np.maximum(
            np.maximum(misfit, _CLEAN)[:, None] * scatter, _CLEAN * scatter + noise
        )
        precisions = weights / (drift + shortness[:, None] * widened)
        # An unusual burst may be two that collided, whose mean looks like a third device. It earns
        # no name, and only its offset is trusted to make it a stranger.
        is_unusual = misfit > _UNUSUAL
        precisions[is_unusual, 1:] = 0
        unread = np.isnan(readings.traits)
        squares = self._squares(np.where(unread, 0, readings.traits), precisions * ~unread)
        is_unread = unread @ weights > _MOST_UNREAD * weights.sum()

        count = len(self.means)
        scores = np.sqrt(squares[:, :count])
        is_other_signal = is_unusual & (readings.likeness < _OTHER_SIGNAL)
        is_barred = is_other_signal | (squares.argmin(axis=1) >= count)
        scores[is_barred] += 2 * self.threshold
        rivals = squares < squares.min(axis=1, keepdims=True) + _LEAD
        return Decision(
            scores,
            scores.argmin(axis=1),
            readings.traits * self.scales,
            is_noise=readings.is_noise,
            is_close=rivals.sum(axis=1) > 1,
            is_unfamiliar=is_unusual | is_unread,
            trust=precisions / np.where(self.precisions, self.precisions, 1),
        )

    def _squares(self, traits: np.ndarray, precisions: np.ndarray) -> np.ndarray:
        """(bursts, devices). Multiplied out, the weighted squares are one matrix product."""
        terms = np.hstack([precisions * traits**2, precisions * traits, precisions])
        return np.maximum(np.einsum("nt,tk->nk", terms, self._square_terms), 0)

    @cached_property
    def _square_terms(self) -> np.ndarray:
        means = np.nan_to_num(self._all_means.T)
        return np.ascontiguousarray(np.vstack([~np.isnan(self._all_means.T), -2 * means, means**2]))

    @cached_property
    def scales(self) -> np.ndarray:
        """From traits to fingerprints, between which the plain distance is the score."""
        return np.sqrt(self.precisions)

    def _noise_variances(self, added: np.ndarray) -> np.ndarray:
        added, levels = np.nan_to_num(added), [0, *ADDED_NOISE]
        return np.column_stack([np.interp(added, levels, [0, *t.noise]) for t in self.traits])

    def tolerated_noise(self) -> float:
        """How much noise, over the signal's power, a burst may have above the usual."""
        weights, drift, scatter = self._columns
        levels = np.geomspace(ADDED_NOISE[0], ADDED_NOISE[-1], 71)
        growth = np.log1p(self._noise_variances(levels) / (drift + scatter)) @ weights / 2
        return float(levels[max(0, np.sum(growth <= math.log(_MOST_GROWTH)) - 1)])

    def look_alikes(self) -> list[tuple[str, str]]:
        """The pairs of devices, revoked ones too, whose bursts will often be ambiguous."""
        names = [*self.means, *_device_means(self.revoked)]
        gaps = np.nan_to_num(self._all_means[:, None] - self._all_means) * self.scales
        pairs = np.argwhere(np.triu(np.linalg.norm(gaps, axis=2) < _ALIKE, 1)).tolist()
        return [(names[first], names[second]) for first, second in pairs if first < len(self.means)]


def _device_means(enrolments: list[Enrolment]) -> dict[str, np.ndarray]:
    """Runs count alike, since they differ by more than the error of any one's mean."""
    runs: dict[str, list] = {}
    for enrolment in enrolments:
        runs.setdefault(enrolment.device, []).append(enrolment.mean)
    return {
        name: np.ma.masked_invalid(np.array(means, float)).mean(axis=0).filled(np.nan)
        for name, means in runs.items()
    }
