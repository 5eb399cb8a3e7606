# SPDX-License-Identifier: GPL-3.0-or-later
"""What must not change a verdict, and what must never earn a name."""

import numpy as np
from scipy import fft

from ..simulation import impairments
from ..simulation.impairments import Samples
from ..simulation.radio import draw_echoes

SNR_RANGE_DB = (12.0, 40.0)
# A recording already holds one channel. Another day's differs from it by both of them.
_ECHO_GAIN = (1.0, 2.0)


def another_day(
    x: Samples, offset: np.ndarray | float, drift: float, rng: np.random.Generator
) -> Samples:
    """(bursts, samples) moved by `offset`, with new drift, echoes and noise.

    `offset` and the drift's standard deviation are in cycles per sample.
    """
    column = (len(x), 1)
    x = impairments.unit_power(x)
    x = impairments.shift_frequency(x, offset + rng.normal(0, drift, column))
    gain = rng.uniform(*_ECHO_GAIN, column).astype(np.float32)
    x = impairments.add_echoes(x, draw_echoes((len(x),), rng) * gain)
    return impairments.add_noise(x, rng.uniform(*SNR_RANGE_DB, column), rng)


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
