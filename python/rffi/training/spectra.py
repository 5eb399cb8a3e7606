# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether what was recorded is a signal at all, and where in the band it lies."""

from collections.abc import Iterable

import numpy as np
from scipy import fft

from ..recordings.collecting import Burst
from ..simulation.impairments import unit_power

_SLICE_SAMPLES = 1024
_SLICES = 2000
# A receiver's filters leave less correlation than this in noise, from this lag on.
_NOISE_CORRELATION, _NOISE_LAG = 0.03, 16
_POWER_OUTSIDE_BAND = 0.01  # on each side


def _spectrum(bursts: list[Burst]) -> np.ndarray:
    """The power over an even sample of the bursts, in the FFT's order."""
    slices = [
        burst.windows.ravel()[start : start + _SLICE_SAMPLES]
        for burst in bursts
        for start in range(0, burst.windows.size, _SLICE_SAMPLES)
    ]
    return np.sum(
        [
            np.abs(fft.fft(unit_power(samples), 2 * _SLICE_SAMPLES)) ** 2
            for samples in slices[:: len(slices) // _SLICES + 1]
        ],
        axis=0,
    )


def occupied_band(devices: Iterable[list[Burst]], sample_rate: float) -> tuple[float, float]:
    """The span, in Hz from the centre, with 98% of each device's power above the noise."""
    edges = []
    for bursts in devices:
        spectrum = fft.fftshift(_spectrum(bursts))
        snr_db = np.array([burst.record["snr_db"][0] for burst in bursts])
        noise_share = min(np.nan_to_num(10 ** (-snr_db / 10)).mean(), 0.5)
        below = np.cumsum(np.maximum(spectrum - noise_share * spectrum.mean(), 0))
        shares = np.array([_POWER_OUTSIDE_BAND, 1 - _POWER_OUTSIDE_BAND])
        edges += list(np.searchsorted(below, shares * below[-1]) / len(spectrum) - 0.5)
    return round(min(edges) * sample_rate), round(max(edges) * sample_rate)


def _autocorrelation(bursts: list[Burst]) -> np.ndarray:
    """From lag 0, where it is 1."""
    correlation = fft.ifft(_spectrum(bursts))[: _SLICE_SAMPLES // 2].astype(np.complex128)
    return correlation / correlation[0]


def is_featureless(bursts: list[Burst]) -> bool:
    """Whether the bursts have the envelope of noise, and nothing that repeats."""
    some = bursts[:: len(bursts) // 100 + 1]
    # The mean of |x|^4 is 2 for noise at unit power, and 1 for a constant envelope.
    peakiness = np.mean([np.mean(np.abs(unit_power(b.windows.ravel())) ** 4) for b in some])
    chance = 4 / np.sqrt(sum(burst.windows.size for burst in bursts))
    repeats = np.abs(_autocorrelation(bursts)[_NOISE_LAG:]).max() > _NOISE_CORRELATION + chance
    return abs(peakiness - 2) < 0.1 and not repeats
