# SPDX-License-Identifier: GPL-3.0-or-later
"""From recordings to a model. Only `neural` needs PyTorch."""

from importlib import import_module
from typing import Any

from ..errors import needing_extra
from .method import Method
from .settings import Settings
from .train import collect_bursts, train
from .training_set import TrainingSet

_NEURAL_MODULE_OF = {
    "ClassifierMethod": "classifier",
    "Evidence": "evidence",
    "Learned": "job",
    "Stage": "optimise",
    "Trainer": "trainer",
    "UnitPower": "networks",
}

__all__ = ["Method", "Settings", "TrainingSet", "collect_bursts", "train"]


def __getattr__(name: str) -> Any:
    if name not in _NEURAL_MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing_extra("train"):
        return getattr(import_module(f".neural.{_NEURAL_MODULE_OF[name]}", __name__), name)
