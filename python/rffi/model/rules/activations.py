# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules that measure how far a burst's activations lie from each device's mean."""

from typing import Annotated, Literal

import numpy as np
import scipy
from msgspec import Meta, Struct

from ...decision import BaseRule, CalibratedRule, Decision, Matrix, Vector
from .logits import unknown_over_devices

Distance = Literal["euclidean+cosine", "euclidean", "cosine", "canberra"]

_MOST_RANKS = 10


class MeanActivations(Struct, frozen=True):
    means: Matrix
    distance: Distance = "euclidean+cosine"
    euclidean_weight: float = 1 / 200

    def distances(self, activations: np.ndarray) -> np.ndarray:
        """(bursts, dimensions) to (bursts, devices)."""

        def by(metric: str) -> np.ndarray:
            values = scipy.spatial.distance.cdist(activations, self.means, metric)
            # After a ReLU a vector can be all zero, and then points toward nothing.
            return np.nan_to_num(values, nan=1.0) if metric == "cosine" else values

        if self.distance == "euclidean+cosine":
            return self.euclidean_weight * by("euclidean") + by("cosine")
        return by(self.distance)


class DistanceRule(CalibratedRule, frozen=True, tag="distance"):
    """The score is the distance itself."""

    activations: MeanActivations

    def decide(self, features: np.ndarray) -> Decision:
        distances = self.activations.distances(features)
        return Decision(distances, distances.argmin(axis=1), features)


class OpenMaxRule(BaseRule, frozen=True, tag="openmax"):
    """Moves activation to an unknown class, the more so the further out in a device's tail.

    Each tail is a Weibull distribution shifted far out, which is a left-skewed Gumbel.
    """

    activations: MeanActivations
    tail_locations: Vector
    tail_scales: list[Annotated[float, Meta(gt=0)]]

    def decide(self, features: np.ndarray) -> Decision:
        excess = (self.activations.distances(features) - self.tail_locations) / self.tail_scales
        outlying = -np.expm1(-np.exp(np.minimum(excess, 50)))
        ranks = np.argsort(np.argsort(-features, axis=1, kind="stable"), axis=1)
        weights = np.maximum(1 - ranks / min(_MOST_RANKS, features.shape[1]), 0)
        removed = features * weights * outlying
        scores = unknown_over_devices(np.column_stack([features - removed, removed.sum(axis=1)]))
        # Rejection takes most from the best match, which is the nearest device all the same.
        rejected = scores.min(axis=1) > self.threshold
        nearest = np.where(rejected, features.argmax(axis=1), scores.argmin(axis=1))
        # With no activation at all every class ties, which is no ground for a name.
        return Decision(scores, nearest, features, is_close=np.ptp(features, axis=1) == 0)
