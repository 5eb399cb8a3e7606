# SPDX-License-Identifier: GPL-3.0-or-later
"""The `rffi` command. Each subcommand is a file, and a few lines over a function."""

import logging
import os
import signal
import sys
from importlib import import_module

from ..errors import RffiError

_SUMMARIES = {
    "demo": "Simulate devices, train on one day, and identify another with a stranger in it.",
    "simulate": "Write recordings of simulated devices.",
    "survey": "List the transmitters on the air or in recordings. It needs no model.",
    "record": "Record one device as labelled SigMF, until a limit or Ctrl-C.",
    "train": "Train a model. A recording's device is its folder's name, or as in --labels.",
    "identify": "Replay recordings through the flowgraph, and print a verdict for each burst.",
    "monitor": "Show who is sending, until Ctrl-C. A radio is set as it was for the model.",
    "evaluate": "Measure a model on labelled recordings. Devices that are not in it are strangers.",
    "compare": "Train and test methods on the same draws of enrolled devices and strangers.",
    "enroll": "Add devices to a model, or another run of known ones, without training.",
    "revoke": "Make enrolled devices strangers.",
    "rename": "Give an enrolled device another name.",
    "calibrate": "Change a model's threshold, without training.",
    "inspect": "Show what a model holds, or what is understood of recordings.",
    "methods": "List the methods that --method names, with their options' defaults.",
    "companion": "Open GNU Radio Companion, with gr-rffi's blocks found.",
    "doctor": "Check the installation, and give the remedy for each fault.",
}
_MODULES = dict.fromkeys(("enroll", "revoke", "rename", "calibrate"), "edit")


def main() -> None:
    # Unwinding removes scratch files, as after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # ONNX Runtime and GNU Radio fill the cores, and BLAS's threads take long to start.
    if sys.argv[1:2] in (["identify"], ["monitor"], ["survey"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run(sys.argv[1:])
    except ImportError as error:
        sys.exit(f"Error: gr-rffi is not properly installed ({error}); run `rffi doctor`")


def _run(arguments: list[str]) -> None:
    if arguments == ["doctor"]:  # It must run where Typer is missing.
        import_module(".doctor", __name__).doctor()
    import typer

    app = typer.Typer(
        help="Tell which enrolled transmitter sent each burst, or that it is a stranger.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    # Only the chosen command is imported: the others need no more than their line of help.
    for name, summary in _SUMMARIES.items():
        module = (
            import_module(f".{_MODULES.get(name, name)}", __name__)
            if name in arguments[:2]
            else None
        )
        app.command(name, help=summary)(getattr(module, name, lambda: None))

    from .terminal import NoteHandler, note

    log = logging.getLogger("gnuradio.rffi")
    log.setLevel(logging.INFO)
    log.addHandler(NoteHandler())
    try:
        app()
    except (RffiError, OSError) as error:
        note(f"Error: {error}")
        sys.exit(1)
