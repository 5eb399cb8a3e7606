# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method: every real device, moved along the band, makes many virtual ones.

A network that only tells a few devices apart learns their channels and payloads. One that
must also tell each from its own shifted copies learns the carrier offset, and leaves room
between the devices for strangers to fall into.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...optimise import Stage
from ...split import ByDevice
from .augmentation import Augmenter, receiver_noise
from .network import DIMENSIONS, BurstHead, WindowNetwork

_REACH = 10  # virtual devices on each side of a real one
_STEP = 0.25  # between them, as a share of the spread of the real devices' offsets
_NEAR, _FAR, _NOISE = 64, 6, 6  # examples of each kind in a batch
_CROP_SAMPLES = 1024

_SPACING = 1.5  # between neighbouring prototypes
_PULL = 0.1
_CLEARANCE = 8.0  # that a far-off stranger must keep from every real device


class VirtualDeviceStage(Stage):
    """The network, the prototypes that it is trained against, and the examples to do it."""

    single_threaded = True  # the other core draws the next batch
    gradient_limit = 10

    def __init__(self, devices: ByDevice, augmenter: Augmenter, steps: int) -> None:
        super().__init__("virtual devices", steps, options=None)
        self._devices, self._augmenter = devices, augmenter
        self._offset_step = _STEP * augmenter.spread  # cycles per sample
        self._window_length = devices[0][0].windows.shape[1]
        typical = np.median([len(burst.windows) for bursts in devices for burst in bursts])
        self._crop = int(np.clip(_CROP_SAMPLES // self._window_length, 1, typical))

        self.network = WindowNetwork(self._window_length)
        self.head = BurstHead()
        # The first dimension is the carrier offset. The others are free to hold any trait.
        centres = torch.zeros(len(devices), DIMENSIONS)
        centres[:, 0] = torch.from_numpy(augmenter.offsets / self._offset_step * _SPACING)
        self.centres = nn.Parameter(centres)
        self._shifts = nn.Buffer(torch.zeros(2 * _REACH + 1, DIMENSIONS))
        self._shifts[:, 0] = torch.arange(-_REACH, _REACH + 1) * _SPACING

    def learning_rate(self, progress: float) -> float:
        return 0.01 * min(0.04 + progress / 0.1, (1 + math.cos(math.pi * progress)) / 2)

    def draw_batch(self, step: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Windows of near, far and noise examples, in that order; and the near ones' classes."""
        devices = rng.integers(len(self._devices), size=_NEAR + _FAR)
        near = rng.integers(-_REACH, _REACH + 1, size=_NEAR)
        # Past every virtual device, and out to the edge of the band.
        beyond = min(np.ptp(self._augmenter.offsets) + _REACH * self._offset_step, 0.5)
        far = rng.choice([-1, 1], _FAR) * beyond * (0.5 / beyond) ** rng.random(_FAR)

        crops = np.stack([self._draw_crop(device, rng) for device in devices])
        shifts = np.concatenate([near * self._offset_step, far])
        signals = self._augmenter(crops, devices, shifts, rng)
        examples = np.concatenate([signals, receiver_noise((_NOISE, crops.shape[1]), rng)])
        windows = torch.view_as_real(torch.from_numpy(examples.reshape(-1, self._window_length)))
        return windows, torch.from_numpy(devices[:_NEAR] * (2 * _REACH + 1) + near + _REACH)

    def forward(self, windows: Tensor, classes: Tensor) -> Tensor:
        """The loss on a batch."""
        output = self.head(self.network(windows).unflatten(0, (-1, self._crop)).mean(1))
        near, others = output[:_NEAR, :-1], output[_NEAR:, :-1]
        prototypes = (self.centres[:, None] + self._shifts).flatten(0, 1)
        distances = (near[:, None] - prototypes).square().sum(-1)
        intrusion = (_CLEARANCE - torch.cdist(others, self.centres).amin(1)).relu()
        is_noise = (torch.arange(len(output), device=output.device) >= _NEAR + _FAR).float()
        return (
            functional.cross_entropy(-distances, classes)
            + _PULL * distances.gather(1, classes[:, None]).mean()
            + _PULL * intrusion.mean()
            + functional.binary_cross_entropy_with_logits(output[:, -1], is_noise)
        )

    def draw_stranger_shift(self, device: int, rng: np.random.Generator) -> float:
        """A shift that puts a device anywhere within reach, but not on a real one."""
        offsets = self._augmenter.offsets
        shifts = np.linspace(-_REACH, _REACH, 200) * self._offset_step
        gaps = np.abs(offsets[device] + shifts[:, None] - offsets).min(axis=1)
        return rng.choice(shifts[gaps >= min(self._offset_step, gaps.max())])

    def _draw_crop(self, device: int, rng: np.random.Generator) -> np.ndarray:
        """Windows from anywhere in a burst, since a detector's start jitters."""
        bursts = self._devices[device]
        samples = bursts[rng.integers(len(bursts))].windows.ravel()
        length = self._crop * self._window_length
        if len(samples) < length:
            return np.resize(samples, length)
        start = rng.integers(len(samples) - length + 1)
        return samples[start : start + length]
