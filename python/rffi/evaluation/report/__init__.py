# SPDX-License-Identifier: GPL-3.0-or-later
"""An evaluation as one self-contained HTML page."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from ...pages import write_html
from ..evaluate import Evaluation
from ..metrics import MEANINGS, TITLES
from ..outcomes import Outcomes
from . import charts


def write_report(evaluation: Evaluation, path: str | os.PathLike) -> None:
    outcomes = evaluation.outcomes
    write_html(
        Path(__file__).with_name("page.html"),
        Path(path),
        evaluation=evaluation,
        model=outcomes.model,
        card=outcomes.model.card,
        titles=TITLES,
        meanings=MEANINGS,
        confusion=_confusion(outcomes),
        charts=charts.draw(outcomes),
    )


def _confusion(outcomes: Outcomes) -> dict[str, list[int]]:
    """For each sender, enrolled ones first: how often each name, `unknown` and neither came."""
    devices = outcomes.model.card.devices
    senders = [recording.device for recording in outcomes.recordings]
    tallies: dict[str, Counter[int]] = defaultdict(Counter)
    for recording, status, nearest in outcomes.rows[["recording", "status", "nearest"]].tolist():
        column = nearest if status == "known" else len(devices) + (status != "unknown")
        tallies[senders[recording]][column] += 1
    order = [name for name in dict.fromkeys([*devices, *tallies]) if name in tallies]
    return {name: [tallies[name][n] for n in range(len(devices) + 2)] for name in order}
