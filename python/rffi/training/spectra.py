# SPDX-License-Identifier: GPL-3.0-or-later
"""What the devices' mean spectra show, with no knowledge of the protocol.

Frequencies are in cycles per sample.
"""

import numpy as np
from scipy import fft, signal

from ..simulation.impairments import unit_power
from .training_set import Burst

_SLICE_SAMPLES = 1024
_SLICES = 2000
_GRID = 1 << 18
# Echoes colour the shortest lags, and would pass for a shift of the spectrum.
_FIRST_LAG = 8
# Few enough to see a channel's slopes and not a signal's lines.
_COLOUR_LAGS = 24
# A receiver's filters leave less correlation than this in noise, from this lag on.
_NOISE_CORRELATION, _NOISE_LAG = 0.03, 16


def autocorrelation(bursts: list[Burst]) -> np.ndarray:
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
    repeats = np.abs(autocorrelation(bursts)[_NOISE_LAG:]).max() > _NOISE_CORRELATION + chance
    return abs(peakiness - 2) < 0.1 and not repeats


def relative_offsets(correlations: np.ndarray) -> np.ndarray:
    """For (devices, lags): the shifts that best align the spectra, about their mean."""
    products = correlations * correlations[0].conj()
    products[:, :_FIRST_LAG] = 0
    shifts = fft.fftfreq(_GRID)
    # A comb of subcarriers aligns at several shifts, of which the smallest is likeliest.
    prior = 1 - 2 * np.abs(shifts)
    offsets = np.array([shifts[np.argmax(fft.fft(row, _GRID).real * prior)] for row in products])
    return offsets - offsets.mean()


def colour(correlations: np.ndarray, shifts: np.ndarray, size: int) -> np.ndarray:
    """For (n, lags): the smoothed spectra (n, size), each moved by its shift."""
    lags = np.arange(min(_COLOUR_LAGS, size))
    # Parzen's taper cannot make a spectrum negative.
    taper = signal.windows.parzen(2 * len(lags) - 1)[len(lags) - 1 :]
    moved = correlations[:, : len(lags)] * taper * np.exp(2j * np.pi * shifts[:, None] * lags)
    return np.maximum(2 * fft.fft(moved.astype(np.complex64), size).real - 1, 1e-6)
