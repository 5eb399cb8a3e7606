# SPDX-License-Identifier: GPL-3.0-or-later
"""What all decision rules share."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from msgspec import Meta, Struct

if TYPE_CHECKING:
    from .bursts import Bursts
    from .fingerprint.readings import Readings
    from .model.network import Network

Vector = list[float]
Matrix = list[Vector]
Rate = Annotated[float, Meta(gt=0, lt=1)]


@dataclass(frozen=True)
class Decision:
    """A row for each burst. It is accepted if its lowest score is within the threshold."""

    device_scores: np.ndarray  # (bursts, devices)
    nearest: np.ndarray
    fingerprints: np.ndarray  # (bursts, dimensions): what the scores were worked out from
    is_close: np.ndarray | bool = False  # a second device fits almost as well as the nearest
    # Masks by reason: bursts that can be neither named nor rejected, and that cannot be named.
    unfit: dict[str, np.ndarray] = field(default_factory=dict)
    spoilt: dict[str, np.ndarray] = field(default_factory=dict)
    # The default method's traits, and the tracker's record of each burst.
    readings: "Readings | None" = None
    tracked: np.ndarray | None = None


def is_far(score: float, threshold: float) -> bool:
    """Whether it is too far over the threshold for an enrolled device's stray burst."""
    return score > 1.5 * threshold > 0


class BaseRule(Struct, frozen=True, dict=True, tag_field="kind"):
    @cached_property
    def threshold(self) -> float:
        """0 suits scores that weigh an unknown class against each device."""
        return 0.0

    def outranks(self, score: float, other: float) -> bool:
        """Whether the device with `score` is clearly the likelier sender."""
        return score < other

    def decide_on(self, bursts: "Bursts", network: "Network") -> Decision:
        return self.decide(network.means(bursts))

    def decide(self, features: np.ndarray) -> Decision:
        """Judge the mean of each burst's features, (bursts, features)."""
        raise NotImplementedError


class AdjustableRule(BaseRule, frozen=True, kw_only=True):
    """A rule whose threshold is set for a share of enrolled devices' bursts to exceed."""

    calibration_bursts: int = 0  # the real ones that the threshold rests on
    false_reject: Rate = 0.02

    @property
    def supported_rate(self) -> float:
        """The lowest false-reject rate that so many bursts can vouch for."""
        return 1 / (self.calibration_bursts + 1)


class CalibratedRule(AdjustableRule, frozen=True, kw_only=True):
    """Its threshold comes from the scores of enrolled bursts that were held out."""

    calibration_scores: Vector = []

    @cached_property
    def threshold(self) -> float:
        """The score that a new burst like the calibration bursts exceeds at the set rate."""
        scores = sorted(self.calibration_scores)
        rank = math.ceil((len(scores) + 1) * (1 - self.false_reject))
        return scores[min(rank, len(scores)) - 1]
