# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi evaluate"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from .. import evaluation
from ..errors import needing_extra
from ..evaluation import Evaluation, Figure
from ..evaluation.metrics import TITLES
from ..files import require_writable
from ..model import Model
from . import options
from .reading import Finder, with_reading_options
from .terminal import note, progress, show_table


@with_reading_options
def evaluate(
    model_path: options.ModelPath,
    paths: options.Recordings,
    as_json: options.Json = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with charts.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write every burst's scores.")
    ] = None,
    provider: options.Provider = "cpu",
    segment: options.SegmentMode = None,
    *,
    find: Finder,
) -> None:
    model = Model.load(model_path, provider)
    recordings = find(paths)
    if scores:
        require_writable(scores, ".csv")
    if report:
        require_writable(report, ".html")
        with needing_extra("report"):
            from ..evaluation.report import write_report

    with progress("Judging", logged=False) as advance:
        result = evaluation.evaluate(model, recordings, segment, advance)
    if as_json:
        print(json.dumps(result.as_dict()))
    else:
        _show(result)
    if scores:
        evaluation.write_scores(result.outcomes, scores)
        note(f"Wrote {scores}.")
    if report:
        write_report(result, report)
        note(f"Wrote {report}.")


def _show(result: Evaluation) -> None:
    rows = [
        [
            device + (" (stranger)" if own["aus"] else ""),
            run,
            *_cells(own["accuracy"]),
            *(
                "-" if figure is None else figure.count
                for figure in (own["misnamed"] or own["false_accepts"], own["unsure"])
            ),
            _cells(own["closed_set"])[0],
        ]
        for (device, run), own in result.by_device.items()
    ]
    headings = "95% interval", "Bursts"
    show_table(["Device", "Run", "Right", *headings, "Wrong name", "Unsure", "Nearest right"], rows)

    by_run = result.by_run if len(result.by_run) > 1 else {}
    for title, figures in [*by_run.items(), ("All runs", result.overall)]:
        rows = [[TITLES[key], *_cells(figure)] for key, figure in figures.items() if figure]
        show_table([title, "Value", *headings], rows)


def _cells(figure: Figure | None) -> list[str]:
    if figure is None:
        return ["-"] * 3
    counts = f"{figure.count}/{figure.total}" if figure.total else ""
    return [f"{figure.value:.3f}", f"{figure.low:.3f}-{figure.high:.3f}", counts]
