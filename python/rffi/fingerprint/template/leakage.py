# SPDX-License-Identifier: GPL-3.0-or-later
"""Carrier leakage as a complex number, measured against the fixed start of a burst.

Near the carrier, the leakage and the preamble pass through the same channel, so their ratio
belongs to the transmitter.
"""

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...bursts import Bursts
from ...decision import Vector
from ...phasors import phasor

BLOCK = 8  # samples that are summed, which keeps the eighth of the band around the carrier
SHORTEST_SPAN = 1024  # samples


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
    span: Annotated[
        int, Meta(ge=SHORTEST_SPAN, le=1 << 16)
    ]  # samples from a burst's start; over more, the carrier's phase is lost
    preamble: Vector  # of unit norm, with real and imaginary parts in turn
    least_match: float
    scale: float  # to the leakage's amplitude in a burst of unit power

    @cached_property
    def _preamble(self) -> np.ndarray:
        return np.array(self.preamble, np.float32).view(np.complex64)

    def read_share(self, bursts: Bursts) -> np.ndarray:
        """Of the span, which each burst fills."""
        return np.minimum((bursts.ends - bursts.starts) * bursts.rows.shape[1] / self.span, 1)

    def __call__(self, bursts: Bursts, carriers: np.ndarray) -> np.ndarray:
        """(bursts, 2), and NaN where a burst is too short, or lacks the preamble."""
        filled, leakage = self.read_share(bursts), np.full(len(bursts), complex(np.nan, np.nan))
        if len(places := np.flatnonzero(filled * self.span >= SHORTEST_SPAN)):
            blocks = near_carrier(bursts[places].heads(self.span), carriers[places])
            gains, shares = match(blocks, self._preamble)
            found = shares >= self.least_match
            means = blocks[found].mean(axis=1) / filled[places[found]]
            leakage[places[found]] = self.scale * means / gains[found]
        return np.column_stack([leakage.real, leakage.imag])
