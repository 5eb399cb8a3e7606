# SPDX-License-Identifier: GPL-3.0-or-later
"""A comparison's results, with the mean and the spread over its draws."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..evaluation.metrics import TITLES
from .terminal import results, show_table

if TYPE_CHECKING:
    from ..evaluation.comparison.plan import Draw
    from ..evaluation.comparison.trial import Result

FIGURES = "closed_set", "aks", "aus", "balanced_accuracy", "auroc"

_SHARES = TITLES | {"own_run": "Own run"}
_COSTS = {
    "parameters": ("Parameters", ",.0f"),
    "multiply_adds": ("Multiply-adds", ",.0f"),
    "epoch_seconds": ("Epoch, s", ".2f"),
    "share_of_schedule": ("Schedule", ".1%"),
    "training_seconds": ("Training, s", ".0f"),
    "megasamples_per_second": ("MS/s", ".1f"),
}


def show_comparison(
    title: str, done: Sequence[tuple["Draw", dict[str, "Result"]]], figures: Sequence[str]
) -> None:
    groups = defaultdict(list)
    for draw, by_method in done:
        for method, result in by_method.items():
            groups[method, draw.case].append(result)
    keys = ["own_run", *figures, "share_of_schedule", "training_seconds", "megasamples_per_second"]
    rows = [
        [*labels, _draws(own), *(_cell(key, own) for key in keys)] for labels, own in groups.items()
    ]
    headings = [_SHARES.get(key) or _COSTS[key][0] for key in keys]
    show_table([title, "Enrolled+strangers", "Draws", *headings], rows)
    results.print(
        "Percent, as the mean ± the standard deviation over the draws. Own run is closed-set "
        "accuracy on held-out bursts of the training run. MS/s is without the front end."
    )


def _draws(own: list["Result"]) -> str:
    failed = sum(not result.figures for result in own)
    unusable = sum(bool(result.figures and result.problem) for result in own)
    remarks = [f", {n} {word}" for n, word in ((failed, "failed"), (unusable, "unusable")) if n]
    return f"{len(own)}{''.join(remarks)}"


def _cell(key: str, own: list["Result"]) -> str:
    values = [result.figures[key] for result in own if key in result.figures]
    if not values:
        return "-"
    if key in _COSTS:
        return format(statistics.fmean(values), _COSTS[key][1])
    spread = f"±{100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * statistics.fmean(values):.1f}{spread}"
