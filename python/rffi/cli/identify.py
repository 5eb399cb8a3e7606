# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi identify"""

import json
from collections import Counter
from typing import Annotated, Any

from typer import Option

from ..blocks import replay
from ..model import Model
from ..recordings.annotating import annotate
from ..text import printable
from . import options
from .reading import Finder, with_reading_options
from .terminal import count_statuses, note


@with_reading_options
def identify(
    model_path: options.ModelPath,
    paths: options.Recordings,
    as_json: options.Json = False,
    provider: options.Provider = "cpu",
    segment: options.SegmentMode = None,
    any_receiver: options.AnyReceiver = False,
    save_strangers: options.SaveStrangers = None,
    with_annotations: Annotated[
        bool, Option("--annotate", help="Add the verdicts to each recording's SigMF metadata.")
    ] = False,
    *,
    find: Finder,
) -> None:
    model = Model.load(model_path, provider)
    recordings = find(paths)
    width = max(len("nearest"), *(len(printable(name)) for name in model.card.devices))
    line = f"{{:17}} {{:{width}}} {{:>7}} {{:>11}} {{:>8}} {{:>6}}  {{}}"
    statuses: Counter[str] = Counter()
    verdicts = replay.identify(model, recordings, segment, any_receiver, save_strangers)
    if with_annotations:
        verdicts = annotate(verdicts, recordings, model.card.frequency)
    ppm = None
    for verdict in verdicts:
        ppm = verdict["receiver_ppm"] if verdict["receiver_ppm"] is not None else ppm
        if not (as_json or statuses):
            print(line.format("status", "nearest", "score", "start", "samples", "SNR", "file"))
        statuses[verdict["status"]] += 1
        print(json.dumps(verdict) if as_json else line.format(*_cells(verdict)))
    note(f"Verdicts: {count_statuses(statuses)}. The threshold is {model.card.rule.threshold:.3g}.")
    if ppm:
        note(f"At the end, the receiver was {ppm:+.1f} ppm from where it was at enrolment.")


def _cells(verdict: dict[str, Any]) -> list[object]:
    def figure(key: str, places: int) -> str:
        return "-" if verdict[key] is None else f"{verdict[key]:.{places}f}"

    return [
        ": ".join(str(verdict[key]) for key in ("status", "reason", "stranger") if verdict[key]),
        printable(verdict["nearest"] or "-"),
        figure("score", 3),
        verdict["sample_start"],
        verdict["sample_count"],
        figure("snr_db", 1),
        printable(verdict["file"]),
    ]
