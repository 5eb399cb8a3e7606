# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the bursts' leakage can be read against a preamble, and how."""

import math

import numpy as np
from scipy import fft

from ...bursts import Bursts
from ...simulation.impairments import unit_power
from ..heard import Heard
from ..robust import about_groups, deviation
from .leakage import BLOCK, SHORTEST_SPAN, LeakageReader, match, near_carrier
from .sample import spread_over_devices

_PREAMBLE_SAMPLES = 384
_SPANS = (SHORTEST_SPAN, 4096)
_MOST_TURNS = 0.05  # of the carrier's phase over the span, from the error of its estimate
_LEAST_MATCH = 0.2
_BURSTS = 1000
_NEIGHBOURS = [-3, -2, 2, 3]


def fit_leakage_reader(
    heard: Heard, carriers: np.ndarray, usable: np.ndarray
) -> LeakageReader | None:
    """None unless the bursts share a start, and the carrier stands out of their payloads."""
    places = np.unique(spread_over_devices(heard, _BURSTS, usable))
    bursts, length = heard.bursts[places], heard.bursts.rows.shape[1]
    sizes = (bursts.ends - bursts.starts) * length
    error = deviation(about_groups(carriers, heard.by_device_and_run().values())[places]).item()
    # Doppler hides the estimate's error, and the tests below then decide.
    steady = _MOST_TURNS / max(error, 1e-9)
    steady = steady if steady >= _SPANS[0] else 2 * _SPANS[0]
    span = min(steady, _SPANS[1], 0.75 * np.quantile(sizes, 0.1))
    span = int(span // length * length) // BLOCK * BLOCK
    if span < _SPANS[0]:
        return None

    heads = unit_power(bursts[sizes >= span].heads(span))
    blocks = near_carrier(heads, carriers[places[sizes >= span]])
    preamble = np.linalg.svd(blocks[:, : _PREAMBLE_SAMPLES // BLOCK], full_matrices=False)[2][0]
    gains, shares = match(blocks, preamble)
    if np.quantile(shares, 0.1) < _LEAST_MATCH:
        return None
    # A fixed payload also sums to a steady number, but does so beside the carrier too.
    at_carrier, beside = _powers(blocks)
    if at_carrier < 4 * beside:
        return None
    parts = preamble.astype(np.complex64).view(np.float32).tolist()
    return LeakageReader(
        span, parts, float(np.median(shares) / 3), float(np.median(np.abs(gains)) / BLOCK)
    )


def leakage_error(reader: LeakageReader, bursts: Bursts, carriers: np.ndarray) -> float:
    """Of each of its parts: payload and noise put as much at the carrier as they do beside it."""
    blocks = near_carrier(unit_power(bursts.heads(reader.span)), carriers)
    return math.sqrt(_powers(blocks)[1] / 2) / reader.span


def _powers(blocks: np.ndarray) -> tuple[float, float]:
    """The mean of the spectrum at the carrier, and in the bins beside it."""
    powers = np.square(np.abs(fft.fft(blocks)))
    return float(powers[:, 0].mean()), float(powers[:, _NEIGHBOURS].mean())
