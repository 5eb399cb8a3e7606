# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi monitor"""

import json
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import Any

from rich.console import Group
from rich.live import Live

from .. import live
from ..blocks.roster import HEADINGS, Roster, describe_health
from ..model import Model
from . import options
from .reading import RawFormat
from .terminal import count_statuses, note, results, stopping_as_on_ctrl_c, table

_STYLES = {"unknown": "bold white on red", "unsure": "dim"}


def monitor(
    model_path: options.ModelPath,
    spec: options.Source,
    as_json: options.Json = False,
    segment: options.SegmentMode = None,
    any_receiver: options.AnyReceiver = False,
    sample_rate: options.SourceRate = None,
    frequency: options.SourceFrequency = None,
    gain: options.Gain = None,
    antenna: options.Antenna = None,
    raw_format: RawFormat = None,
) -> None:
    """Show who is sending, until Ctrl-C. A radio is set as it was for the model."""
    model = Model.load(model_path)
    source = live.open_source(
        spec,
        model,
        sample_rate=sample_rate,
        frequency=frequency,
        gain_db=gain,
        antenna=antenna,
        raw_format=raw_format,
    )
    updates = live.monitor(model, source, segment, any_receiver)
    shown = as_json_lines(updates) if as_json else _in_table(updates, Roster(model.card.devices))
    statuses: Counter[str] = Counter()
    health: dict[str, Any] = {"shed": 0, "overflows": 0}
    with stopping_as_on_ctrl_c(), suppress(KeyboardInterrupt), closing(updates), closing(shown):
        for update in shown:
            statuses.update(verdict["status"] for verdict in update.verdicts)
            health = update.health
    note(
        f"Verdicts: {count_statuses(statuses)}. Bursts shed: {health['shed']}. "
        f"Overflows: {health['overflows']}."
    )


def as_json_lines(updates: Iterator[live.Update]) -> Generator[live.Update, None, None]:
    for update in updates:
        if update.verdicts:
            sys.stdout.write("".join(f"{json.dumps(verdict)}\n" for verdict in update.verdicts))
            sys.stdout.flush()
        yield update


def _in_table(updates: Iterator[live.Update], roster: Roster) -> Generator[live.Update, None, None]:
    health: dict[str, Any] = {}

    def drawn() -> Group:
        rows = roster.rows()
        grid = table(HEADINGS, [row.cells for row in rows])
        for line, row in zip(grid.rows, rows, strict=True):
            line.style = _STYLES.get(row.status)
        return Group(grid, describe_health(health) if health else "")

    try:
        with Live(console=results, get_renderable=drawn, transient=True):
            for update in updates:
                health = update.health
                for verdict in update.verdicts:
                    roster.add(verdict)
                yield update
    finally:
        if health:
            results.print(drawn())
