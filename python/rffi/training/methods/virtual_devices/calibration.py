# SPDX-License-Identifier: GPL-3.0-or-later
"""The decision rule's state, from the exported network and augmented bursts.

Another day's bursts scatter more than one run's do, so the spread and the threshold are
measured on augmented copies.
"""

import numpy as np

from ....model.rules.mahalanobis import Enrolment, Head, MahalanobisRule
from ...evidence import Evidence
from ...training_set import Burst
from .augmentation import Augmenter

# For each device: enough copies for a steady estimate, within a bound on the work.
_COPIES = 400
_FEWEST_COPIES = 60
_SAMPLES = 1 << 22
_SHRINKAGE = 0.02


def fit_rule(evidence: Evidence, head: Head, augmenter: Augmenter) -> MahalanobisRule:
    def augmented_features(bursts: list[Burst], device: int) -> np.ndarray:
        return evidence.features([augmenter.burst(b.windows, device, evidence.rng) for b in bursts])

    enrolments, residuals = [], []
    for device, bursts in enumerate(evidence.split.fit):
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
    held_out = [
        augmented_features(_copies(bursts), device)
        for device, bursts in enumerate(evidence.split.calibrate)
    ]
    rule = MahalanobisRule(head, enrolments, covariance.tolist())
    return evidence.calibrated(rule, np.concatenate(held_out))


def _copies(bursts: list[Burst]) -> list[Burst]:
    """Bursts spread evenly over the list, repeated if it is short."""
    typical = np.mean([burst.windows.size for burst in bursts])
    count = int(np.clip(_SAMPLES / typical, _FEWEST_COPIES, _COPIES))
    return [bursts[n * len(bursts) // count] for n in range(count)]
