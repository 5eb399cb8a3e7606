# SPDX-License-Identifier: GPL-3.0-or-later
"""A burst's carrier offset, and its features as they would be without that offset.

Frequencies are in cycles per sample.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from msgspec import Struct

from ...phasors import phasor
from .decision import Vector

ENVELOPE_FEATURES = 4
SEARCH_GRID = 1024
_MOST_LAGS = 127
_REFINEMENTS = 3
_OTHER_PEAKINESS = 0.55  # over half of the way from a constant envelope to noise


class Statistics(NamedTuple):
    """Of each burst. A frequency shift turns `correlations`, and leaves `envelope` alone."""

    correlations: np.ndarray  # complex (bursts, lags)
    lags: np.ndarray  # by which an offset turns each
    plain: int  # how many are the autocorrelation, from lag 1; the sharp ones follow
    envelope: np.ndarray  # (bursts, ENVELOPE_FEATURES), of which the first is the mean of |x|^4

    @classmethod
    def of(cls, features: np.ndarray, sharp_lags: list[int]) -> "Statistics":
        """From the mean of the default network's rows."""
        length = (features.shape[1] - ENVELOPE_FEATURES) // 2 - len(sharp_lags)
        count = min(length - 1, _MOST_LAGS)
        edges = [length, 2 * length, -ENVELOPE_FEATURES]
        even, odd, sharp, envelope = np.split(features.astype(np.float32), edges, axis=1)
        real, imaginary = scipy.fft.dct(even)[:, 1 : count + 1], scipy.fft.dst(odd)[:, :count]
        plain = (real + 2j * imaginary) / (2 * length**2)
        correlations = np.hstack([plain, sharp[:, ::2] + 1j * sharp[:, 1::2]]).astype(np.complex64)
        return cls(correlations, np.array([*range(1, count + 1), *sharp_lags]), count, envelope)

    def aligned(self, offsets: np.ndarray) -> np.ndarray:
        """Real (bursts, dimensions), with each burst's offset taken out."""
        turned = self.correlations * phasor(-2 * np.pi * offsets[:, None] * self.lags)
        return np.hstack([turned.view(np.float32), self.envelope])

    def search(self, pattern: np.ndarray) -> np.ndarray:
        """The offsets, on a grid over the whole band, at which the correlations match `pattern`."""
        products = np.zeros((len(self.envelope), SEARCH_GRID // 2 + 1), np.complex64)
        matches = self.correlations.conj() * pattern
        products[:, 1 : self.plain + 1] = matches[:, : self.plain]
        for column in range(self.plain, len(self.lags)):
            products[:, self.lags[column]] += matches[:, column]
        best = scipy.fft.irfft(products).argmax(axis=1)
        return (best / SEARCH_GRID + 0.5) % 1 - 0.5


class Aligner(Struct, frozen=True, dict=True):
    """Offsets count from `carrier`, which is where the template's own carrier lies."""

    sharp_lags: list[int]
    search_pattern: Vector  # real and imaginary parts in turn
    template: Vector
    # From the aligned statistics' difference to the template, the offset that is left.
    correction: Vector
    carrier: float

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        vectors = self.search_pattern, self.template, self.correction
        return [np.array(vector, np.float32) for vector in vectors]

    def __call__(self, statistics: Statistics) -> tuple[np.ndarray, np.ndarray]:
        """Each burst's offset, and how its aligned statistics differ from the template."""
        pattern, template, correction = self._arrays
        offsets = statistics.search(pattern.view(np.complex64))
        for _ in range(_REFINEMENTS):
            differences = statistics.aligned(offsets) - template
            # Unlike `@`, einsum starts no BLAS threads to compete with the flowgraph's.
            left = np.einsum("nd,d->n", differences, correction)
            offsets = offsets + np.clip(left, -2 / SEARCH_GRID, 2 / SEARCH_GRID)
        return offsets, differences

    def likeness(self, differences: np.ndarray) -> np.ndarray:
        """The cosine to the template's correlations, and 0 for another kind of envelope."""
        template = self._arrays[1][:-ENVELOPE_FEATURES]
        aligned = differences[:, :-ENVELOPE_FEATURES] + template
        norms = np.sqrt(np.einsum("nd,nd->n", aligned, aligned) * np.square(template).sum())
        cosines = np.einsum("nd,d->n", aligned, template) / (norms + 1e-30)
        return cosines * (np.abs(differences[:, -ENVELOPE_FEATURES]) < _OTHER_PEAKINESS)
