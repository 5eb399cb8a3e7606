# SPDX-License-Identifier: GPL-3.0-or-later
"""From recordings to a model. Only this package needs PyTorch."""

from .settings import Settings
from .train import train
from .training_set import TrainingSet, collect_bursts

__all__ = ["Settings", "TrainingSet", "collect_bursts", "train"]
