# SPDX-License-Identifier: GPL-3.0-or-later
"""The reader of chirp spread spectrum, such as LoRa: a carrier offset that no payload moves.

Every symbol sweeps the whole band once, and ends at the phase that it began with. So over one
symbol of T samples, x[n + T] conj(x[n]) is dechirped, and leaves the tone

    exp(2 pi j (f T + k (n - t) / T)),

where f is the carrier, k the difference of the two symbols, and t the time of a symbol's start.
Across the symbols, the tones' phases lie on a line in k whose intercept is f T.
"""

from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
import scipy
from msgspec import Meta, Struct
from msgspec.structs import replace

from ..bursts import Bursts
from ..phasors import phasor
from ..rffi_python import MOST_CLIPPING
from .heard import Heard
from .readings import Family, KindReadings, Readings, wrapped
from .robust import largest_group, median
from .traits import CARRIER, LEAKAGE_I, LEAKAGE_Q, NO_PERIOD

_SPREADING_FACTORS = 6, 12  # a symbol has 2 to this power of chips
_LONGEST_SYMBOL = 1 << 18  # samples
_RATE_TOLERANCE = 0.1  # as a logarithm
_FEWEST_PAIRS, _MOST_PAIRS = 4, 12  # of symbols
_VOTING_SYMBOLS = 4  # after the first, in which the transmitter turns on
_LEAST_COHERENCE = 0.5
_MOST_RESIDUAL = 0.1  # cycles, of a pair that lies on the line
# Of the sample rate. In a wider signal, the sweep's ends cannot be seen.
_WIDEST_WITH_EDGES = 0.8
_PREAMBLE = 5  # symbols after the first; LoRa sends six plain chirps at least
_NEIGHBOURS = 16  # bins on each side of the carrier
_MOST_MISFIT = 0.1  # of those bins' power
_FITTED_BURSTS = 24
_SAMPLES_AT_ONCE = 1 << 20


def chirp_signatures(readings: Readings) -> np.ndarray:
    """(bursts, 2), which lie within 1 of their kind's."""
    rates = readings.modulations["chirp_rate"]
    return np.column_stack([np.log(np.abs(rates)) / _RATE_TOLERANCE, 10 * np.sign(rates)])


class _Advance(NamedTuple):
    """Of each burst's phase over one symbol, in cycles."""

    fraction: np.ndarray
    variance: np.ndarray
    coherence: np.ndarray  # 1 where every pair of symbols is a pure tone on the line


