# SPDX-License-Identifier: GPL-3.0-or-later
"""The model file, and the judge that turns bursts into verdicts."""

from .card import Card
from .file import Model
from .judge import Judge
from .verdicts import Verdicts

__all__ = ["Card", "Judge", "Model", "Verdicts"]
