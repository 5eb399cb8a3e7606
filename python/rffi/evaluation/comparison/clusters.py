# SPDX-License-Identifier: GPL-3.0-or-later
"""The verdicts of `dml`, which is told how many devices sent the test bursts."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import DBSCAN
from sklearn.metrics import pairwise_distances_argmin
from sklearn.metrics.pairwise import cosine_distances

_MOST_CLUSTERED = 2000


def judge_by_clusters(rows: np.ndarray, sender_count: int) -> None:
    """Each enrolled device takes the cluster that is nearest to it. The rest are unknown."""
    judged = np.flatnonzero(np.isin(rows["status"], ["known", "unknown"]))
    if not len(judged):
        return
    points = rows["fingerprint"][judged]
    sample = points[:: -(-len(points) // _MOST_CLUSTERED)]
    labels = _cluster(sample, sender_count)
    labels = labels[pairwise_distances_argmin(points, sample, metric="cosine")]

    rows["status"][judged] = "unknown"
    clusters = [judged[labels == label] for label in range(labels.max() + 1)]
    if clusters:
        costs = [rows["scores"][members].mean(axis=0) for members in clusters]
        for cluster, device in zip(*linear_sum_assignment(costs), strict=True):
            rows["status"][clusters[cluster]], rows["nearest"][clusters[cluster]] = "known", device


def _cluster(points: np.ndarray, count: int) -> np.ndarray:
    """At the widest radius that comes nearest to `count` clusters."""
    distances = cosine_distances(points)
    fewest = max(1, len(points) // (10 * count))
    reaches = np.partition(distances, fewest - 1, axis=1)[:, fewest - 1]
    radii = np.quantile(reaches, np.linspace(1, 0.1, 31)) + 1e-9
    clusterings = (
        DBSCAN(radius, min_samples=fewest, metric="precomputed").fit_predict(distances)
        for radius in radii
    )
    return min(clusterings, key=lambda labels: abs(labels.max() + 1 - count))
