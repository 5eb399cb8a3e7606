# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method's network: a part for each window, and a head for each burst."""

import torch
from torch import Tensor, nn

from ....model.rules.mahalanobis import Head

FEATURES = 64
DIMENSIONS = 8

# Fingerprints span tens of units, which a fresh layer would take long to reach.
_OUTPUT_GAIN = 4.0


class WindowNetwork(nn.Module):
    """Windows (n, length, 2) to features (n, FEATURES).

    It reads a window's autocorrelation at every lag, and how peaked its envelope is, over
    the window's own power. Neither depends on gain or carrier phase. The autocorrelation
    comes by way of the power spectrum, which makes nearly all the work matrix products.
    """

    cosines: Tensor
    sines: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        # Half of a spectrum padded to twice the length: I and Q are real, so the rest follows.
        steps = torch.arange(length, dtype=torch.float64)
        angles = torch.outer(steps, steps + 0.5) * torch.pi / length
        self.register_buffer("cosines", angles.cos().float())
        self.register_buffer("sines", angles.sin().float())
        self.real_lags = nn.Parameter(torch.randn(length, FEATURES) * 0.4 / length**0.5)
        self.imaginary_lags = nn.Parameter(torch.randn(length, FEATURES) * 0.4 / length**0.5)
        self.envelope = nn.Linear(1, FEATURES)
        self.layers = nn.Sequential(nn.ReLU(), nn.Linear(FEATURES, FEATURES), nn.ReLU())
        nn.init.normal_(self.envelope.weight, std=0.1)
        nn.init.zeros_(self.envelope.bias)

    def forward(self, windows: Tensor) -> Tensor:
        i, q = windows.permute(2, 0, 1).unbind()
        power = i * i + q * q
        scale = 1 / (power.mean(1, keepdim=True) + 1e-30)
        relative = power * scale
        peakiness = (relative * relative).mean(1, keepdim=True)

        i_cos, i_sin = i @ self.cosines, i @ self.sines
        q_cos, q_sin = q @ self.cosines, q @ self.sines
        even = i_cos * i_cos + i_sin * i_sin + q_cos * q_cos + q_sin * q_sin
        odd = i_cos * q_sin - i_sin * q_cos
        # The way back from spectrum to lags is folded into the weights when they are loaded.
        gain = 4 / len(self.cosines) ** 2
        real = even @ (gain * self.cosines.T @ self.real_lags)
        imaginary = odd @ (2 * gain * self.sines.T @ self.imaginary_lags)
        return self.layers((real + imaginary) * scale + self.envelope(peakiness))


class BurstHead(nn.Module):
    """Mean features (bursts, FEATURES) to a fingerprint and, last, the logit of noise."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(FEATURES, affine=False)
        self.hidden = nn.Linear(FEATURES, FEATURES)
        self.output = nn.Linear(FEATURES, DIMENSIONS + 1)

    def forward(self, features: Tensor) -> Tensor:
        return _OUTPUT_GAIN * self.output(nn.functional.silu(self.hidden(self.norm(features))))

    def for_card(self) -> Head:
        assert self.norm.running_mean is not None and self.norm.running_var is not None
        weights = self.hidden.weight / (self.norm.running_var + self.norm.eps).sqrt()
        return Head(
            hidden_weights=weights.tolist(),
            hidden_bias=(self.hidden.bias - weights @ self.norm.running_mean).tolist(),
            output_weights=(_OUTPUT_GAIN * self.output.weight).tolist(),
            output_bias=(_OUTPUT_GAIN * self.output.bias).tolist(),
        )
