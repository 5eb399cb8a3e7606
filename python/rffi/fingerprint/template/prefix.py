# SPDX-License-Identifier: GPL-3.0-or-later
"""What a burst's cyclic prefixes show: a finer offset, in cycles per sample, and collisions."""

from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from ...bursts import Bursts
from ...rffi_python import prefix_correlations
from ..heard import Heard
from ..readings import in_parts, wrapped
from ..robust import about_groups, deviation
from .alignment import Lags

_GUARDS = 4, 8, 16, 32  # a prefix is one of so many parts of its symbol
_LEAST_CORRELATION = 0.5
# Of the correlation: how much more than in training a burst may lose, as to other echoes.
_MOST_NEW_LOSS = 0.06
_FARTHEST = 0.25  # cycles over the lag, from the rough offset
_WORTHWHILE = 0.75  # the ratio of the fine offsets' scatter to that of the rough ones


class PrefixReader(Struct, frozen=True):
    lag: Annotated[int, Meta(ge=1, le=128)]  # the length of a symbol without its prefix
    period: Annotated[int, Meta(ge=2, le=256)]  # and with it
    refines: bool = True  # whether its offsets agree clearly better than the rough ones
    usual_loss: float = 1  # the most that nearly all enrolled bursts show

    def correlations(self, bursts: Bursts) -> np.ndarray:
        measure = partial(prefix_correlations, lag=self.lag, period=self.period)
        return np.concatenate(in_parts(measure, bursts))

    def __call__(self, bursts: Bursts, rough: np.ndarray) -> np.ndarray:
        return self.refined(self.correlations(bursts), rough)

    def refined(self, correlations: np.ndarray, rough: np.ndarray) -> np.ndarray:
        """A burst whose prefixes do not repeat keeps its `rough` offset."""
        gaps = wrapped(np.angle(correlations) / (2 * np.pi) - rough * self.lag, 1)
        is_read = (np.abs(correlations) > _LEAST_CORRELATION) & (np.abs(gaps) < _FARTHEST)
        return np.where(is_read & self.refines, rough + gaps / self.lag, rough)

    def are_blurred(self, bursts: Bursts, correlations: np.ndarray) -> np.ndarray:
        """Two senders' prefixes differ in place or in phase, so their sum repeats less well."""
        return _losses(bursts, correlations) > self.usual_loss + _MOST_NEW_LOSS + bursts.noise / 2

    def repeat_in_a_half(self, bursts: Bursts) -> np.ndarray:
        """As those of a signal with other symbols do not."""
        sizes = np.abs(self.correlations(bursts.halves())).reshape(2, -1)
        return sizes.max(axis=0) > _LEAST_CORRELATION


def refined(
    prefix: PrefixReader | None, bursts: Bursts, rough: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bursts' carriers, as any prefixes refine them, and whether those are blurred."""
    rough = wrapped(rough, 1)
    if not prefix:
        return rough, np.zeros(len(bursts), bool)
    correlations = prefix.correlations(bursts)
    return prefix.refined(correlations, rough), prefix.are_blurred(bursts, correlations)


def _losses(bursts: Bursts, correlations: np.ndarray) -> np.ndarray:
    """1 - |r| / (1 - N / P), where noise N in the power P explains none. NaN with no floor."""
    return 1 - np.abs(correlations) / (1 - bursts.noise)


def fit_prefix_reader(heard: Heard, lags: Lags, rough: np.ndarray) -> PrefixReader | None:
    """None unless the signal has prefixes."""
    if lags.exponent != 1 or not lags.lags:
        return None
    groups, lag = heard.by_device_and_run().values(), lags.lags[0]

    def scatter(offsets: np.ndarray) -> float:
        return deviation(about_groups(offsets, groups)).item()

    readers = [PrefixReader(lag, lag + lag // parts) for parts in _GUARDS if lag % parts == 0]
    sizes = {reader: np.median(np.abs(reader.correlations(heard.bursts))) for reader in readers}
    best = max(sizes, key=sizes.__getitem__, default=None)
    if not (best and sizes[best] > _LEAST_CORRELATION):
        return None
    correlations = best.correlations(heard.bursts)
    losses = np.nan_to_num(_losses(heard.bursts, correlations), nan=1)
    return replace(
        best,
        refines=scatter(best.refined(correlations, rough)) < _WORTHWHILE * scatter(rough),
        usual_loss=float(max(np.quantile(losses[own], 0.9) for own in groups)),
    )
