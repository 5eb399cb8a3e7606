# SPDX-License-Identifier: GPL-3.0-or-later
"""What must not change a verdict, what must, and what must never earn a name.

Samples are at unit power, and frequencies are in cycles per sample.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

from ...phasors import phasor
from ...simulation import impairments
from ...simulation.impairments import Samples
from ...simulation.radio import draw_echoes

_ECHO_GAIN = (0.5, 1.5)
_SNR_DB = (12.0, 40.0)
_NEW_PAYLOADS, _NEW_LENGTHS = 0.15, 0.15  # shares of the copies
_SHORTEST = 512  # samples, that a copy is cut to
_JITTER = 2  # samples
_RECEIVER_DC_DB = (-60, -30)  # what the front end may leave

# Each makes a virtual device of a burst whose carrier is at 0.
HARDWARE_AXES: dict[str, Callable[[Samples, np.random.Generator], Samples]] = {
    "leakage_power": lambda x, rng: impairments.add_carrier(x, -22, rng.uniform(0, 2 * np.pi)),
    "compression": lambda x, rng: impairments.compress(x, 7),
    "iq_imbalance": lambda x, rng: impairments.unbalance_iq(
        x * phasor(rng.uniform(0, 2 * np.pi)), 1, 0
    ),
}


def new_channel(x: Samples, rng: np.random.Generator) -> Samples:
    return impairments.add_echoes(x, draw_echoes((), rng) * np.float32(rng.uniform(*_ECHO_GAIN)))


def any_conditions(x: Samples, window_length: int, rng: np.random.Generator) -> Samples:
    """Another timing, channel, receiver DC and noise, and at times another length or data."""
    if rng.random() < _NEW_LENGTHS and len(x) > 2 * _SHORTEST:
        x = x[: rng.integers(max(len(x) // 3, _SHORTEST, window_length), len(x) + 1)]
    if rng.random() < _NEW_PAYLOADS:
        x = np.roll(x, rng.integers(len(x)))
    x = new_channel(np.roll(x, rng.integers(-_JITTER, _JITTER + 1)), rng)
    x = impairments.add_carrier(x, rng.uniform(*_RECEIVER_DC_DB), rng.uniform(0, 2 * np.pi))
    return impairments.add_noise(x, rng.uniform(*_SNR_DB), rng)


def receiver_noise(shape: tuple[int, int], rng: np.random.Generator) -> Samples:
    """Noise as receivers give it: white or filtered, and at times with a spur or DC left."""
    column = (shape[0], 1)

    def sometimes(share: float, values: np.ndarray, otherwise: float) -> np.ndarray:
        return np.where(rng.random(column) < share, values, otherwise)

    cutoff = sometimes(0.7, rng.uniform(0.03, 0.5, column), np.inf)
    order = 2 ** rng.uniform(1, 5, column)
    response = (1 + (np.abs(fft.fftfreq(shape[1])) / cutoff) ** (2 * order)) ** -0.5
    noise = fft.ifft(impairments.white_noise(shape, rng) * response.astype(np.float32))
    spur = impairments.shift_frequency(
        np.ones(shape, np.complex64), sometimes(0.5, rng.uniform(-0.5, 0.5, column), 0)
    )
    level = impairments.amplitude(sometimes(0.5, rng.uniform(-25, 0, column), -np.inf))
    return impairments.unit_power(noise) + level * spur
