# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether what was recorded is a signal at all."""

import numpy as np
from scipy import fft

from ..simulation.impairments import unit_power
from .training_set import Burst

_SLICE_SAMPLES = 1024
_SLICES = 2000
# A receiver's filters leave less correlation than this in noise, from this lag on.
_NOISE_CORRELATION, _NOISE_LAG = 0.03, 16


def _autocorrelation(bursts: list[Burst]) -> np.ndarray:
    """The mean over an even sample of the bursts, from lag 0, where it is 1."""
    slices = [
        burst.windows.ravel()[start : start + _SLICE_SAMPLES]
        for burst in bursts
        for start in range(0, burst.windows.size, _SLICE_SAMPLES)
    ]
    spectrum = sum(
        np.abs(fft.fft(unit_power(samples), 2 * _SLICE_SAMPLES)) ** 2
        for samples in slices[:: len(slices) // _SLICES + 1]
    )
    correlation = fft.ifft(spectrum)[: _SLICE_SAMPLES // 2].astype(np.complex128)
    return correlation / correlation[0]


def is_featureless(bursts: list[Burst]) -> bool:
    """Whether the bursts have the envelope of noise, and nothing that repeats."""
    some = bursts[:: len(bursts) // 100 + 1]
    # The mean of |x|^4 is 2 for noise at unit power, and 1 for a constant envelope.
    peakiness = np.mean([np.mean(np.abs(unit_power(b.windows.ravel())) ** 4) for b in some])
    chance = 4 / np.sqrt(sum(burst.windows.size for burst in bursts))
    repeats = np.abs(_autocorrelation(bursts)[_NOISE_LAG:]).max() > _NOISE_CORRELATION + chance
    return abs(peakiness - 2) < 0.1 and not repeats
