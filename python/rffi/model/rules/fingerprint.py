# SPDX-License-Identifier: GPL-3.0-or-later
"""From a burst's mean features to the traits of its transmitter."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from .alignment import Aligner, Statistics
from .decision import Context, Matrix, Vector
from .leakage import LeakageReader

OFFSET, LEAKAGE = "carrier offset", ("leakage I", "leakage Q")

# The mean of |x|^4 is 2 for noise at unit power, and 1 for a constant envelope.
_NOISE_PEAKINESS = 1.3


class Readings(NamedTuple):
    """A row for each burst."""

    # The carrier offset in cycles per sample, any leakage, and then the projections.
    traits: np.ndarray
    misfit: np.ndarray  # the mean square of all else that differs from the template
    likeness: np.ndarray  # to the template, up to 1
    is_noise: np.ndarray


class Fingerprinter(Struct, frozen=True, dict=True):
    """The matrices' rows weigh the aligned statistics' difference to the template."""

    aligner: Aligner
    leakage: LeakageReader | None
    projections: Matrix
    misfit_probes: Matrix
    noise_weights: Vector
    noise_bias: float

    @property
    def head_samples(self) -> int:
        return self.leakage.span if self.leakage else 0

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.array([self.noise_weights, *self.projections, *self.misfit_probes], np.float32)

    def __call__(self, features: np.ndarray, context: Context) -> Readings:
        statistics = Statistics.of(features, self.aligner.sharp_lags)
        offsets, differences = self.aligner(statistics)
        outputs = np.einsum("nd,od->no", differences, self._weights)
        noise, projected, probed = np.split(outputs, [1, 1 + len(self.projections)], axis=1)
        carriers = offsets + self.aligner.carrier
        leakage = [self.leakage(context, carriers)] if self.leakage else []
        return Readings(
            np.column_stack([carriers, *leakage, projected]),
            np.square(probed).mean(axis=1),
            self.aligner.likeness(differences),
            (noise[:, 0] + self.noise_bias > 0) & (statistics.envelope[:, 0] > _NOISE_PEAKINESS),
        )
