# SPDX-License-Identifier: GPL-3.0-or-later
"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import SettingError
from ..recordings import Recording
from ..windowing import Segment

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file made by `rffi train`.")]
ModelOutput = Annotated[Path, Option("-o", "--output", help="The model to write: NAME.onnx.")]
Json = Annotated[bool, Option("--json", help="Write one JSON object a line.")]
Recordings = Annotated[
    list[Path],
    Argument(metavar="PATH...", help="Recordings, folders to search to any depth, or label files."),
]
SegmentMode = Annotated[
    Segment | None,
    Option(help="Judge only what stands out of the noise, or a signal that never pauses."),
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
TimeBudget = Annotated[
    float | None, Option(metavar="SECONDS", help="Finish fitting within this time.")
]
SCHEDULE = Option(metavar="SHARE", help="The share of the method's training steps to take.")
FalseReject = Annotated[
    float, Option(metavar="RATE", help="The share of enrolled devices' bursts to reject.")
]
MaxWindows = Annotated[int | None, Option(help="Split a burst after this many windows.")]
Bfloat16 = Annotated[
    bool,
    Option("--bfloat16", help="Fit the published networks in 16 bits: faster on newer processors."),
]
SOURCE = Option(
    "--source",
    metavar="SPEC",
    help="uhd[:ARGS], soapy[:ARGS], zmq:ADDRESS, or a recording to play at its real rate.",
)
Source = Annotated[str, SOURCE]
SourceRate = Annotated[float | None, Option(help="The source's samples a second, such as 250e3.")]
SourceFrequency = Annotated[float | None, Option(help="The source's centre frequency in Hz.")]
Gain = Annotated[float | None, Option(help="The radio's gain in dB. Automatic gain is off.")]
Antenna = Annotated[str | None, Option(help="The radio's antenna port.")]
Ppm = Annotated[
    float | None, Option(help="The error of the radio's oscillator, as for `rtl_433 -p`.")
]
AnyReceiver = Annotated[
    bool,
    Option("--any-receiver", help="Take another receiver to have the model's oscillator."),
]
SaveStrangers = Annotated[
    Path | None, Option(metavar="DIR", help="Save each stranger's bursts, for `rffi enroll`.")
]
Mine = Annotated[
    list[str] | None,
    Option(
        metavar="NUMBER=NAME",
        help="Name a survey's row; repeat it. The other rows become neighbours.",
    ),
]
Provider = Annotated[str, Option(help="ONNX Runtime's, such as cuda or openvino.")]
ChannelPlan = Annotated[
    str, Option(metavar="HZ,HZ,...", help="The centre frequencies among which devices hop.")
]


def frequencies(listed: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, listed.replace(",", " ").split()))
    except ValueError:
        raise SettingError(
            f"the channel plan is '{listed}', but must be frequencies in Hz, as in 868.1e6,868.3e6"
        ) from None


def named_as(recordings: list[Recording], mine: list[str] | None) -> list[Recording]:
    """With a survey's rows named as --mine says, if that is given."""
    if not mine:
        return recordings
    from ..surveying import name_transmitters

    names: dict[int, str] = {}
    for text in mine:
        if not (match := re.fullmatch(r"\s*([0-9]{1,18})\s*=(.*)", text)):
            raise SettingError(f"--mine is '{text}', but must be NUMBER=NAME, as in 3=doorbell")
        if names.setdefault(int(match[1]), match[2]) != match[2]:
            raise SettingError(f"--mine gives transmitter {match[1]} two names; choose one")
    return name_transmitters(recordings, names)
