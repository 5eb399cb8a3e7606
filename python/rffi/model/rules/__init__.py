# SPDX-License-Identifier: GPL-3.0-or-later
"""Decision rules: from a burst to a score for each device."""

from ...decision import CalibratedRule, Decision
from ...fingerprint.rule import FingerprintRule
from .activations import DistanceRule, OpenMaxRule
from .logits import SoftmaxRule, UnknownClassRule

Rule = FingerprintRule | SoftmaxRule | UnknownClassRule | OpenMaxRule | DistanceRule

__all__ = [
    "CalibratedRule",
    "Decision",
    "DistanceRule",
    "FingerprintRule",
    "OpenMaxRule",
    "Rule",
    "SoftmaxRule",
    "UnknownClassRule",
]
