# SPDX-License-Identifier: GPL-3.0-or-later
"""What must not change a verdict, and what must never earn a name.

Frequencies are in cycles per sample.
"""

import numpy as np
from scipy import fft

from ....simulation import impairments
from ....simulation.impairments import Samples
from ....simulation.radio import draw_echoes
from ... import spectra
from ...split import ByDevice

SNR_RANGE_DB = (12.0, 40.0)
_ECHO_GAIN = (0.5, 1.5)
_LARGEST_RECOLOURING = 4.0  # in power; a greater difference is not the channel's
_SPREAD_LIMITS = (2e-4, 0.025)
_DRIFT = 0.03  # of the spread: oscillators that differ more also drift more


class Augmenter:
    """Makes the enrolled devices' bursts as they might be on another day."""

    def __init__(self, devices: ByDevice) -> None:
        self._correlations = np.array([spectra.autocorrelation(bursts) for bursts in devices])
        self.offsets = spectra.relative_offsets(self._correlations)
        self.spread = float(np.clip(self.offsets.std(ddof=1), *_SPREAD_LIMITS))

    def __call__(
        self, x: Samples, devices: np.ndarray, shifts: np.ndarray, rng: np.random.Generator
    ) -> Samples:
        """Rows of samples with a new channel, drift and noise; each has its device and shift."""
        column = (len(x), 1)
        x = impairments.unit_power(self._swap_channels(x, devices, rng))
        drift = rng.normal(0, _DRIFT * self.spread, column)
        x = impairments.shift_frequency(x, shifts[:, None] + drift)
        gain = rng.uniform(*_ECHO_GAIN, column).astype(np.float32)
        x = impairments.add_echoes(x, draw_echoes((len(x),), rng) * gain)
        return impairments.add_noise(x, rng.uniform(*SNR_RANGE_DB, column), rng)

    def burst(
        self, windows: Samples, device: int, rng: np.random.Generator, shift: float = 0.0
    ) -> Samples:
        row = self(windows.reshape(1, -1), np.array([device]), np.array([shift]), rng)
        return row.reshape(windows.shape)

    def _swap_channels(self, x: Samples, devices: np.ndarray, rng: np.random.Generator) -> Samples:
        """Give each row the channel of a random device.

        Each device was recorded through a channel of its own. New echoes on top do not hide
        it, and a network that learns it names the wrong device once an antenna has moved.
        """
        donors = rng.integers(len(self.offsets), size=len(x))
        gaps = self.offsets[devices] - self.offsets[donors]
        own = spectra.colour(self._correlations[devices], np.zeros(len(x)), x.shape[1])
        new = spectra.colour(self._correlations[donors], gaps, x.shape[1])
        gain = np.clip(new / own, 1 / _LARGEST_RECOLOURING, _LARGEST_RECOLOURING)
        return fft.ifft(fft.fft(x) * np.sqrt(gain))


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
