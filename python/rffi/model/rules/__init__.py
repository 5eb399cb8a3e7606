# SPDX-License-Identifier: GPL-3.0-or-later
"""Decision rules: from a burst's mean features to a score for each device."""

from .activations import DistanceRule, OpenMaxRule
from .decision import CalibratedRule, Decision
from .logits import SoftmaxRule, UnknownClassRule
from .mahalanobis import MahalanobisRule

Rule = MahalanobisRule | SoftmaxRule | UnknownClassRule | OpenMaxRule | DistanceRule

__all__ = [
    "CalibratedRule",
    "Decision",
    "DistanceRule",
    "MahalanobisRule",
    "OpenMaxRule",
    "Rule",
    "SoftmaxRule",
    "UnknownClassRule",
]
