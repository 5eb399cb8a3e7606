# SPDX-License-Identifier: GPL-3.0-or-later
"""A burst's carrier offset, and its statistics as they would be without that offset.

Frequencies are in cycles per sample.
"""

from functools import cached_property, partial
from typing import Annotated, NamedTuple

import numpy as np
import scipy
from msgspec import Meta, Struct

from ...bursts import Bursts
from ...decision import Vector
from ...phasors import phasor
from ...rffi_python import measure_statistics
from ..readings import in_parts

ENVELOPE_FEATURES = 4
SEARCH_GRID = 1024
_REFINEMENTS = 3


class Lags(NamedTuple):
    """With an exponent of 1, lags at which the signal repeats, as a cyclic prefix does.

    Otherwise, lags of the signal raised to that exponent.
    """

    exponent: int
    lags: list[int]


class Statistics(NamedTuple):
    """Of each burst. A frequency shift rotates `correlations`, and leaves `envelope` alone."""

    correlations: np.ndarray  # complex (bursts, lags)
    lags: np.ndarray  # an offset f rotates each by 2 pi f times this
    plain: int  # how many are the autocorrelation, from lag 1; those at the chosen Lags follow
    envelope: np.ndarray  # (bursts, ENVELOPE_FEATURES), of which the first is the kurtosis

    @classmethod
    def of(cls, bursts: Bursts, chosen: Lags | None = None) -> "Statistics":
        """window_statistics.h defines them."""
        exponent, lags = chosen or (1, [])
        parts = in_parts(partial(measure_statistics, exponent=exponent, lags=lags), bursts)
        correlations, envelope = map(np.concatenate, zip(*parts, strict=True))
        plain = correlations.shape[1] - len(lags)
        rotations = np.array([*range(1, plain + 1), *(exponent * lag for lag in lags)])
        return cls(correlations, rotations, plain, envelope)

    @classmethod
    def joined(cls, parts: list["Statistics"]) -> "Statistics":
        return parts[0]._replace(
            correlations=np.concatenate([part.correlations for part in parts]),
            envelope=np.concatenate([part.envelope for part in parts]),
        )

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

    exponent: Annotated[int, Meta(ge=1, le=8)]
    lags: list[int]
    search_pattern: Vector  # real and imaginary parts in turn
    template: Vector
    # From the aligned statistics' difference to the template, the offset that is left.
    correction: Vector
    carrier: float

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        vectors = self.search_pattern, self.template, self.correction
        return [np.array(vector, np.float32) for vector in vectors]

    def statistics(self, bursts: Bursts) -> Statistics:
        return Statistics.of(bursts, Lags(self.exponent, self.lags))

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
        """The cosine to the template's correlations."""
        template = self._arrays[1][:-ENVELOPE_FEATURES]
        aligned = differences[:, :-ENVELOPE_FEATURES] + template
        norms = np.sqrt(np.einsum("nd,nd->n", aligned, aligned) * np.square(template).sum())
        return np.einsum("nd,d->n", aligned, template) / (norms + 1e-30)
