# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a signal is coherent, and so shows its carrier offset sharply."""

from itertools import pairwise

import numpy as np
from scipy import fft

from ...rffi_python import STRETCH
from ...simulation.impairments import Samples, unit_power
from ..heard import Heard
from ..robust import deviation
from .alignment import Lags

_REPEATS = 2
_LONGEST_LAG = 112
# Raised to one of these, keyed phases fall on each other: 2 for BPSK and MSK, 4 for QPSK.
_EXPONENTS = (2, 3, 4, 6, 8)
_LONGEST_TURN = 256  # lag times exponent, which the search's grid must resolve
_COHERENT, _WORTH_RAISING = 0.12, 2.0
_STEADY = 0.4  # deviation over size, which is 0.56 for random data


def choose_lags(heard: Heard) -> Lags:
    places = np.concatenate([own[:: len(own) // 20 + 1] for own in heard.by_device().values()])
    some = [unit_power(windows[:64]) for windows in heard.bursts[places[:: len(places) // 400 + 1]]]
    sizes = _correlation_sizes(some, 1)
    plain = np.median(sizes, axis=0)
    if len(plain) <= 2 * STRETCH:
        return Lags(1, [])
    # Where all bursts carry the same data, even their faint correlations are steady.
    is_fixed = np.median(deviation(sizes - plain) / (plain + 1e-12)) < _STEADY
    if (own := plain[2 * STRETCH :].max()) < _COHERENT and not is_fixed:
        raised = {n: np.median(_correlation_sizes(some, n), axis=0) for n in _EXPONENTS}
        exponent = max(raised, key=lambda each: raised[each][2 * STRETCH :].max())
        if raised[exponent][2 * STRETCH :].max() > _WORTH_RAISING * own:
            # Each lag's estimate must be good enough to say which turn the next one is in.
            longest = min(len(plain), _LONGEST_TURN // exponent)
            edges = np.unique(np.geomspace(2, longest, 6).astype(int))
            gains = raised[exponent] * np.arange(len(plain)) ** 0.25
            return Lags(exponent, [int(a + gains[a:b].argmax()) for a, b in pairwise(edges)])

    plain[:STRETCH] = 0
    lags: list[int] = []
    while len(lags) < _REPEATS and plain.any():
        lags.append(lag := int(plain.argmax()))
        plain[lag - 4 : lag + 5] = 0
    return Lags(1, lags)


def _correlation_sizes(bursts: list[Samples], exponent: int) -> np.ndarray:
    """(bursts, lags): the size of each burst's autocorrelation within its windows."""
    length = bursts[0].shape[1]
    raised = (unit_power(windows**exponent) for windows in bursts)
    spectra = [np.square(np.abs(fft.fft(each, 2 * length))).mean(axis=0) for each in raised]
    sizes = np.abs(fft.ifft(spectra)) / length
    return sizes[:, : min(length - STRETCH, _LONGEST_LAG)]
