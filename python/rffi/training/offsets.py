# SPDX-License-Identifier: GPL-3.0-or-later
"""The devices' carrier offsets from one another, with no knowledge of the protocol."""

import numpy as np
from scipy import fft

from ..simulation.impairments import unit_power
from .split import ByDevice
from .training_set import Burst

_SLICE_SAMPLES = 1024
_SLICES = 2000
_GRID = 1 << 18
# Echoes colour the shortest lags, and would pass for a shift of the spectrum.
_FIRST_LAG = 8


def relative_offsets(devices: ByDevice) -> np.ndarray:
    """In cycles per sample, about their mean: the shift that best aligns the spectra."""
    correlations = [_autocorrelation(bursts) for bursts in devices]
    shifts = fft.fftfreq(_GRID)
    # A comb of subcarriers aligns at several shifts, of which the smallest is likeliest.
    prior = 1 - 2 * np.abs(shifts)
    offsets = np.array(
        [
            shifts[np.argmax(fft.fft(correlation * correlations[0].conj(), _GRID).real * prior)]
            for correlation in correlations
        ]
    )
    return offsets - offsets.mean()


def _autocorrelation(bursts: list[Burst]) -> np.ndarray:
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
    correlation[:_FIRST_LAG] = 0
    return correlation
