# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi train"""

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import RffiError, SettingError
from ..recordings import find_recordings
from . import options
from .held_out import show_held_out
from .terminal import hertz, note, notes, progress, table


def train(
    paths: options.Recordings,
    output: Annotated[Path, Option("-o", "--output", help="The model to write: NAME.onnx.")],
    method: Annotated[str, Option(help="How to train.")] = "virtual-devices",
    seed: options.Seed = 0,
    time_budget: options.TimeBudget = None,
    false_reject: Annotated[
        float, Option(metavar="RATE", help="The share of enrolled devices' bursts to reject.")
    ] = 0.02,
    segment: options.SegmentMode = None,
    window_length: Annotated[int, Option(help="Samples in a window.")] = 128,
    max_windows: Annotated[
        int | None, Option(help="Split a burst after this many windows.")
    ] = None,
    sample_rate: options.SampleRate = None,
    frequency: options.Frequency = None,
    raw_format: options.RawFormat = None,
) -> None:
    """Train a model. Each recording's device is its folder's name, or its ORACLE serial."""
    recordings = find_recordings(
        paths, sample_rate=sample_rate, frequency=frequency, raw_format=raw_format
    )
    _require_writable(output)
    try:
        from .. import training
    except ModuleNotFoundError as error:
        raise RffiError(
            f"training needs {error.name}; in gr-rffi's source, run: pip install '.[train]'"
        ) from None
    settings = training.Settings(
        method=method, seed=seed, time_budget=time_budget, false_reject=false_reject
    )

    found = training.collect_bursts(recordings, segment, window_length, max_windows)
    note(f"Found {len(found.devices)} devices at {hertz(found.sample_rate, 'S/s')}:")
    rows = [
        (name, own.files, f"{own.samples / found.sample_rate:.2f}", own.found, len(own.bursts))
        for name, own in found.devices.items()
    ]
    notes.print(table(["Device", "Files", "Seconds", "Bursts", "Used"], rows))
    note(f"Segment mode: {found.windowing.segment}")

    with progress("Training") as advance:
        model = training.train(found, settings, advance)
    model.save(output)
    show_held_out(model)
    note(f"Wrote {output} (model {model.id}).")


def _require_writable(output: Path) -> None:
    """Find out before the training, not after it."""
    if output.is_dir() or output.suffix.lower() != ".onnx":
        raise SettingError(f"{output}: a model is a file whose name ends in .onnx; change -o")
    folder = next(parent for parent in output.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SettingError(f"{output}: {error.strerror}; choose another place") from None
