# SPDX-License-Identifier: GPL-3.0-or-later
"""The common shape of the published methods: a classifier of single windows, then a rule."""

from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn

from ...model.rules import Rule
from ..method import Count, Method, Positive, Weight
from .evidence import Evidence
from .examples import mix
from .job import Learned
from .losses import CentreLoss
from .optimise import Stage
from .trainer import Trainer

_VALIDATION_WINDOWS = 512


class ClassifierMethod(Method, frozen=True, kw_only=True):
    """A subclass gives `network` and `rule`, and may replace `train`."""

    epochs: Count = 350
    batch: Annotated[int, Meta(ge=2, le=4096)] = 64
    learning_rate: Positive = 0.001
    centre_weight: Weight = 0.0

    # If set, the network is a Sequential, and the rule reads what enters its last layer.
    reads_last_hidden_layer: ClassVar[bool] = False

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        """Maps (n, *shape) to a logit for each device."""
        raise NotImplementedError

    def train(self, network: nn.Module, trainer: Trainer) -> nn.Module:
        trainer.run(ClosedSetStage(network, trainer, self))
        return network

    def rule(self, evidence: Evidence) -> Rule:
        raise NotImplementedError

    def learn(self, trainer: Trainer) -> Learned:
        network = self.train(self.network(trainer.input_shape, trainer.device_count), trainer)
        last: nn.Module = nn.Identity()
        if self.reads_last_hidden_layer:
            assert isinstance(network, nn.Sequential)
            *hidden, last = network
            network = nn.Sequential(*hidden)

        def fit_rule(evidence: Evidence) -> Rule:
            evidence.classify = lambda rows: last(torch.from_numpy(rows).float()).detach().numpy()
            return self.rule(evidence)

        def make_stranger(windows: np.ndarray, device: int, rng: np.random.Generator) -> np.ndarray:
            labels = np.full(len(windows), device)
            return mix(windows, trainer.validation_examples.from_other_devices(labels, rng), 0.5)

        return Learned(network, fit_rule, make_stranger)


class WindowStage(Stage):
    """Epochs over single windows at a steady learning rate, keeping the best on validation."""

    def __init__(
        self, name: str, network: nn.Module, trainer: Trainer, method: ClassifierMethod, epochs: int
    ) -> None:
        self.steps_per_epoch = trainer.fit_examples.steps_per_epoch(method.batch)
        options = method.batch, method.learning_rate
        super().__init__(name, epochs * self.steps_per_epoch, options)
        self.network, self._method, self._bfloat16 = network, method, trainer.bfloat16
        self._examples, self._validation = trainer.fit_examples, trainer.validation_examples

    def learning_rate(self, progress: float) -> float:
        return self._method.learning_rate

    def logits(self, network: nn.Module, inputs: Tensor) -> Tensor:
        if not self._bfloat16:
            return network(inputs)
        with torch.autocast(inputs.device.type, torch.bfloat16):
            return network(inputs).float()

    def merit(self) -> float:
        return self._share_right(*self._validation_batch)

    @cached_property
    def _validation_batch(self) -> tuple[np.ndarray, np.ndarray]:
        return self._validation.batch(0, _VALIDATION_WINDOWS)

    def _share_right(self, windows: np.ndarray, labels: np.ndarray | int) -> float:
        inputs = self._validation.inputs(windows).to(next(self.parameters()).device)
        named = torch.cat([self.logits(self.network, part).argmax(1) for part in inputs.split(64)])
        return float(np.mean(named.cpu().numpy() == labels))


class ClosedSetStage(WindowStage):
    """Cross-entropy over the enrolled devices, and centre loss on the logits."""

    def __init__(self, network: nn.Module, trainer: Trainer, method: ClassifierMethod) -> None:
        super().__init__("closed-set", network, trainer, method, method.epochs)
        self.options = self.options, method.centre_weight
        self.centre_loss = CentreLoss(trainer.device_count, trainer.device_count)

    def draw_batch(self, step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        windows, labels = self._examples.batch(step, self._method.batch)
        return self._examples.inputs(windows), torch.from_numpy(labels)

    def forward(self, inputs: Tensor, labels: Tensor) -> Tensor:
        logits = self.logits(self.network, inputs)
        pull = self._method.centre_weight * self.centre_loss(logits, labels)
        return nn.functional.cross_entropy(logits, labels) + pull
