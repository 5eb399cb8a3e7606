# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi train"""

import shutil
from typing import Annotated

from typer import Option

from ..files import require_writable
from ..text import hertz
from . import options
from .findings import show_advice, show_devices
from .reading import Finder, with_reading_options
from .terminal import note, notes, progress, table


@with_reading_options
def train(
    paths: options.Recordings,
    output: options.ModelOutput,
    mine: options.Mine = None,
    method: Annotated[
        str, Option(help="NAME or FILE.py, then any :OPTION=VALUE,... See `rffi methods`.")
    ] = "virtual-devices",
    seed: options.Seed = 0,
    schedule: Annotated[float, options.SCHEDULE] = 1.0,
    time_budget: options.TimeBudget = None,
    false_reject: options.FalseReject = 0.02,
    segment: options.SegmentMode = None,
    window_length: Annotated[
        int | None, Option(help="Samples in a window, if not the method's own.")
    ] = None,
    max_windows: options.MaxWindows = None,
    bfloat16: options.Bfloat16 = False,
    ignore_offset: Annotated[
        bool,
        Option(
            "--ignore-offset",
            help="Under Doppler, it names more bursts, but more of the strangers' too.",
        ),
    ] = False,
    int8: Annotated[
        bool, Option(help="Quantise a large network, if its verdicts stay the same.")
    ] = True,
    channel_plan: options.ChannelPlan = "",
    finder: Annotated[
        bool, Option(help="Find narrow signals' bursts in time and frequency, and not by power.")
    ] = True,
    *,
    find: Finder,
) -> None:
    recordings = options.named_as(find(paths), mine)
    require_writable(output, ".onnx")
    from .. import training

    if ignore_offset:
        method += f"{',' if ':' in method else ':'}ignore_offset=true"
    settings = training.Settings(
        method,
        seed,
        schedule,
        time_budget,
        false_reject,
        segment,
        window_length,
        max_windows,
        bfloat16,
        options.frequencies(channel_plan),
        finder,
    )
    settings.require_exportable()

    found = training.collect_bursts(recordings, settings)
    count = len(found.devices)
    note(f"Found {count} device{'s' * (count != 1)} at {hertz(found.sample_rate, 'S/s')}:")
    rows = [
        (name, own.files, f"{own.samples / found.sample_rate:.2f}", own.found, len(own.bursts))
        for name, own in found.devices.items()
    ]
    notes.print(table(["Device", "Files", "Seconds", "Bursts", "Used"], rows))
    note(f"Segment mode: {found.windowing.segment}")
    if rate := found.windowing.finder_rate:
        note(f"Bursts are found in time and frequency, and each is read at {hertz(rate, 'S/s')}.")

    checkpoints = output.with_name(f"{output.name}.checkpoints")
    try:
        with progress("Training") as advance:
            model = training.train(found, settings, advance, checkpoints, int8)
    except KeyboardInterrupt:
        if checkpoints.exists():
            note(f"Stopped. The same command goes on from {checkpoints}.")
        raise
    model.save(output)
    shutil.rmtree(checkpoints, ignore_errors=True)
    show_devices(model)
    show_advice(model)
    note(f"Wrote {output} (model {model.id}).")