def _phase_advance(bursts: Bursts, symbol: int, chips: int) -> _Advance:
    step = max(_SAMPLES_AT_ONCE // (symbol * _MOST_PAIRS), 1)
    parts = [
        _advance_of(bursts[first : first + step], symbol, chips)
        for first in range(0, len(bursts), step)
    ]
    return _Advance(*map(np.concatenate, zip(*parts, strict=True)))


def _advance_of(bursts: Bursts, symbol: int, chips: int) -> _Advance:
    counts = np.minimum(
        (bursts.ends - bursts.starts) * bursts.rows.shape[1] // symbol - 1, _MOST_PAIRS
    )
    most = max(counts.max(), _FEWEST_PAIRS)
    symbols = bursts.heads((most + 1) * symbol).reshape(len(bursts), most + 1, symbol)
    symbols /= np.abs(symbols[:, :1]).mean(axis=2, keepdims=True) + 1e-30
    energies = np.einsum("nmt,nmt->nm", symbols.view(np.float32), symbols.view(np.float32))
    spectra = scipy.fft.fft(symbols[:, 1:] * symbols[:, :-1].conj(), overwrite_x=True)
    peaks = np.abs(spectra).argmax(axis=2)  # (bursts, pairs)
    tones = np.take_along_axis(spectra, peaks[..., None], 2)[..., 0]
    tones *= (np.arange(most) < counts[:, None]) / (
        np.sqrt(energies[:, 1:] * energies[:, :-1]) + 1e-30
    )
    steps = (peaks + symbol // 2) % symbol - symbol // 2

    # The line's slope is sought on a grid of quarter chips, and then refined by least squares.
    comb = np.zeros((len(bursts), 4 * chips), np.complex64)
    np.add.at(comb, (np.arange(len(bursts))[:, None], steps % (4 * chips)), tones)
    slopes = np.abs(scipy.fft.fft(comb)).argmax(axis=1) / (4 * chips)
    tones *= phasor(-2 * np.pi * slopes[:, None] * steps)
    rough = np.angle(tones.sum(axis=1)) / (2 * np.pi)
    residuals = wrapped(np.angle(tones) / (2 * np.pi) - rough[:, None], 1)
    weights = np.abs(tones) ** 2 * (np.abs(residuals) < _MOST_RESIDUAL) + 1e-12

    def mean(values: np.ndarray) -> np.ndarray:
        return (weights * values).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)

    spans = steps - mean(steps)
    residuals -= steps * mean(spans * residuals) / (mean(spans**2) + 1)
    intercept, on_line = mean(residuals), (weights > 0.01).sum(axis=1)
    variances = mean((residuals - intercept) ** 2)[:, 0] / np.maximum(on_line - 2, 1)
    coherence = np.sqrt(weights).sum(axis=1) / np.maximum(counts, _FEWEST_PAIRS)
    # Symbols never climb by one step throughout. A repeating sweep does, at the wrong length.
    climbs = (np.abs(mean(steps)) > 0.5) & (mean(spans**2) < 0.25)
    coherence *= (on_line >= _FEWEST_PAIRS) & ~climbs[:, 0]
    return _Advance(rough + intercept[:, 0], variances, coherence)


def _whole_cycles(bursts: Bursts, symbol: int, centroids: np.ndarray) -> np.ndarray:
    """Roughly, the phase advance over some early symbols: (bursts, symbols), in cycles."""
    heads = bursts.heads((_VOTING_SYMBOLS + 1) * symbol + 1)[:, symbol:]
    products = heads[:, 1:] * heads[:, :-1].conj() * phasor(-2 * np.pi * centroids)[:, None]
    frequencies = np.angle(products).reshape(len(bursts), -1, symbol) / (2 * np.pi)
    return frequencies.sum(axis=2) + symbol * centroids[:, None]


def _lengths_near(symbol: int, chips: int, reach: float) -> list[int]:
    """Those within `reach` chips, an eighth of a chip apart or a sample."""
    eighths = np.arange(-8 * reach, 8 * reach + 1)
    return np.unique(symbol + np.rint(eighths / 8 * symbol / chips).astype(int)).tolist()


def _repetition(bursts: Bursts, symbol: int) -> float:
    """How well a typical burst's second symbol repeats in its third, from 0 to 1."""
    second, third = bursts.heads(3 * symbol).reshape(len(bursts), 3, symbol)[:, 1:].swapaxes(0, 1)
    norms = np.linalg.norm(second, axis=1) * np.linalg.norm(third, axis=1) + 1e-30
    return float(np.median(np.abs(np.sum(third * second.conj(), axis=1)) / norms))


def _bandwidth(bursts: Bursts, bins: int) -> float:
    """(sum P)^2 / sum P^2 of a typical burst's spectrum above the floor, in cycles per sample."""
    slices = bursts.heads(64 * bins).reshape(len(bursts), -1, bins) * np.hanning(bins)
    spectra = np.square(np.abs(scipy.fft.fft(slices))).mean(axis=1)
    spectra -= np.nan_to_num(bursts.noise)[:, None] * spectra.mean(axis=1, keepdims=True)
    return float(np.median(spectra.mean(axis=1) ** 2 / np.square(spectra).mean(axis=1)))


def _leakage(
    bursts: Bursts, cycles: np.ndarray, symbol: int, chips: int, direction: float
) -> tuple[np.ndarray, np.ndarray]:
    """The leaking carrier against the chirp, as a complex ratio, and each part's variance.

    `cycles` is the carrier, in cycles a symbol. The preamble's mean symbol has the spectrum
    Y[k] = H[k] (S[k] + c T [k = 0]), where S is a plain chirp's. The channel H is smooth, so
    the leakage c is how far Y / S at the carrier departs from its neighbours.
    """
    times = np.arange(symbol)
    heads = bursts.heads((_PREAMBLE + 1) * symbol)[:, symbol:].reshape(len(bursts), -1, symbol)
    turns = phasor(-2 * np.pi * cycles[:, None] * np.arange(_PREAMBLE))
    mean = np.einsum("nmt,nm->nt", heads, turns)
    mean *= phasor(-2 * np.pi / symbol * cycles[:, None] * times)
    plain = scipy.fft.fft(phasor(direction * np.pi * chips * (times / symbol - 1) * times / symbol))
    reach = min(_NEIGHBOURS, chips // 4)
    bins = np.arange(-reach, reach + 1)
    gains = scipy.fft.fft(mean)[:, bins] / plain[bins]

    # The burst's timing turns the phase from bin to bin.
    step = np.angle(np.sum(gains[:, 1:] * gains[:, :-1].conj(), axis=1))
    gains *= phasor(-step[:, None] * bins)
    neighbours, others = np.delete(gains, reach, axis=1), np.delete(bins, reach)
    basis = np.vander(others / reach, 3)
    fitted = neighbours @ np.linalg.pinv(basis).T
    misfit = np.square(np.abs(neighbours - fitted @ basis.T)).sum(axis=1) / (len(others) - 3)
    scale = plain[0] / symbol / fitted[:, -1]
    variances = misfit * np.abs(scale) ** 2 / 2
    is_preamble = misfit < _MOST_MISFIT * np.abs(fitted[:, -1]) ** 2
    return np.where(is_preamble, (gains[:, reach] - fitted[:, -1]) * scale, np.nan * 1j), variances


class ChirpReader(Struct, frozen=True, tag="chirp"):
    signature: list[float]
    symbol_samples: Annotated[int, Meta(ge=8, le=_LONGEST_SYMBOL)]
    chips: Annotated[int, Meta(ge=8, le=1 << 12)]  # in a symbol
    reads_leakage: bool = False

    family: ClassVar[Literal["chirp"]] = "chirp"
    most_growth: ClassVar[float] = 4.0

    @classmethod
    def fit(cls, heard: Heard) -> "ChirpReader":
        """At the rate r, a symbol of N chips has sqrt(N / r) samples, and is sqrt(N r) wide."""
        rate = abs(float(median(heard.readings.modulations["chirp_rate"])))
        some = heard.bursts[:: len(heard) // _FITTED_BURSTS + 1]
        factor = np.log2(_bandwidth(some, round(2 / rate**0.5)) ** 2 / rate)
        factors = np.minimum([np.floor(factor), np.ceil(factor)], 0.1 - np.log2(rate))
        shapes = []
        for chips in (2 ** np.unique(factors.clip(*_SPREADING_FACTORS).astype(int))).tolist():
            rough = int(np.clip(round((chips / rate) ** 0.5), chips, _LONGEST_SYMBOL // 2))
            # A whole chip more looks like another symbol, so only a preamble can show that error.
            wider = {n: _repetition(some, n) for n in _lengths_near(rough, chips, 1.5)}
            if max(wider.values()) > _LEAST_COHERENCE:
                rough = max(wider, key=wider.__getitem__)
            shapes += [(length, chips) for length in _lengths_near(rough, chips, 0.5)]
        symbol, chips = max(shapes, key=lambda shape: _phase_advance(some, *shape).coherence.mean())
        reader = cls(median(chirp_signatures(heard.readings)).tolist(), symbol, chips)
        return replace(reader, reads_leakage=reader._shows_edges)

    @property
    def traits(self) -> list[str]:
        return [CARRIER.name, *[LEAKAGE_I.name, LEAKAGE_Q.name] * self.reads_leakage]

    def describe(self) -> str:
        factor = self.chips.bit_length() - 1
        return f"chirps of {self.symbol_samples} samples, spreading factor {factor}"

    @property
    def _shows_edges(self) -> bool:
        return self.chips < _WIDEST_WITH_EDGES * self.symbol_samples

    def carrier_period(self, sample_rate: float) -> float:
        """Where the sweep fills the sample rate, whole bins of offset look like other symbols."""
        return NO_PERIOD if self._shows_edges else sample_rate / self.symbol_samples

    def distances(self, readings: Readings) -> np.ndarray:
        gaps = np.linalg.norm(chirp_signatures(readings) - self.signature, axis=1)
        return np.where(readings.families == Family.CHIRP, gaps, np.inf)

    def candidates(self, readings: Readings) -> np.ndarray:
        return self.distances(readings) <= 2

    def read(self, bursts: Bursts, readings: Readings, sample_rate: float) -> KindReadings:
        cycles, variances, coherence = _phase_advance(bursts, self.symbol_samples, self.chips)
        # Any signal that repeats is coherent, but only such symbols sweep at this rate.
        rates = np.abs(readings.modulations["chirp_rate"]) * self.symbol_samples**2 / self.chips
        is_garbled = (coherence < _LEAST_COHERENCE) | (np.abs(rates - 1) > _RATE_TOLERANCE)
        if self._shows_edges:
            centroids = readings.modulations["carrier"]["value"]
            votes = np.rint(_whole_cycles(bursts, self.symbol_samples, centroids) - cycles[:, None])
            whole = np.rint(np.median(votes, axis=1))
            cycles, is_garbled = (
                cycles + whole,
                is_garbled | (np.mean(votes == whole[:, None], axis=1) <= 0.5),
            )
        bin_width = sample_rate / self.symbol_samples
        # The sweep's rate is the kind's, so a garbled burst is a member that may be anybody's.
        variances = np.where(is_garbled, self.chips**2, variances)
        values = [wrapped(readings.offsets(cycles * bin_width), self.carrier_period(sample_rate))]
        errors = [variances * bin_width**2]
        if self.reads_leakage:
            shape = self.symbol_samples, self.chips, np.sign(self.signature[1])
            leakage, variance = _leakage(bursts, cycles, *shape)
            leakage[readings.modulations["clipping"] > MOST_CLIPPING] = np.nan * 1j
            values, errors = [*values, leakage.real, leakage.imag], [*errors, variance, variance]
        return KindReadings(
            np.column_stack(values),
            np.column_stack(errors),
            self.candidates(readings),
            {"short": bursts.lengths < (_FEWEST_PAIRS + 1) * self.symbol_samples},
            {"unfamiliar": is_garbled},
        )


def later_pieces_of_chirps(heard: Heard) -> np.ndarray:
    """A mask of them. Only the first piece of a burst that was split starts with a symbol."""
    records = heard.bursts.records
    ends = records["sample_start"] + records["sample_count"]
    goes_on = (records["sample_start"][1:] == ends[:-1]) & (np.diff(records["recording"]) == 0)
    # Where no floor was seen, bursts are ready-cut, and may lie back to back.
    return (
        np.append(False, goes_on)
        & np.isfinite(records["snr_db"])
        & (heard.readings.families == Family.CHIRP)
    )


def unreadable_chirps(heard: Heard) -> np.ndarray:
    """A mask of the sweeps that are not made of such symbols, as a Zadoff-Chu preamble is not."""
    is_unreadable, readers = np.zeros(len(heard), bool), list[ChirpReader]()

    def suits(reader: ChirpReader, some: Heard) -> bool:
        is_near = reader.candidates(some.readings).mean() >= 0.5
        return bool(is_near and reader.read(some.bursts, some.readings, 1).is_sound.mean() >= 0.7)

    for own in heard.by_device().values():
        if len(places := own[heard.readings.families[own] == Family.CHIRP]):
            places = places[largest_group(chirp_signatures(heard.readings[places]), 1)]
            some = heard[places[:: len(places) // 64 + 1]]
            if not any(suits(reader, some) for reader in readers):
                readers.append(ChirpReader.fit(some))
                is_unreadable[places] = not suits(readers[-1], some)
    return is_unreadable
