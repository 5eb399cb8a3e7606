# SPDX-License-Identifier: GPL-3.0-or-later
"""From recordings to a model. Only this package needs PyTorch."""

from .evidence import Evidence
from .method import Learned, Method
from .methods.classifier import ClassifierMethod
from .networks import UnitPower
from .optimise import Stage
from .settings import Settings
from .train import collect_bursts, train
from .trainer import Trainer
from .training_set import TrainingSet

__all__ = [
    "ClassifierMethod",
    "Evidence",
    "Learned",
    "Method",
    "Settings",
    "Stage",
    "Trainer",
    "TrainingSet",
    "UnitPower",
    "collect_bursts",
    "train",
]
