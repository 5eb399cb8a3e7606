# SPDX-License-Identifier: GPL-3.0-or-later
"""How well a model does on recordings whose devices are known.

`report` needs the packages of the `report` extra, and `comparison` those of `train`.
"""

from .evaluate import Evaluation, evaluate
from .metrics import Figure, Figures
from .outcomes import Outcomes
from .scores_file import write_scores

__all__ = ["Evaluation", "Figure", "Figures", "Outcomes", "evaluate", "write_scores"]
