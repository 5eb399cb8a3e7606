# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be said of a burst with no kind's reader."""

import numpy as np
import scipy

from ..bursts import Bursts
from .keyed import KeyedReader
from .kind import Kind
from .readings import Family, Readings
from .template.alignment import Statistics
from .template.reader import TemplateReader
from .traits import COLUMN, DEVIATION, SYMBOL_RATE

# The kurtosis is 2 for noise, and 1 for a constant envelope.
_NOISE_KURTOSIS = 1.7
# A receiver's filters leave less correlation than this in noise, from this lag on.
_NOISE_CORRELATION, _NOISE_LAG = 0.02, 16
# Channels change a wide signal's bandwidth, as a logarithm, and its kurtosis by less than these.
_TOLERANCES = np.array([0.9, 0.45])
_SHORTEST, _WEAK_DB = 512, 10.0
_SHORTEST_CARRIER_SECONDS = 0.05
_FEWEST_PERIODS = 14
_STEADY_CLOCK = 2e-3  # the relative error of a symbol rate
_BINS = 128
_SHARE_IN_TONES = 0.3


def is_featureless(bursts: Bursts, readings: Readings) -> np.ndarray:
    """Whether each has the envelope of noise, and nothing that repeats."""
    sizes = np.abs(Statistics.of(bursts).correlations[:, _NOISE_LAG - 2 :])
    # A spur raises all lags alike.
    peaks = sizes.max(axis=1) - np.median(sizes, axis=1)
    is_flat = peaks < _NOISE_CORRELATION + 2.5 / np.sqrt(np.maximum(bursts.lengths, 1))
    return is_flat & (readings.modulations["kurtosis"] > _NOISE_KURTOSIS)


def wide_signatures(bursts: Bursts, readings: Readings) -> np.ndarray:
    """(bursts, 2), which lie within 1 of their kind's: the coherence time and the kurtosis."""
    sizes = np.abs(Statistics.of(bursts).correlations)
    is_coherent = sizes > 0.5 * (1 - np.minimum(np.nan_to_num(bursts.noise), 0.5))[:, None]
    lags = np.minimum.accumulate(is_coherent, axis=1).sum(axis=1)
    # Above that of noise, it tells only of steps in the level.
    kurtosis = np.minimum(readings.modulations["kurtosis"], 2)
    return np.column_stack([np.log(lags + 2), kurtosis]) / _TOLERANCES


def doubts(
    bursts: Bursts,
    readings: Readings,
    kinds: list[Kind],
    sample_rate: float,
    fewest_samples: int = _SHORTEST,
) -> dict[str, np.ndarray]:
    """Why each of these bursts, of no enrolled kind, may be no stranger's."""
    limits = [kind.reader.min_samples for kind in kinds if isinstance(kind.reader, TemplateReader)]
    seconds, is_wide = bursts.lengths / sample_rate, readings.families == Family.WIDE
    is_noise, holds_tones = np.zeros((2, len(bursts)), bool)
    is_noise[is_wide] = is_featureless(bursts[is_wide], readings[is_wide])
    rate = COLUMN[SYMBOL_RATE.name]
    # So few pulses may all be of the longer bit, and then misstate the clock.
    periods = seconds * readings.values[:, rate]
    is_piece = (readings.families == Family.OOK) & (periods < _FEWEST_PERIODS)
    if (unclear := is_wide | is_piece).any():
        holds_tones[unclear] = _holds_enrolled_tones(
            bursts[unclear], readings.origins[unclear], kinds, sample_rate
        )
    is_lone_pulse = readings.modulations["is_bare_carrier"] & (seconds < _SHORTEST_CARRIER_SECONDS)
    shortest = np.where(
        is_wide, min(limits, default=fewest_samples), min([fewest_samples, *limits])
    )
    is_keyed = np.isin(readings.families, [Family.OOK, Family.FSK])
    is_weak = bursts.records["snr_db"] < _WEAK_DB
    # A wandering DC keeps no clock.
    clock_error = np.sqrt(readings.variances[:, rate]) / readings.values[:, rate]
    keeps_time = (periods >= _FEWEST_PERIODS) & (clock_error < _STEADY_CLOCK)
    is_dc = _is_at_dc(bursts, sample_rate) & (~is_keyed | (is_weak & ~keeps_time))
    return {
        "noise": is_noise | is_dc,
        "short": is_lone_pulse | (is_piece & holds_tones) | (bursts.lengths < shortest),
        "weak": is_wide & is_weak,
        "unfamiliar": is_wide & holds_tones,
    }


def _is_at_dc(bursts: Bursts, sample_rate: float) -> np.ndarray:
    """Within a few bins of the receiver's centre, where its DC wanders and its noise flickers."""
    shifts, widths = bursts.records["burst_shift"], bursts.records["bandwidth"]
    return (np.abs(shifts) < sample_rate / 128) & (widths > 0) & (widths < sample_rate / 16)


def _holds_enrolled_tones(
    bursts: Bursts, origins: np.ndarray, kinds: list[Kind], sample_rate: float
) -> np.ndarray:
    """Whether it may be a keyed device's burst, garbled by a collision or an interferer."""
    keyed = [kind for kind in kinds if isinstance(kind.reader, KeyedReader)]
    holds = np.zeros(len(bursts), bool)
    if not keyed:
        return holds
    slices = bursts.heads(64 * _BINS).reshape(len(bursts), -1, _BINS)
    spectra = scipy.fft.fftshift(np.square(np.abs(scipy.fft.fft(slices))).sum(axis=1), axes=1)
    # The share of the power, above an even one, that lies below each bin: (bursts, bins + 1).
    below = np.cumsum(spectra / spectra.sum(axis=1, keepdims=True) - 1 / _BINS, axis=1)
    below, rows = np.pad(below, [(0, 0), (1, 0)]), np.arange(len(bursts))[:, None, None]
    for kind in keyed:
        is_fsk = DEVIATION in kind.traits
        sides = kind.means[:, [kind.traits.index(DEVIATION)]] * [-1, 1] if is_fsk else 0
        # (bursts, profiles, tones). A tone is as wide as its symbols are short.
        tones = np.nan_to_num(kind.means[:, :1] + sides) - origins[:, None, None]
        bins = np.rint(tones / sample_rate * _BINS).astype(int) + _BINS // 2
        reach = 1 + int(np.nanmedian(kind.means[:, 1]) / sample_rate * _BINS / 3)
        low, high = (bins - reach).clip(0, _BINS), (bins + reach + 1).clip(0, _BINS)
        low[..., 1:] = np.maximum(low[..., 1:], high[..., :-1])
        holds |= (below[rows, high] - below[rows, low]).sum(axis=2).max(axis=1) > _SHARE_IN_TONES
    return holds
