# SPDX-License-Identifier: GPL-3.0-or-later
"""Deep open-set identification: a network over STFT frames, and OpenMax."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta
from torch import nn

from ...framing import Stft
from ...model.rules import DistanceRule, Rule
from ..method import Count
from .activations import OpenMaxMethod
from .evidence import Evidence
from .networks import four_convolutions


class StftOpenMax(OpenMaxMethod, frozen=True, kw_only=True):
    """Four convolutions over STFT frames, and OpenMax. A reconstruction."""

    epochs: Count = 50
    filters: Annotated[int, Meta(ge=1, le=512)] = 16
    input: Literal["stft", "iq"] = "stft"
    fft_length: int = 64
    stft_hop: int = 8

    window_length: ClassVar[int] = 768
    reads_last_hidden_layer: ClassVar[bool] = True

    def stft(self) -> Stft | None:
        return Stft(self.fft_length, self.stft_hop) if self.input == "stft" else None

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        return four_convolutions(shape, devices, self.filters)


class StftDistance(StftOpenMax, frozen=True, kw_only=True):
    """The STFT network with a hard threshold on the distance. A reconstruction."""

    def rule(self, evidence: Evidence) -> Rule:
        return evidence.calibrated(DistanceRule(self.activations(evidence)))
