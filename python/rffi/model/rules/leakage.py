# SPDX-License-Identifier: GPL-3.0-or-later
"""Carrier leakage as a complex number, measured against the fixed start of a burst.

Near the carrier, the leakage and the preamble pass through the same channel, so their ratio
belongs to the transmitter.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct

from ...phasors import phasor
from .decision import Context, Vector

BLOCK = 8  # samples that are summed, which keeps the eighth of the band around the carrier


def near_carrier(heads: np.ndarray, carriers: np.ndarray) -> np.ndarray:
    """Samples (bursts, span) to blocks (bursts, span / BLOCK), with each carrier at 0."""
    turn = -2 * np.pi * carriers[:, None]
    blocks = heads.reshape(len(heads), heads.shape[1] // BLOCK, BLOCK)
    sums = np.einsum("nbi,ni->nb", blocks, phasor(turn * np.arange(BLOCK)))
    return sums * phasor(turn * np.arange(0, heads.shape[1], BLOCK))


def match(blocks: np.ndarray, preamble: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each burst's gain on a preamble of unit norm, and the share of the start that it explains."""
    start = blocks[:, : len(preamble)]
    gains = np.einsum("nb,b->n", start, preamble.conj())
    return gains, np.abs(gains) ** 2 / ((np.abs(start) ** 2).sum(axis=1) + 1e-30)


class LeakageReader(Struct, frozen=True, dict=True):
    span: int  # samples from a burst's start; over more, the carrier's phase is lost
    preamble: Vector  # of unit norm, with real and imaginary parts in turn
    least_match: float
    scale: float  # to the leakage's amplitude in a burst of unit power

    @cached_property
    def _preamble(self) -> np.ndarray:
        return np.array(self.preamble, np.float32).view(np.complex64)

    def __call__(self, context: Context, carriers: np.ndarray) -> np.ndarray:
        """(bursts, 2), and NaN where a burst is too short, or lacks the preamble."""
        blocks = near_carrier(context.heads, carriers[context.has_head])
        gains, shares = match(blocks, self._preamble)
        found = shares >= self.least_match
        leakage = np.full(len(carriers), complex(np.nan, np.nan))
        places = np.flatnonzero(context.has_head)[found]
        leakage[places] = self.scale * blocks[found].mean(axis=1) / gains[found]
        return np.column_stack([leakage.real, leakage.imag])
