# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method's network: statistics of a window that gain and phase do not change."""

import torch
from torch import Tensor, nn

from .lags import STRETCH, Lags

_STRIDE = 4  # samples between the stretches


def _lag_products(i: Tensor, q: Tensor, lag: int) -> tuple[Tensor, Tensor]:
    i1, q1, i0, q0 = i[:, lag:], q[:, lag:], i[:, :-lag], q[:, :-lag]
    return i1 * i0 + q1 * q0, q1 * i0 - i1 * q0


def _raised(i: Tensor, q: Tensor, exponent: int) -> tuple[Tensor, Tensor]:
    if exponent == 1:
        return i, q
    if exponent % 2 == 0:
        return _raised(i * i - q * q, 2 * i * q, exponent // 2)
    real, imaginary = _raised(i, q, exponent - 1)
    return real * i - imaginary * q, real * q + imaginary * i


class _Raised(nn.Module):
    """The correlations of a power of the signal, which is rid of its modulation."""

    def __init__(self, lags: Lags) -> None:
        super().__init__()
        self.lags = lags

    def forward(self, i: Tensor, q: Tensor, power: Tensor) -> list[Tensor]:
        i, q = _raised(i, q, self.lags.exponent)
        scale = 1 / ((i * i + q * q).mean(1, keepdim=True) + 1e-30)
        parts = (part for lag in self.lags.lags for part in _lag_products(i, q, lag))
        return [part.mean(1, keepdim=True) * scale for part in parts]


class _Repeat(nn.Module):
    """The correlation at one lag, from only those stretches where it is nearly perfect."""

    def __init__(self, length: int, lag: int) -> None:
        super().__init__()
        self.lag = lag
        places = torch.arange(length - lag)[:, None]
        starts = torch.arange(0, length - lag - STRETCH + 1, _STRIDE)
        inside = ((places >= starts) & (places < starts + STRETCH)).float()
        self.stretches = nn.Buffer(inside)
        late, early = (nn.functional.pad(inside, (0, 0, *pad)) for pad in ((lag, 0), (0, lag)))
        self.both_ends = nn.Buffer((late + early) / 2)

    def forward(self, i: Tensor, q: Tensor, power: Tensor) -> list[Tensor]:
        scale = 1 / (power @ self.both_ends + 1e-3)
        real, imaginary = (part @ self.stretches * scale for part in _lag_products(i, q, self.lag))
        weight = real * real + imaginary * imaginary
        weight = weight * weight
        weight = weight * weight
        return [(part * weight).mean(1, keepdim=True) for part in (real, imaginary)]


class WindowStatistics(nn.Module):
    """Windows (n, length, 2) to the rows that `Statistics.of` reads.

    Those are the even and odd parts of the power spectrum, the sharp correlations, and the
    envelope's moments. The spectrum stands for the autocorrelation, which costs more for each
    window and follows from the burst's mean.
    """

    def __init__(self, length: int, lags: Lags) -> None:
        super().__init__()
        # Half of a spectrum padded to twice the length: I and Q are real, so the rest follows.
        steps = torch.arange(length, dtype=torch.float64)
        angles = torch.outer(steps, steps + 0.5) * torch.pi / length
        self.cosines, self.sines = nn.Buffer(angles.cos().float()), nn.Buffer(angles.sin().float())
        repeats = (_Repeat(length, lag) for lag in lags.lags)
        self.sharp = nn.ModuleList(repeats if lags.exponent == 1 else [_Raised(lags)])

    def forward(self, windows: Tensor) -> Tensor:
        flat = windows.flatten(1)
        flat = flat * torch.rsqrt(2 * (flat * flat).mean(1, keepdim=True) + 1e-30)
        i, q = flat.unflatten(1, (-1, 2)).permute(2, 0, 1).unbind()
        i_cos, i_sin = i @ self.cosines, i @ self.sines
        q_cos, q_sin = q @ self.cosines, q @ self.sines
        even = i_cos * i_cos + i_sin * i_sin + q_cos * q_cos + q_sin * q_sin
        odd = i_cos * q_sin - i_sin * q_cos

        power = i * i + q * q
        sharp = [part for each in self.sharp for part in each(i, q, power)]
        square = power * power
        moments = square, square * power, power.sqrt(), power[:, 1:] * power[:, :-1]
        return torch.cat([even, odd, *sharp, *(m.mean(1, keepdim=True) for m in moments)], 1)
