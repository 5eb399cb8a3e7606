# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi enroll, rffi revoke, rffi rename and rffi calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..files import require_writable
from ..model import Model, editing
from ..recordings.names import as_label
from . import options
from .findings import show_advice, show_devices
from .reading import Finder, with_reading_options
from .terminal import note


@with_reading_options
def enroll(
    model_path: options.ModelPath,
    paths: options.Recordings,
    output: options.ModelOutput,
    name: Annotated[
        str | None, Option(help="Take all the recordings as one device, with this name.")
    ] = None,
    *,
    find: Finder,
) -> None:
    require_writable(output, ".onnx")
    recordings = find(paths)
    model = editing.enroll(model_path, recordings, name)
    show_devices(model)
    _finish(model, output)


def revoke(
    model_path: options.ModelPath,
    devices: Annotated[list[str], Argument(metavar="DEVICE...", help="Their enrolled names.")],
    output: options.ModelOutput,
) -> None:
    require_writable(output, ".onnx")
    names = map(as_label, devices)
    _finish(editing.revoke(model_path, names), output)


def rename(
    model_path: options.ModelPath,
    device: Annotated[str, Argument(help="Its enrolled name.")],
    name: Annotated[str, Argument(help="Its new name.")],
    output: options.ModelOutput,
) -> None:
    require_writable(output, ".onnx")
    _finish(editing.rename(model_path, as_label(device), name), output)


def calibrate(
    model_path: options.ModelPath, false_reject: options.FalseReject, output: options.ModelOutput
) -> None:
    require_writable(output, ".onnx")
    _finish(editing.calibrate(model_path, false_reject), output)


def _finish(model: Model, output: Path) -> None:
    model.save(output)
    show_advice(model)
    note(
        f"Wrote {output} (model {model.id}), with a threshold of {model.card.rule.threshold:.3g} "
        f"and these devices: {', '.join(model.card.devices)}."
    )
