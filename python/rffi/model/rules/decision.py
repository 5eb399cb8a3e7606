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
class Decision:
    """A row for each burst. It is accepted if its lowest score is within the threshold."""

    device_scores: np.ndarray  # (bursts, devices)
    nearest: np.ndarray
    fingerprints: np.ndarray  # (bursts, dimensions): what the scores were worked out from
    is_noise: np.ndarray | bool = False
    is_close: np.ndarray | bool = False  # a second device fits almost as well as the nearest


class BaseRule(Struct, frozen=True, dict=True, tag_field="kind"):
    @cached_property
    def threshold(self) -> float:
        """0 suits scores that weigh an unknown class against each device."""
        return 0.0

    def decide(self, features: np.ndarray) -> Decision:
        """Judge (bursts, features)."""
        raise NotImplementedError


class CalibratedRule(BaseRule, frozen=True, kw_only=True):
    """A rule whose threshold comes from the scores of enrolled bursts that were held out."""

    calibration_scores: Vector = []
    false_reject: Annotated[float, Meta(gt=0, lt=1)] = 0.02

    @cached_property
    def threshold(self) -> float:
        """The score that a new burst like the calibration bursts exceeds at the set rate."""
        scores = sorted(self.calibration_scores)
        rank = math.ceil((len(scores) + 1) * (1 - self.false_reject))
        return scores[min(rank, len(scores)) - 1]
