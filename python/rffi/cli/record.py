# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi record"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from .. import live
from ..blocks.recorder import recorder
from ..errors import RecordingError
from ..model import Model
from ..recordings import Recording, find_recordings
from ..text import printable
from . import options
from .reading import RawFormat
from .terminal import note, status_line, stopping_as_on_ctrl_c


def record(
    spec: options.Source,
    label: Annotated[str, Option(metavar="DEVICE", help="The name of the device that sends.")],
    output: Annotated[Path, Option("-o", "--output", help="The run's folder.")],
    seconds: Annotated[float | None, Option(help="Stop after this long.")] = None,
    bursts: Annotated[int | None, Option(help="Stop after this many bursts.")] = None,
    like: Annotated[
        Path | None,
        Option(help="Set the radio as for this model or recording, not as for the run so far."),
    ] = None,
    sample_rate: options.SourceRate = None,
    frequency: options.SourceFrequency = None,
    gain: options.Gain = None,
    antenna: options.Antenna = None,
    ppm: options.Ppm = None,
    raw_format: RawFormat = None,
) -> None:
    source = live.open_source(
        spec,
        _example(like, output),
        sample_rate=sample_rate,
        frequency=frequency,
        gain_db=gain,
        antenna=antenna,
        ppm=ppm,
        raw_format=raw_format,
    )
    said: set[str] = set()

    def say_once(sentences: list[str]) -> None:
        for sentence in [each for each in sentences if each not in said]:
            said.add(sentence)
            note(sentence)

    with stopping_as_on_ctrl_c(), status_line() as show:

        def on_progress(block: recorder) -> None:
            show(f"Recording {printable(label)}: {_summary(block, source)}")
            if block.meter.bursts >= 5:
                say_once([*block.meter.level_advice()])

        finished = live.record(source, output, label, seconds, bursts, on_progress)
    say_once([*finished.meter.advice()])
    note(f"Wrote {finished.writer.path}: {_summary(finished, source)}.")


def _example(like: Path | None, run: Path) -> Model | Recording | None:
    if like:
        return Model.load(like) if like.suffix.lower() == ".onnx" else find_recordings(like)[-1]
    # The recorder's names sort by time.
    if newest := max(run.expanduser().glob("*/*.sigmf-meta"), key=lambda p: p.name, default=None):
        with suppress(RecordingError):
            return find_recordings(newest)[0]
    return None


def _summary(block: recorder, source: live.Source) -> str:
    meter = block.meter
    parts = [f"{block.writer.samples / source.sample_rate:.1f} s", f"{meter.bursts:,} bursts"]
    if meter.snr_db is not None:
        parts.append(f"{meter.snr_db:.0f} dB SNR")
    if meter.clipping:
        parts.append(f"{meter.clipping:.1%} clipped")
    if block.breaks:
        parts.append(f"{block.breaks:,} gaps or retunes")
    return ", ".join(parts)
