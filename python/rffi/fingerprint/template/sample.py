# SPDX-License-Identifier: GPL-3.0-or-later
"""Copies of labelled bursts, changed as other conditions or other hardware would change them."""

from collections.abc import Callable, Iterator

import numpy as np

from ...bursts import Bursts
from ...simulation.impairments import Samples, unit_power
from ..heard import Heard

_COPY_SAMPLES = 8192
_COPIES_AT_ONCE = 256

# From a burst's samples at unit power, and its place, other samples.
Change = Callable[[Samples, int], Samples]


def spread_over_devices(heard: Heard, count: int, usable: np.ndarray) -> np.ndarray:
    """The places of about `count` usable bursts, as many of each device, repeated if few."""
    owns = [own[usable[own]] for own in heard.by_device().values() if usable[own].any()]
    each = -(-count // len(owns))
    return np.concatenate([own[np.arange(each) * len(own) // each] for own in owns])


def copies(heard: Heard, places: np.ndarray, change: Change = lambda x, _: x) -> Iterator[Bursts]:
    """These bursts' starts, changed, a bounded number at a time."""
    length = heard.bursts.rows.shape[1]
    for some in np.array_split(places, -(-len(places) // _COPIES_AT_ONCE)):
        starts = (own[: _COPY_SAMPLES // length].ravel() for own in heard.bursts[some])
        changed = (change(unit_power(x), n) for x, n in zip(starts, some.tolist(), strict=True))
        whole = (x[: len(x) // length * length] for x in changed)
        yield Bursts.of([x.astype(np.complex64, copy=False).reshape(-1, length) for x in whole])
