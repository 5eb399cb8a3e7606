# SPDX-License-Identifier: GPL-3.0-or-later
"""Knowledge inference and sharing: mixes of two devices train an extra, unknown class."""

import copy
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn

from ...model.rules import Rule, SoftmaxRule, UnknownClassRule
from ..method import Positive, Weight
from .classifier import ClassifierMethod, ClosedSetStage, WindowStage
from .evidence import Evidence
from .examples import Examples, mix
from .losses import distillation_loss
from .networks import two_convolutions
from .trainer import Trainer

Share = Annotated[float, Meta(ge=0, le=0.9)]


class TwoConvolutionMethod(ClassifierMethod, frozen=True, kw_only=True):
    dropout: Share = 0.6

    def network(self, shape: tuple[int, int], devices: int) -> nn.Module:
        return two_convolutions(shape, devices, self.dropout)


class Kis(TwoConvolutionMethod, frozen=True, kw_only=True):
    """Knowledge inference and sharing: centre loss, mixup strangers and distillation."""

    centre_weight: Weight = 1.0
    open_epochs: Annotated[int, Meta(ge=0, le=10**9)] = 600
    mixup_share: Share = 0.5
    mixup_beta: Positive = 0.2
    distillation: Weight = 0.1
    temperature: Positive = 2.0

    def train(self, network: nn.Module, trainer: Trainer) -> nn.Module:
        share = self.epochs / (self.epochs + self.open_epochs)
        trainer.run(ClosedSetStage(network, trainer, self), share)
        if not self.open_epochs:
            return network
        stage = OpenSetStage(network, trainer, self)
        trainer.run(stage, 1 - share)
        return stage.network

    def rule(self, evidence: Evidence) -> Rule:
        return UnknownClassRule() if self.open_epochs else evidence.calibrated(SoftmaxRule())


def with_unknown_output(network: nn.Module) -> nn.Module:
    """A copy with one more logit, and the same ones as before ahead of it."""
    assert isinstance(network, nn.Sequential)
    expanded, old = copy.deepcopy(network), network[-1]
    assert isinstance(old, nn.Linear)
    expanded[-1] = new = nn.Linear(old.in_features, old.out_features + 1)
    with torch.no_grad():
        new.weight[:-1], new.bias[:-1] = old.weight, old.bias
    return expanded


class OpenSetStage(WindowStage):
    def __init__(self, teacher: nn.Module, trainer: Trainer, method: Kis) -> None:
        network = with_unknown_output(teacher)
        super().__init__("open-set", network, trainer, method, method.open_epochs)
        self.options = self._kis = method
        self.teacher = teacher.requires_grad_(False)
        self._unknown = trainer.device_count

    def draw_batch(self, step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        windows, labels = self._examples.batch(step, self._kis.batch)
        mixed = self._mixed_count(len(labels))
        windows[:mixed] = self._strangers(self._examples, windows[:mixed], labels[:mixed], rng)
        labels[:mixed] = self._unknown
        return self._examples.inputs(windows), torch.from_numpy(labels)

    def forward(self, inputs: Tensor, labels: Tensor) -> Tensor:
        logits = self.logits(self.network, inputs)
        loss = nn.functional.cross_entropy(logits, labels)
        if not self._kis.distillation:
            return loss
        real = slice(self._mixed_count(len(labels)), None)
        taught = self.logits(self.teacher.eval(), inputs[real])
        kept = distillation_loss(logits[real], taught, self._kis.temperature)
        return loss + self._kis.distillation * kept

    def merit(self) -> float:
        """The papers' accuracy, with virtual strangers in place of real ones."""
        rng = np.random.default_rng(0)
        strangers = self._strangers(self._validation, *self._validation_batch, rng)[:128]
        return self._unknown * super().merit() + self._share_right(strangers, self._unknown)

    def _mixed_count(self, batch: int) -> int:
        return int(self._kis.mixup_share * batch)

    def _strangers(
        self, examples: Examples, windows: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        weights = rng.beta(self._kis.mixup_beta, self._kis.mixup_beta, (len(labels), 1))
        return mix(windows, examples.from_other_devices(labels, rng), weights)
