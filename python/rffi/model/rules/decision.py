# SPDX-License-Identifier: GPL-3.0-or-later
"""What all decision rules share."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

Vector = list[float]
Matrix = list[Vector]


@dataclass(frozen=True)
class Context:
    """What is known of each burst beside its mean features."""

    sample_counts: np.ndarray
    noise: np.ndarray  # over the signal's power; NaN where no floor was seen
    has_head: np.ndarray  # whether the burst is as long as the rule's `head_samples`
    heads: np.ndarray  # the first samples of those that are

    @classmethod
    def of(cls, bursts: list[np.ndarray], head_samples: int) -> "Context":
        """From each burst's windows."""
        counts = np.array([windows.size for windows in bursts])
        heads = [each.ravel()[:head_samples] for each in bursts if each.size >= head_samples]
        rows = np.array(heads, np.complex64).reshape(len(heads), head_samples)
        return cls(counts, np.full(len(counts), np.nan), counts >= head_samples, rows)


@dataclass(frozen=True)
class Decision:
    """A row for each burst. It is accepted if its lowest score is within the threshold."""

    device_scores: np.ndarray  # (bursts, devices)
    nearest: np.ndarray
    fingerprints: np.ndarray  # (bursts, dimensions): what the scores were worked out from
    is_noise: np.ndarray | bool = False
    is_close: np.ndarray | bool = False  # a second device fits almost as well as the nearest
    is_unfamiliar: np.ndarray | bool = False  # unlike the signals that the model was fitted on
    # What a squared difference in each dimension counts for, where those are deviations.
    trust: np.ndarray | None = None


def is_far(score: float, threshold: float) -> bool:
    """Whether it is too far over the threshold for an enrolled device's stray burst."""
    return score > 1.5 * threshold > 0


class BaseRule(Struct, frozen=True, dict=True, tag_field="kind"):
    @cached_property
    def threshold(self) -> float:
        """0 suits scores that weigh an unknown class against each device."""
        return 0.0

    @property
    def head_samples(self) -> int:
        return 0

    def outranks(self, score: float, other: float) -> bool:
        """Whether the device with `score` is clearly the likelier sender."""
        return score < other

    def decide_with(self, features: np.ndarray, context: Context) -> Decision:
        """Most rules need no context."""
        return self.decide(features)

    def decide(self, features: np.ndarray) -> Decision:
        """Judge (bursts, features)."""
        raise NotImplementedError


class CalibratedRule(BaseRule, frozen=True, kw_only=True):
    """A rule whose threshold comes from the scores of enrolled bursts that were held out."""

    calibration_scores: Vector = []
    calibration_bursts: int = 0  # the real ones, of which the scores may be several copies
    false_reject: Annotated[float, Meta(gt=0, lt=1)] = 0.02

    @property
    def supported_rate(self) -> float:
        """The lowest false-reject rate that so many bursts can vouch for."""
        return 1 / (self.calibration_bursts + 1)

    @cached_property
    def threshold(self) -> float:
        """The score that a new burst like the calibration bursts exceeds at the set rate."""
        scores = sorted(self.calibration_scores)
        rank = math.ceil((len(scores) + 1) * (1 - self.false_reject))
        return scores[min(rank, len(scores)) - 1]
