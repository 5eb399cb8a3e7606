# SPDX-License-Identifier: GPL-3.0-or-later
"""The `rffi` command. Each subcommand is a file, and a few lines over a function."""

import logging
import signal
import sys

import typer

from ..errors import RffiError
from . import (
    companion,
    compare,
    demo,
    edit,
    evaluate,
    identify,
    inspect,
    methods,
    monitor,
    record,
    simulate,
    train,
)
from .terminal import NoteHandler, note

app = typer.Typer(
    help="Tell which enrolled transmitter sent each burst, or that it is a stranger.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    simulate.simulate,
    record.record,
    train.train,
    identify.identify,
    monitor.monitor,
    evaluate.evaluate,
    compare.compare,
    edit.enroll,
    edit.revoke,
    edit.calibrate,
    inspect.inspect,
    methods.methods,
    companion.companion,
):
    app.command()(command)


def main() -> None:
    log = logging.getLogger("gnuradio.rffi")
    log.setLevel(logging.INFO)
    log.addHandler(NoteHandler())
    # Unwinding removes scratch files, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        app()
    except (RffiError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
