# SPDX-License-Identifier: GPL-3.0-or-later
"""Open-set figures, with 95% intervals that take the bursts to be independent."""

import math
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from .outcomes import MISSED, NOBODY

_Z = NormalDist().inv_cdf(0.975)

TITLES = {
    "closed_set": "Closed-set",
    "aks": "AKS",
    "aus": "AUS",
    "balanced_accuracy": "Balanced",
    "accuracy": "Accuracy",
    "class_accuracy": "Class accuracy",
    "f1": "F1",
    "auroc": "AUROC",
    "oscr": "OSCR",
    "false_accepts": "False accepts",
    "misnamed": "Misnamed",
    "unsure": "Unsure",
}

MEANINGS = {
    "closed_set": "enrolled devices' bursts whose nearest device is right",
    "aks": "enrolled devices' bursts that are named rightly",
    "aus": "strangers' bursts that are called unknown",
    "balanced_accuracy": "the mean of AKS and AUS",
    "accuracy": "all bursts that get the right verdict",
    "class_accuracy": "(K AKS + AUS) / (K + 1), for K enrolled devices",
    "f1": "of the names given, over all enrolled devices",
    "auroc": "how often a stranger scores above an enrolled device",
    "oscr": "the same, where the nearest device must be right too",
    "false_accepts": "strangers' bursts that are given a name",
    "misnamed": "enrolled devices' bursts that are given another's name",
    "unsure": "all bursts that are unsure, or have no verdict",
}


class Figure(Struct, frozen=True, omit_defaults=True):
    value: float
    low: float
    high: float
    # Where the figure is a plain share of bursts.
    count: int | None = None
    total: int | None = None


# By the keys of TITLES. None where the bursts that a figure needs are absent.
Figures = dict[str, Figure | None]


def measure(rows: np.ndarray) -> Figures:
    """`rows` are those of an Outcomes, or some of them."""
    enrolled, status = rows["sender"] != NOBODY, rows["status"]
    is_nearest, named = enrolled & (rows["nearest"] == rows["sender"]), status == "known"
    right = is_right(rows)
    aks, aus = share(right[enrolled]), share(right[~enrolled])
    device_count = len(np.unique(rows["sender"][enrolled]))
    own_scores, stranger_scores = ranking_scores(rows)
    return {
        "closed_set": share(is_nearest[enrolled]),
        "aks": aks,
        "aus": aus,
        "balanced_accuracy": _weighted(aks, aus, 1 / 2),
        "accuracy": share(right),
        "class_accuracy": _weighted(aks, aus, device_count / (device_count + 1)),
        "f1": _f1(np.sum(right & enrolled), np.sum(named & ~right) + np.sum(enrolled & ~right)),
        "auroc": _area(own_scores, stranger_scores),
        "oscr": _area(np.where(is_nearest[enrolled], own_scores, np.inf), stranger_scores),
        "false_accepts": share(named[~enrolled]),
        "misnamed": share((named & ~right)[enrolled]),
        "unsure": share(np.isin(status, ["unsure", MISSED])),
    }


def is_right(rows: np.ndarray) -> np.ndarray:
    named_rightly = (rows["status"] == "known") & (rows["nearest"] == rows["sender"])
    return np.where(rows["sender"] == NOBODY, rows["status"] == "unknown", named_rightly)


def ranking_scores(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The enrolled devices' and the strangers'. A burst with none ranks as badly as it can."""
    enrolled = rows["sender"] != NOBODY
    worst = np.where(enrolled, np.inf, -np.inf)
    scores = np.where(np.isnan(rows["score"]), worst, rows["score"])
    return scores[enrolled], scores[~enrolled]


def share(holds: np.ndarray) -> Figure | None:
    count, total = int(holds.sum()), len(holds)
    return Figure(count / total, *_wilson(count / total, total), count, total) if total else None


def _wilson(value: float, trials: float) -> tuple[float, float]:
    slack = _Z**2 / trials
    reach = math.sqrt(slack * (value * (1 - value) + slack / 4))
    low, high = ((value + slack / 2 + side * reach) / (1 + slack) for side in (-1, 1))
    return max(0.0, min(low, value)), min(1.0, max(high, value))


def _weighted(first: Figure | None, second: Figure | None, weight: float) -> Figure | None:
    """On each side, the two intervals' reaches add as variances do."""
    if first is None or second is None:
        return None
    parts = (weight, first), (1 - weight, second)
    value = sum(part * figure.value for part, figure in parts)
    below = math.hypot(*(part * (figure.value - figure.low) for part, figure in parts))
    above = math.hypot(*(part * (figure.high - figure.value) for part, figure in parts))
    return Figure(value, value - below, value + above)


def _f1(hits: np.integer, errors: np.integer) -> Figure | None:
    """F1 rises with the share of hits among hits and errors, and takes its interval."""
    if not (trials := int(hits + errors)):
        return None
    overlap = int(hits) / trials
    value, low, high = (2 * each / (1 + each) for each in (overlap, *_wilson(overlap, trials)))
    return Figure(value, low, high)


def _area(lower: np.ndarray, higher: np.ndarray) -> Figure | None:
    """The share of pairs in the right order. DeLong's variance says how many trials it is worth."""
    if not (len(lower) and len(higher)):
        return None

    def share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
        others = np.sort(others)
        ranks = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
        return ranks / (2 * len(others))

    placements = share_below(higher, lower), share_below(lower, higher)
    value = float(placements[0].mean())
    variance = sum(float(each.var()) / len(each) for each in placements)
    trials = value * (1 - value) / variance if variance > 1e-20 else min(len(lower), len(higher))
    return Figure(value, *_wilson(value, min(trials, len(lower) + len(higher))))
