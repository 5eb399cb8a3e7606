# SPDX-License-Identifier: GPL-3.0-or-later
"""A method of your own. Copy this file anywhere, change it, and run:

rffi train monday/ -o own.onnx --method own_method.py:width=128
rffi compare recordings/ --method own_method.py --method virtual-devices
"""

import torch
from gnuradio.rffi.model.rules import DistanceRule, Rule
from gnuradio.rffi.training import ClassifierMethod, Evidence, UnitPower
from torch import Tensor, nn


class LagProducts(nn.Module):
    """Windows (n, length, 2) to their autocorrelation at each of the first lags."""

    def __init__(self, lags: int) -> None:
        super().__init__()
        self.lags = lags

    def forward(self, windows: Tensor) -> Tensor:
        i, q = windows.unbind(2)
        real, imaginary = [], []
        for lag in range(1, self.lags + 1):
            real.append((i[:, lag:] * i[:, :-lag] + q[:, lag:] * q[:, :-lag]).mean(1))
            imaginary.append((q[:, lag:] * i[:, :-lag] - i[:, lag:] * q[:, :-lag]).mean(1))
        return torch.stack(real + imaginary, 1)


class LagClassifier(ClassifierMethod, frozen=True, kw_only=True):
    """Two dense layers over lag products, and a threshold on the distance."""

    # Each field is an option.
    epochs: int = 20
    lags: int = 8
    width: int = 64

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        return nn.Sequential(
            *(UnitPower(), LagProducts(self.lags), nn.BatchNorm1d(2 * self.lags)),
            *(nn.Linear(2 * self.lags, self.width), nn.ReLU(), nn.Linear(self.width, devices)),
        )

    def rule(self, evidence: Evidence) -> Rule:
        return evidence.calibrated(DistanceRule(evidence.mean_activations("euclidean")))
