# SPDX-License-Identifier: GPL-3.0-or-later
"""The default decision rule: a small head, then the distance to each device's mean."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from .decision import CalibratedRule, Decision, Matrix, Vector

# A device is named only if it is 20 times as likely as the next: a gap in squared distance.
_LEAD = 2 * math.log(20)
# Devices nearer than this, in deviations, miss that lead in over a tenth of their bursts.
_ALIKE = 4.0


class Head(Struct, frozen=True, dict=True):
    """Two dense layers with a SiLU between, from a burst's mean features to its fingerprint.

    A carrier offset is an angle, and is better read after the averaging than before it.
    """

    hidden_weights: Matrix
    hidden_bias: Vector
    output_weights: Matrix
    output_bias: Vector

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        layers = self.hidden_weights, self.hidden_bias, self.output_weights, self.output_bias
        return [np.array(values) for values in layers]

    def __call__(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(bursts, features) to fingerprints (bursts, dimensions), and which are noise."""
        hidden_weights, hidden_bias, output_weights, output_bias = self._arrays
        # Unlike `@`, einsum starts no BLAS threads to compete with the flowgraph's.
        half = (np.einsum("nf,hf->nh", features, hidden_weights) + hidden_bias) / 2
        output = np.einsum("nh,oh->no", half * (1 + np.tanh(half)), output_weights) + output_bias
        return output[:, :-1], output[:, -1] > 0


class Enrolment(Struct, frozen=True):
    """One device's mean fingerprint in one run."""

    device: Annotated[int, Meta(ge=0)]
    run: str
    count: Annotated[int, Meta(gt=0)]
    mean: Vector


class MahalanobisRule(CalibratedRule, frozen=True, tag="mahalanobis"):
    head: Head
    enrolments: list[Enrolment]
    covariance: Matrix

    @cached_property
    def _whitening(self) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(np.array(self.covariance)))

    @cached_property
    def _white_means(self) -> np.ndarray:
        devices = [enrolment.device for enrolment in self.enrolments]
        counts = np.array([enrolment.count for enrolment in self.enrolments])
        means = np.array([enrolment.mean for enrolment in self.enrolments])
        sums = np.zeros((max(devices) + 1, means.shape[1]))
        np.add.at(sums, devices, means * counts[:, None])
        return sums / np.bincount(devices, counts)[:, None] @ self._whitening.T

    def decide(self, features: np.ndarray) -> Decision:
        """(bursts, features) to each device's distance (bursts, devices), in deviations."""
        fingerprints, is_noise = self.head(features)
        white = np.einsum("nd,wd->nw", fingerprints, self._whitening)
        gaps = white[:, None] - self._white_means
        squares = np.einsum("nkw,nkw->nk", gaps, gaps)
        rivals = squares < squares.min(axis=1, keepdims=True) + _LEAD
        is_close = rivals.sum(axis=1) > 1
        return Decision(np.sqrt(squares), squares.argmin(axis=1), white, is_noise, is_close)

    def look_alikes(self) -> list[list[int]]:
        """The pairs of devices whose bursts will often be ambiguous."""
        distances = np.linalg.norm(self._white_means[:, None] - self._white_means, axis=2)
        return np.argwhere(np.triu(distances < _ALIKE, 1)).tolist()
