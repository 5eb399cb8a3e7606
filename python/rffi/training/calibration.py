# SPDX-License-Identifier: GPL-3.0-or-later
"""The decision rule's state, from the exported network and augmented bursts.

Another day's bursts scatter more than one run's do, so the spread and the threshold are
measured on augmented copies.
"""

import numpy as np
from msgspec.structs import replace

from ..model.mahalanobis import Enrolment, Head, MahalanobisRule
from ..model.network import Network
from .augmentation import Augmenter
from .split import Split
from .training_set import Burst

# For each device: enough copies for a steady estimate, within a bound on the work.
_COPIES = 400
_FEWEST_COPIES = 60
_SAMPLES = 1 << 22
_SHRINKAGE = 0.02


def fit_rule(
    network: Network,
    head: Head,
    split: Split,
    augmenter: Augmenter,
    false_reject: float,
) -> MahalanobisRule:
    def augmented_features(bursts: list[Burst], device: int) -> np.ndarray:
        return np.stack(
            [
                network.features(augmenter.burst(burst.windows, device)).mean(axis=0)
                for burst in bursts
            ]
        )

    enrolments, residuals = [], []
    for device, bursts in enumerate(split.fit):
        copies = _copies(bursts)
        fingerprints, _ = head(augmented_features(copies, device))
        residuals.append(fingerprints - fingerprints.mean(axis=0))
        runs = np.array([burst.run for burst in copies])
        for run in dict.fromkeys(runs.tolist()):
            count = sum(burst.run == run for burst in bursts)
            mean = fingerprints[runs == run].mean(axis=0)
            enrolments.append(Enrolment(device, run, count, mean.tolist()))

    covariance = np.cov(np.concatenate(residuals).T)
    covariance += _SHRINKAGE * covariance.diagonal().mean() * np.eye(len(covariance))
    rule = MahalanobisRule(head, enrolments, covariance.tolist(), [], false_reject)
    scores = [
        rule.decide(augmented_features(_copies(bursts), device)).device_scores.min(axis=1)
        for device, bursts in enumerate(split.calibrate)
    ]
    return replace(rule, calibration_scores=np.sort(np.concatenate(scores)).round(4).tolist())


def _copies(bursts: list[Burst]) -> list[Burst]:
    """Bursts spread evenly over the list, repeated if it is short."""
    typical = np.mean([burst.windows.size for burst in bursts])
    count = int(np.clip(_SAMPLES / typical, _FEWEST_COPIES, _COPIES))
    return [bursts[n * len(bursts) // count] for n in range(count)]
