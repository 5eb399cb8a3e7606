# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether what was recorded is a signal at all, and where in the band it lies."""

from collections.abc import Iterable

import numpy as np
from scipy import fft

from ..fingerprint.traits import Tuning
from ..recordings.collecting import Burst
from ..recordings.finder_rate import typical_bandwidth
from ..simulation.impairments import unit_power

_SLICE_SAMPLES = 1024
_SLICES = 2000
# A receiver's filters leave less correlation than this in noise, from this lag on.
_NOISE_CORRELATION, _NOISE_LAG = 0.03, 16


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


def occupied_band(devices: Iterable[list[Burst]], tuning: Tuning) -> tuple[float, float]:
    """The span, in Hz from the model's frequency, of each device's typical bursts."""
    edges = []
    for bursts in devices:
        records = np.concatenate([burst.record for burst in bursts])
        centres = tuning.stream_offsets(records) + records["burst_shift"]
        if tuning.channels:
            centres = np.array(tuning.channels) - tuning.frequency
        else:
            centres = np.median(centres)
        half = typical_bandwidth(records) / 2
        edges += [np.min(centres) - half, np.max(centres) + half]
    return round(min(edges)), round(max(edges))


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
