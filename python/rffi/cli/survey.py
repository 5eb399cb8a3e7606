# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi survey"""

import shlex
import sys
import time
from pathlib import Path
from typing import Annotated

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from typer import Argument, Option

from .. import live, surveying
from ..errors import SettingError
from ..model import Model
from ..recordings import Recording
from ..recordings.labels.assigning import NO_LABELS
from ..surveying.folder import PAGE, stored_state
from ..surveying.transmitters import HEADINGS
from ..watching.messages import json_lines
from . import options
from .reading import Finder, with_reading_options
from .terminal import at_full_width, note, notes, results, stopping_as_on_ctrl_c, table

_JUST_HEARD_SECONDS = 2
_OTHER_LINES = 7  # of the live table, beside its rows


@with_reading_options
def survey(
    paths: Annotated[
        list[Path] | None, Argument(metavar="PATH", help="Recordings, or folders of them.")
    ] = None,
    spec: Annotated[str | None, options.SOURCE] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Save the bursts and a page, or go on there."),
    ] = None,
    model_path: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Show its devices' names.")
    ] = None,
    as_json: options.Json = False,
    seconds: Annotated[float | None, Option(help="Stop after this long.")] = None,
    bandwidth: Annotated[
        float | None, Option(metavar="HZ", help="That of the widest signal to expect.")
    ] = None,
    channel_plan: options.ChannelPlan = "",
    gain: options.Gain = None,
    antenna: options.Antenna = None,
    ppm: options.Ppm = None,
    *,
    find: Finder,
) -> None:
    if bool(paths) == bool(spec):
        raise SettingError("give either recordings or --source, as in --source soapy")
    if paths and (gain, antenna, ppm) != (None, None, None):
        raise SettingError("recordings are not a radio; drop --gain, --antenna and --ppm")
    model = Model.load(model_path) if model_path else None
    source: live.Source | list[Recording]
    if not spec:
        source = find(paths, labels=find.keywords.get("labels", NO_LABELS))
    else:
        state = output and stored_state(output)
        like = state and live.Setup(
            state.setup.band.sample_rate, state.setup.band.frequency, state.receivers
        )
        given = {key: find.keywords.get(key) for key in ("sample_rate", "frequency", "raw_format")}
        source = live.open_source(
            spec, like or model, gain_db=gain, antenna=antenna, ppm=ppm, **given
        )

    def report(findings: surveying.Findings) -> None:
        if as_json:
            sys.stdout.writelines(json_lines([line]) for line in findings.bursts)
            sys.stdout.flush()

    def on_update(findings: surveying.Findings) -> None:
        report(findings)
        if console.is_terminal:
            screen.update(
                _drawn(findings, bool(model), console.height - _OTHER_LINES), refresh=True
            )

    console = notes if as_json else results
    with (
        stopping_as_on_ctrl_c(),
        Live(
            Spinner("dots", "Listening"), console=console, transient=True, redirect_stdout=False
        ) as screen,
    ):
        findings = surveying.survey(
            source,
            output,
            model,
            bandwidth=bandwidth,
            channel_plan=options.frequencies(channel_plan),
            seconds=seconds,
            on_update=on_update,
        )
    report(findings)
    console.print(_drawn(findings, bool(model)), crop=False)
    if output and findings.transmitters:
        example = f"--mine {findings.transmitters[0].number}=NAME"
        note(f"Wrote {output / PAGE}. To make a model, name each row that is yours:")
        note(f"rffi train {shlex.quote(str(output))} {example} -o home.onnx")


def _drawn(findings: surveying.Findings, with_devices: bool, most_rows: int | None = None) -> Group:
    """With `most_rows`, it is the live table: the last heard, and those just heard stand out."""
    rows, headings = findings.transmitters, [*HEADINGS, *["Device"] * with_devices]
    summary = (
        f"Transmitters: {len(rows)}. Bursts too few or too poor to group: {findings.unlisted:,}."
    )
    if most_rows is not None:
        latest = sorted(rows, key=lambda row: row.last_heard or 0)[-max(most_rows, 1) :]
        rows = sorted(latest, key=lambda row: row.number)
    grid = table(headings, [row.cells()[: len(headings)] for row in rows])
    if most_rows is None:
        return Group(*[at_full_width(grid)] * bool(rows), summary)
    for line, row in zip(grid.rows, rows, strict=True):
        ended = (row.last_heard or 0) + row.burst_seconds
        line.style = "reverse" if time.time() < ended + _JUST_HEARD_SECONDS else None
    return Group(grid, summary, "Press a remote to see which row it is. Ctrl-C ends the survey.")
