# SPDX-License-Identifier: GPL-3.0-or-later
"""What radios and channels do to a signal, for the simulator and for augmentation.

Samples are complex64 with time on the last axis. A parameter is a number, or an array
of shape (bursts, 1) that gives each burst its own value. Frequencies are in cycles per
sample, angles in radians, and levels in dB relative to a signal of unit power.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from ..phasors import phasor

Samples = NDArray[np.complex64]


def amplitude(level_db: ArrayLike) -> NDArray[np.float32]:
    return np.asarray(10 ** (np.asarray(level_db) / 20), np.float32)


def unit_power(x: Samples) -> Samples:
    power = np.mean(x.real**2 + x.imag**2, axis=-1, keepdims=True)
    return x * (1 / np.sqrt(np.maximum(power, np.finfo(np.float32).tiny)))


def white_noise(shape: tuple[int, ...], rng: np.random.Generator) -> Samples:
    """Circular Gaussian noise of unit power."""
    parts = rng.standard_normal((*shape, 2), np.float32) * np.float32(np.sqrt(0.5))
    return parts.view(np.complex64)[..., 0]


def shift_frequency(x: Samples, offset: ArrayLike, phase: ArrayLike = 0.0) -> Samples:
    return x * phasor(2 * np.pi * np.asarray(offset) * np.arange(x.shape[-1]) + phase)


def unbalance_iq(x: Samples, gain_db: ArrayLike, skew: ArrayLike) -> Samples:
    """Give the Q branch another gain than the I branch, and turn it by `skew`."""
    return (x.real + 1j * amplitude(gain_db) * phasor(skew) * x.imag).astype(np.complex64)


def add_carrier(x: Samples, level_db: ArrayLike, phase: ArrayLike) -> Samples:
    """Add a constant: a transmitter's carrier leakage, or a receiver's DC spike."""
    return x + amplitude(level_db) * phasor(phase)


def compress(x: Samples, back_off_db: ArrayLike) -> Samples:
    """Rapp's amplifier of smoothness 2, which saturates `back_off_db` above unit power."""
    return x / (1 + (np.abs(x) / amplitude(back_off_db)) ** 4) ** 0.25


def add_phase_noise(x: Samples, rms: float, rng: np.random.Generator) -> Samples:
    """The wander of a locked oscillator, correlated over about a hundred samples."""
    memory = 0.99
    steps = rng.standard_normal(x.shape) * rms * np.sqrt(1 - memory**2)
    steps[..., 0] /= np.sqrt(1 - memory**2)
    return x * phasor(scipy.signal.lfilter([1.0], [1.0, -memory], steps))


def retime(x: Samples, delay: float, clock_error: float) -> Samples:
    """Read the band-limited signal at the times (n - delay) * (1 + clock_error)."""
    length = x.shape[-1]
    size = fft.next_fast_len(length + 64)
    spectrum = fft.fftshift(fft.fft(x, size), axes=-1)
    step = 2j * np.pi * (1 + clock_error) / size
    values = scipy.signal.czt(spectrum, length, w=np.exp(step), a=np.exp(step * delay))
    recentre = np.exp(-step * (size // 2) * (np.arange(length) - delay))
    return (values * recentre / size).astype(np.complex64)


def add_echoes(x: Samples, echoes: Samples) -> Samples:
    """Multipath: `echoes[..., k]` is the gain of the path that is k + 1 samples late."""
    y = x.copy()
    for delay in range(1, echoes.shape[-1] + 1):
        y[..., delay:] += echoes[..., delay - 1 : delay] * x[..., :-delay]
    return y


def add_noise(x: Samples, snr_db: ArrayLike, rng: np.random.Generator) -> Samples:
    return x + white_noise(x.shape, rng) / amplitude(snr_db)
