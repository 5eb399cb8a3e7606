# SPDX-License-Identifier: GPL-3.0-or-later
"""An evaluation as one self-contained HTML page."""

import os
from collections import Counter, defaultdict
from pathlib import Path

import jinja2

from ...files import atomically
from ...text import printable
from ..evaluate import Evaluation
from ..metrics import MEANINGS, TITLES
from ..outcomes import Outcomes
from . import charts


def write_report(evaluation: Evaluation, path: str | os.PathLike) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(text=printable, percent=lambda share: f"{share:.1%}")
    outcomes = evaluation.outcomes
    page = environment.get_template("page.html").render(
        evaluation=evaluation,
        model=outcomes.model,
        card=outcomes.model.card,
        titles=TITLES,
        meanings=MEANINGS,
        confusion=_confusion(outcomes),
        charts=charts.draw(outcomes),
    )
    with atomically(Path(path)) as scratch:
        scratch.write_text(page, encoding="utf-8")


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
