# SPDX-License-Identifier: GPL-3.0-or-later
"""A finer carrier offset, from all the cyclic prefixes of a burst. It is in cycles per sample."""

from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...bursts import Bursts
from ...rffi_python import prefix_correlations
from ..heard import Heard
from ..readings import in_parts, wrapped
from ..robust import about_groups, deviation
from .alignment import Lags

_GUARDS = 4, 8, 16, 32  # a prefix is one of so many parts of its symbol
_LEAST_CORRELATION = 0.5
_FARTHEST = 0.25  # cycles over the lag, from the rough offset
_WORTHWHILE = 0.75  # the ratio of the fine offsets' scatter to that of the rough ones


class PrefixReader(Struct, frozen=True):
    lag: Annotated[int, Meta(ge=1, le=128)]  # the length of a symbol without its prefix
    period: Annotated[int, Meta(ge=2, le=256)]  # and with it

    def __call__(self, bursts: Bursts, rough: np.ndarray) -> np.ndarray:
        """A burst whose prefixes do not repeat keeps its `rough` offset."""
        measure = partial(prefix_correlations, lag=self.lag, period=self.period)
        correlations = np.concatenate(in_parts(measure, bursts))
        gaps = wrapped(np.angle(correlations) / (2 * np.pi) - rough * self.lag, 1)
        is_read = (np.abs(correlations) > _LEAST_CORRELATION) & (np.abs(gaps) < _FARTHEST)
        return np.where(is_read, rough + gaps / self.lag, rough)


def fit_prefix_reader(heard: Heard, lags: Lags, rough: np.ndarray) -> PrefixReader | None:
    """None unless it makes each device's offsets agree clearly better."""
    if lags.exponent != 1 or not lags.lags:
        return None
    groups, lag = heard.by_device_and_run().values(), lags.lags[0]

    def scatter(offsets: np.ndarray) -> float:
        return deviation(about_groups(offsets, groups)).item()

    readers = [PrefixReader(lag, lag + lag // parts) for parts in _GUARDS if lag % parts == 0]
    scatters = {reader: scatter(reader(heard.bursts, rough)) for reader in readers}
    best = min(scatters, key=scatters.__getitem__, default=None)
    return best if best and scatters[best] < _WORTHWHILE * scatter(rough) else None
