# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures of scatter that a few foreign bursts do not sway."""

from collections.abc import Iterable

import numpy as np

from ....model.membership import middle


def about_groups(values: np.ndarray, groups: Iterable[np.ndarray]) -> np.ndarray:
    """Each value, or row, less the median of its group."""
    rows = values.reshape(len(values), -1).copy()
    for members in groups:
        rows[members] -= middle(rows[members])
    return rows.reshape(values.shape)


def deviation(gaps: np.ndarray) -> np.ndarray:
    """A normal distribution's, from the median size of each column's gaps."""
    return 1.483 * np.nan_to_num(middle(np.abs(gaps).reshape(len(gaps), -1)))


def variance(gaps: np.ndarray) -> np.ndarray:
    """A normal distribution's, from the size that 19 in 20 of each column's gaps stay within."""
    sizes = [np.abs(column[np.isfinite(column)]) for column in gaps.T]
    return np.array([(np.quantile(own, 0.95) / 1.96) ** 2 if len(own) else 0 for own in sizes])
