# SPDX-License-Identifier: GPL-3.0-or-later
"""What a decision rule is fitted to: the exported network's features of enrolled bursts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
from msgspec.structs import replace
from scipy import stats

from ...bursts import Bursts
from ...errors import TrainingError
from ...model.network import Network
from ...model.rules import CalibratedRule, OpenMaxRule
from ...model.rules.activations import Distance, MeanActivations
from ..split import Split

_Calibrated = TypeVar("_Calibrated", bound=CalibratedRule)

_FEWEST_RIGHT = 3


@dataclass
class Evidence:
    """Features are means over a burst, as they are when a flowgraph judges it."""

    network: Network
    split: Split
    devices: list[str]
    sample_rate: float
    false_reject: float
    rng: np.random.Generator
    # From features to logits, where the graph ends before the network does.
    classify: Callable[[np.ndarray], np.ndarray] = field(default=np.asarray)

    def features(self, bursts: list[np.ndarray]) -> np.ndarray:
        """Each burst's windows to (bursts, features)."""
        return self.network.means(Bursts.of(bursts))

    def calibrated(self, rule: _Calibrated) -> _Calibrated:
        """With the threshold that the calibration bursts call for."""
        features = self.features([b.windows for own in self.split.calibrate for b in own])
        scores = np.sort(rule.decide(features).device_scores.min(axis=1)).tolist()
        return replace(
            rule,
            calibration_scores=scores,
            calibration_bursts=len(scores),
            false_reject=self.false_reject,
        )

    def mean_activations(
        self, distance: Distance = "euclidean+cosine", euclidean_weight: float = 1 / 200
    ) -> MeanActivations:
        means = [own.mean(axis=0).tolist() for own in self._rightly_classified]
        return MeanActivations(means, distance, euclidean_weight)

    def openmax(self, activations: MeanActivations, tail_size: int = 20) -> OpenMaxRule:
        tails = [
            fit_tail(np.sort(activations.distances(own)[:, device])[-tail_size:])
            for device, own in enumerate(self._rightly_classified)
        ]
        return OpenMaxRule(activations, *map(list, zip(*tails, strict=True)))

    @cached_property
    def _rightly_classified(self) -> list[np.ndarray]:
        kept = []
        for device, bursts in enumerate(self.split.fit):
            features = self.features([burst.windows for burst in bursts])
            kept.append(features[self.classify(features).argmax(axis=1) == device])
            if len(kept[-1]) < _FEWEST_RIGHT:
                raise TrainingError(
                    f"the network does not recognise the training bursts of device "
                    f"'{self.devices[device]}'; train for longer, or try another --seed or --method"
                )
        return kept


def fit_tail(distances: np.ndarray) -> tuple[float, float]:
    """The location and scale of the largest distances' distribution."""
    centre, spread = float(distances.mean()), float(distances.std())
    if spread < 1e-12:
        return centre, 1e-12
    location, scale = stats.gumbel_l.fit((distances - centre) / spread)
    return centre + spread * float(location), spread * float(scale)
