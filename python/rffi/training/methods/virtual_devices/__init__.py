# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method, which invents its strangers from the physics of transmitters."""

from functools import partial

import numpy as np

from ...method import Count, Learned, Method
from ...trainer import Trainer
from .augmentation import SNR_RANGE_DB, Augmenter
from .calibration import fit_rule
from .stage import VirtualDeviceStage


class VirtualDevices(Method, frozen=True, kw_only=True):
    """The default: each device is told from copies of itself at other carrier offsets."""

    steps: Count = 8000

    def learn(self, trainer: Trainer) -> Learned:
        augmenter = Augmenter(trainer.split.fit)
        stage = VirtualDeviceStage(trainer.split.fit, augmenter, self.steps)
        trainer.run(stage)

        def make_stranger(windows: np.ndarray, device: int, rng: np.random.Generator) -> np.ndarray:
            return augmenter.burst(windows, device, rng, stage.draw_stranger_shift(device, rng))

        rule = partial(fit_rule, head=stage.head.for_card(), augmenter=augmenter)
        return Learned(stage.network, rule, make_stranger, -SNR_RANGE_DB[0])
