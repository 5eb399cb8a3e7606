# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of the bursts in a device's recordings are the device's own."""

import numpy as np

from ..errors import TrainingError
from .rules.mahalanobis import Enrolment

FEWEST_BURSTS = 10
_REACH = 4.5  # deviations
_CANDIDATES = 100


def own_bursts(fingerprints: np.ndarray) -> np.ndarray:
    """A mask of the largest group among (bursts, dimensions), which are in deviations."""

    def near(centre: np.ndarray) -> np.ndarray:
        return np.nansum(np.square(fingerprints - centre), axis=1) <= _REACH**2

    candidates = fingerprints[:: len(fingerprints) // _CANDIDATES + 1]
    largest = max(map(near, candidates), key=np.count_nonzero)
    return near(middle(fingerprints[largest]))


def middle(rows: np.ndarray) -> np.ndarray:
    """Each column's median, or NaN where it has no number."""
    return np.ma.median(np.ma.masked_invalid(rows), axis=0).filled(np.nan)


def enrolment_of(device: str, run: str, traits: np.ndarray, is_own: np.ndarray) -> Enrolment:
    count = int(is_own.sum())
    if count <= 0.6 * len(traits):
        raise TrainingError(
            f"only {count} of the {len(traits)} bursts of device '{device}' in run '{run}' agree "
            "with each other, so they seem to come from several transmitters; record it alone or, "
            "if it moves, train with --ignore-offset"
        )
    mean = [value if np.isfinite(value) else None for value in middle(traits[is_own]).tolist()]
    return Enrolment(device, run, count, len(traits) - count, mean)
