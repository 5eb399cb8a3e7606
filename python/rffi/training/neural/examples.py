# SPDX-License-Identifier: GPL-3.0-or-later
"""Single windows with their devices, as the published methods train on them."""

import numpy as np
import torch
from torch import Tensor

from ...framing import Stft, network_inputs
from ...simulation.impairments import Samples, unit_power
from ..split import ByDevice


def mix(first: Samples, second: Samples, weight: np.ndarray | float) -> Samples:
    """Mixup. Both are at unit power, so that the weight alone says which prevails."""
    return (weight * unit_power(first) + (1 - weight) * unit_power(second)).astype(np.complex64)


class Examples:
    """An epoch has as many windows as there are, in equal numbers from every device."""

    def __init__(self, devices: ByDevice, stft: Stft | None, seed: int) -> None:
        self._stft, self._seed = stft, seed
        self._counts = np.array([sum(len(burst.windows) for burst in own) for own in devices])
        self._starts = self._counts.cumsum() - self._counts
        self.windows = np.concatenate([burst.windows for own in devices for burst in own])
        self.labels = np.repeat(np.arange(len(devices)), self._counts)
        self._epoch, self._order = -1, np.empty(0, int)

    def steps_per_epoch(self, batch: int) -> int:
        return max(1, len(self.labels) // batch)

    def batch(self, step: int, size: int) -> tuple[Samples, np.ndarray]:
        epoch, place = divmod(step, self.steps_per_epoch(size))
        if epoch != self._epoch:
            self._epoch, self._order = epoch, self._shuffled(epoch)
        chosen = self._order[place * size : (place + 1) * size]
        return self.windows[chosen], self.labels[chosen]

    def from_other_devices(self, labels: np.ndarray, rng: np.random.Generator) -> Samples:
        """For each label, a random window of any other device."""
        count = len(self._counts)
        others = (labels + rng.integers(1, count, len(labels))) % count
        return self.windows[self._starts[others] + rng.integers(self._counts[others])]

    def inputs(self, windows: Samples) -> Tensor:
        return torch.from_numpy(network_inputs(windows, self._stft))

    def _shuffled(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([epoch, self._seed, len(self.labels)])
        each = -(-len(self.labels) // len(self._counts))
        parts = zip(self._starts, self._counts, strict=True)
        own = [start + np.resize(rng.permutation(count), each) for start, count in parts]
        return rng.permutation(np.concatenate(own))
