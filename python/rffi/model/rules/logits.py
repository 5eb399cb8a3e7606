# SPDX-License-Identifier: GPL-3.0-or-later
"""Rules that read a classifier's logits."""

import numpy as np
import scipy

from ...decision import BaseRule, CalibratedRule, Decision


def unknown_over_devices(logits: np.ndarray) -> np.ndarray:
    """(bursts, devices + 1) to the last class's probability minus each device's."""
    probabilities = scipy.special.softmax(logits, axis=1)
    return probabilities[:, -1:] - probabilities[:, :-1]


class SoftmaxRule(CalibratedRule, frozen=True, tag="softmax"):
    """The score is 1 minus the device's probability."""

    def decide(self, features: np.ndarray) -> Decision:
        scores = 1 - scipy.special.softmax(features, axis=1)
        return Decision(scores, features.argmax(axis=1), features)


class UnknownClassRule(BaseRule, frozen=True, tag="unknown-class"):
    """The network's last logit stands for every stranger."""

    def decide(self, features: np.ndarray) -> Decision:
        return Decision(unknown_over_devices(features), features[:, :-1].argmax(axis=1), features)
