# SPDX-License-Identifier: GPL-3.0-or-later
"""Ideal bursts with random payloads, at unit power while the transmitter is on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from ..phasors import phasor
from .impairments import Samples, unit_power


@dataclass(frozen=True)
class Keying:
    """How a transmitter's FSK or OOK differs from the nominal. All but the last are ratios."""

    symbol_period: float = 1.0
    deviation: float = 1.0
    pulse_width: float = 1.0
    pulse_chirp: float = 0.0  # from a pulse's first half to its second, in cycles per sample


_EXACT = Keying()


@dataclass(frozen=True)
class Waveform:
    make_burst: Callable[[np.random.Generator, Keying], Samples]
    sample_rate: float
    frequency: float
    width: float  # of its band, as a share of the sample rate


_CARRIERS = np.r_[-26:0, 1:27]
_PILOTS = np.isin(_CARRIERS, [-21, -7, 7, 21])


def _ofdm_symbols(values: np.ndarray) -> np.ndarray:
    spectrum = np.zeros((*values.shape[:-1], 64), complex)
    spectrum[..., _CARRIERS] = values
    return np.fft.ifft(spectrum)


def ofdm_burst(rng: np.random.Generator, keying: Keying = _EXACT) -> Samples:
    """802.11a's layout: short and long training fields, then 44 symbols of QPSK."""
    # Quadratic phases give a fixed training pattern with low peaks.
    pattern = np.exp(1j * np.pi * _CARRIERS**2 / 52)
    short = _ofdm_symbols(pattern * (_CARRIERS % 4 == 0) * np.sqrt(52 / 12))
    long = _ofdm_symbols(pattern)
    values = np.exp(0.5j * np.pi * (rng.integers(4, size=(44, 52)) + 0.5))
    values[:, _PILOTS] = rng.choice([-1, 1], size=(44, 1)) * np.array([1, 1, 1, -1])
    data = _ofdm_symbols(values)
    fields = [np.resize(short, 160), long[32:], long, long, np.hstack([data[:, -16:], data])]
    return unit_power(np.concatenate(fields, axis=None).astype(np.complex64))


def _modulate_frequency(frequency: np.ndarray) -> Samples:
    return phasor(2 * np.pi * np.cumsum(frequency))


def lora_burst(rng: np.random.Generator, keying: Keying = _EXACT) -> Samples:
    """Spreading factor 7 at two samples a chip: a preamble, down-chirps and 16 symbols."""

    def chirps(symbols: np.ndarray) -> np.ndarray:
        chips = (symbols[:, None] + np.arange(0.25, 128, 0.5)) % 128
        return (chips.ravel() / 128 - 0.5) / 2

    preamble = chirps(np.array([0] * 8 + [8, 16]))
    down = -chirps(np.zeros(3))[: 256 * 9 // 4]
    return _modulate_frequency(np.r_[preamble, down, chirps(rng.integers(128, size=16))])


def _packet_bits(preamble: int, payload: int, rng: np.random.Generator) -> np.ndarray:
    return np.r_[np.arange(preamble) % 2, rng.integers(2, size=payload)]


def _sampled(levels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each sample's mean of a signal that holds these levels, for any real lengths."""
    times, areas = (np.append(0, np.cumsum(each)) for each in (lengths, levels * lengths))
    return np.diff(np.interp(np.arange(round(times[-1]) + 1), times, areas))


def fsk_burst(rng: np.random.Generator, keying: Keying = _EXACT) -> Samples:
    """Two tones 0.28 of the sample rate apart, 13 samples a bit."""
    tones = _packet_bits(32, 192, rng) - 0.5
    frequency = _sampled(tones, np.full(len(tones), 13 * keying.symbol_period))
    return _modulate_frequency(frequency * 0.28 * keying.deviation)


def gfsk_burst(rng: np.random.Generator, keying: Keying = _EXACT) -> Samples:
    """As Bluetooth LE advertises: 376 bits of 5 samples, an index of 0.5, and a BT of 0.5."""
    tones = _packet_bits(8, 368, rng) - 0.5
    frequency = _sampled(tones, np.full(len(tones), 5 * keying.symbol_period))
    # The Gaussian filter's deviation is sqrt(ln 2) / (2 pi BT) bits.
    frequency = scipy.ndimage.gaussian_filter1d(frequency, 5 * np.sqrt(np.log(2)) / np.pi)
    return _modulate_frequency(frequency * 0.1 * keying.deviation)


def ook_burst(rng: np.random.Generator, keying: Keying = _EXACT) -> Samples:
    """Pulse-position keying: pulses of 100 samples, then a gap of 100 or 300."""
    periods = (200 + 200 * _packet_bits(4, 20, rng)) * keying.symbol_period
    width = 100 * keying.symbol_period * keying.pulse_width
    lengths = np.r_[np.column_stack([np.full_like(periods, width), periods - width]).ravel(), width]
    envelope = _sampled(1 - np.arange(len(lengths)) % 2, lengths)
    times, starts = np.arange(len(envelope)), np.append(0, np.cumsum(periods))
    from_middle = times - starts[np.searchsorted(starts, times + 1) - 1] - width / 2
    return (envelope * phasor(2 * np.pi * keying.pulse_chirp * from_middle**2 / width)).astype(
        np.complex64
    )


WAVEFORMS = {
    "ofdm": Waveform(ofdm_burst, sample_rate=5e6, frequency=2.45e9, width=0.83),
    "lora": Waveform(lora_burst, sample_rate=250e3, frequency=868.1e6, width=0.5),
    "fsk": Waveform(fsk_burst, sample_rate=250e3, frequency=433.92e6, width=0.4),
    "gfsk": Waveform(gfsk_burst, sample_rate=5e6, frequency=2.426e9, width=0.22),
    "ook": Waveform(ook_burst, sample_rate=250e3, frequency=433.92e6, width=0.08),
}
