# SPDX-License-Identifier: GPL-3.0-or-later
"""Several methods, each trained and tested on the same draws of devices."""

from .comparison import Comparison
from .plan import Case, Plan
from .presets import PRESETS, presets_named
from .trial import Result

__all__ = ["PRESETS", "Case", "Comparison", "Plan", "Result", "presets_named"]
