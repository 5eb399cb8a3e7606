# SPDX-License-Identifier: GPL-3.0-or-later
"""Statistics that a few foreign bursts, or unread traits, do not sway."""

from collections.abc import Iterable

import numpy as np

_CANDIDATES = 100


def quantile(rows: np.ndarray, share: float) -> np.ndarray:
    """Of each column's numbers, or NaN where it has none."""
    if not len(rows):
        return np.full(rows.shape[1:], np.nan)
    columns = np.sort(rows.reshape(len(rows), -1), axis=0)
    places = share * np.maximum(np.sum(~np.isnan(columns), axis=0) - 1, 0)
    low, high = (
        np.take_along_axis(columns, edge(places).astype(int)[None], 0)[0]
        for edge in (np.floor, np.ceil)
    )
    return (low + (high - low) * (places % 1)).reshape(rows.shape[1:])


def median(rows: np.ndarray) -> np.ndarray:
    return quantile(rows, 0.5)


def lower_median(rows: np.ndarray) -> np.ndarray:
    """Of two, the smaller: so one wild value among few moves nothing."""
    counts = np.sum(~np.isnan(rows), axis=0)
    return np.take_along_axis(np.sort(rows, axis=0), np.maximum(counts - 1, 0)[None] // 2, 0)[0]


def about_groups(values: np.ndarray, groups: Iterable[np.ndarray]) -> np.ndarray:
    """Each value, or row, less the median of its group."""
    gaps = values.copy()
    for members in groups:
        gaps[members] -= median(values[members])
    return gaps


def deviation(gaps: np.ndarray) -> np.ndarray:
    """A normal distribution's, from the median size of each column's gaps."""
    return 1.483 * np.nan_to_num(median(np.abs(gaps)))


def variance(gaps: np.ndarray) -> np.ndarray:
    """A normal distribution's, from the size that 19 in 20 of each column's gaps stay within."""
    return np.square(np.nan_to_num(quantile(np.abs(gaps), 0.95)) / 1.96)


def largest_group(points: np.ndarray, reach: float) -> np.ndarray:
    """A mask of the most `points`, (count, dimensions), that lie within `reach` of one place."""

    def near(centre: np.ndarray) -> np.ndarray:
        return np.nansum(np.square(points - centre), axis=1) <= reach**2

    largest = max(map(near, points[:: len(points) // _CANDIDATES + 1]), key=np.count_nonzero)
    centred = near(median(points[largest]))
    return centred if centred.sum() >= largest.sum() / 2 else largest


def pairs(count: int, most: int = 200) -> tuple[np.ndarray, np.ndarray]:
    """The two places of every pair among an even sample of up to `most` of `count` things."""
    some = np.arange(0, count, count // most + 1)
    first, second = np.triu_indices(len(some), 1)
    return some[first], some[second]
