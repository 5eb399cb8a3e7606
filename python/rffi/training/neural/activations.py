# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the methods that measure distances to mean activation vectors."""

from typing import Annotated

from msgspec import Meta

from ...model.rules import Rule
from ...model.rules.activations import Distance, MeanActivations
from ..method import Weight
from .classifier import ClassifierMethod
from .evidence import Evidence


class OpenMaxMethod(ClassifierMethod, frozen=True, kw_only=True):
    distance: Distance = "euclidean+cosine"
    euclidean_weight: Weight = 1 / 200
    tail_size: Annotated[int, Meta(ge=3)] = 20

    def activations(self, evidence: Evidence) -> MeanActivations:
        return evidence.mean_activations(self.distance, self.euclidean_weight)

    def rule(self, evidence: Evidence) -> Rule:
        return evidence.openmax(self.activations(evidence), self.tail_size)
