# SPDX-License-Identifier: GPL-3.0-or-later
"""The methods that the first paper compares itself with."""

from typing import ClassVar

from torch import nn

from ...model.rules import DistanceRule, Rule, SoftmaxRule
from ..method import Weight
from .activations import OpenMaxMethod
from .evidence import Evidence
from .kis import Share, TwoConvolutionMethod
from .networks import ConvolutionLstm, two_convolutions


class Softmax(TwoConvolutionMethod, frozen=True, kw_only=True):
    """The kis network with a threshold on the highest probability."""

    def rule(self, evidence: Evidence) -> Rule:
        return evidence.calibrated(SoftmaxRule())


class OpenMax(OpenMaxMethod, frozen=True, kw_only=True):
    """The kis network with OpenMax on its logits."""

    dropout: Share = 0.6

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        return two_convolutions(shape, devices, self.dropout)


class DcLstm(OpenMaxMethod, frozen=True, kw_only=True):
    """Convolutions and an LSTM with centre loss, and OpenMax. A reconstruction."""

    centre_weight: Weight = 1.0

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        return ConvolutionLstm(devices)


class Dml(TwoConvolutionMethod, frozen=True, kw_only=True):
    """The kis network's embedding, clustered by DBSCAN. A reconstruction, for `compare` only."""

    reads_last_hidden_layer: ClassVar[bool] = True
    comparisons_only: ClassVar[bool] = True

    def rule(self, evidence: Evidence) -> Rule:
        """This gives the scores. The comparison's clusters overrule its verdicts."""
        return evidence.calibrated(DistanceRule(evidence.mean_activations("cosine")))
