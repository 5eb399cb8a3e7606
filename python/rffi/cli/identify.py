# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi identify"""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..blocks import replay
from ..model import Model
from ..recordings import find_recordings
from . import options
from .terminal import note, printable


def identify(
    model_path: Annotated[Path, Argument(metavar="MODEL", help="A file made by `rffi train`.")],
    paths: options.Recordings,
    as_json: Annotated[bool, Option("--json", help="Write one JSON object a line.")] = False,
    segment: options.SegmentMode = None,
    sample_rate: options.SampleRate = None,
    frequency: options.Frequency = None,
    raw_format: options.RawFormat = None,
) -> None:
    """Replay recordings through the flowgraph, and print a verdict for each burst."""
    model = Model.load(model_path)
    recordings = find_recordings(
        paths, sample_rate=sample_rate, frequency=frequency, raw_format=raw_format
    )
    width = max(len("nearest"), *(len(printable(name)) for name in model.card.devices))
    line = f"{{:17}} {{:{width}}} {{:>7}} {{:>11}} {{:>8}} {{:>6}}  {{}}"
    statuses: Counter[str] = Counter()
    for verdict in replay.identify(model, recordings, segment):
        if not (as_json or statuses):
            print(line.format("status", "nearest", "score", "start", "samples", "SNR", "file"))
        statuses[verdict["status"]] += 1
        print(json.dumps(verdict) if as_json else line.format(*_cells(verdict)))
    counts = ", ".join(f"{statuses[status]} {status}" for status in ("known", "unknown", "unsure"))
    note(f"Verdicts: {counts}. The threshold is {model.card.rule.threshold:.1f}.")


def _cells(verdict: dict[str, Any]) -> list[object]:
    def figure(key: str) -> str:
        return "-" if verdict[key] is None else f"{verdict[key]:.1f}"

    return [
        ": ".join(filter(None, [verdict["status"], verdict["reason"]])),
        printable(verdict["nearest"] or "-"),
        figure("score"),
        verdict["sample_start"],
        verdict["sample_count"],
        figure("snr_db"),
        printable(verdict["file"]),
    ]
