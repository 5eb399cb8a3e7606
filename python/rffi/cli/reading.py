# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of every command that reads recordings."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Annotated, Any

from typer import Option

from ..recordings import Recording, find_recordings
from ..recordings.formats.hints import Axis
from ..recordings.formats.raw import FORMATS

Finder = partial[list[Recording]]

_option = partial(Option, rich_help_panel="Recordings")

RawFormat = Annotated[
    str | None,
    _option("--format", help=f"For raw files whose names do not say: {', '.join(FORMATS)}."),
]


def _options(
    sample_rate: Annotated[
        float | None,
        _option(help="Samples a second, such as 250e3, for a radio, or files that do not say."),
    ] = None,
    frequency: Annotated[
        float | None, _option(help="Centre frequency in Hz, for a radio, or files that do not say.")
    ] = None,
    raw_format: RawFormat = None,
    channel: Annotated[int | None, _option(help="Of a SigMF file with several, from 0.")] = None,
    array: Annotated[str | None, _option(help="Of a .mat or HDF5 file with several.")] = None,
    bursts_in: Annotated[Axis, _option(help="Where an array has its bursts.")] = "rows",
    labels: Annotated[
        str | None,
        _option(help="run/device, device/run, annotations, none, a CSV, or rtl_433's JSON."),
    ] = None,
    devices: Annotated[
        list[str] | None, _option("--device", help="Only this one; repeat it, or use *.")
    ] = None,
    runs: Annotated[
        list[str] | None, _option("--run", help="Only this one; repeat it, or use *.")
    ] = None,
    distances: Annotated[
        list[str] | None, _option("--distance", help="Only ORACLE's files from so many feet.")
    ] = None,
) -> None:
    """Only its signature is used: these are keywords of find_recordings()."""


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options in the place of the command's `find`, which then has them filled in."""
    options, own = inspect.signature(_options).parameters, inspect.signature(command)

    @wraps(command)
    def with_options(*arguments: Any, **keywords: Any) -> None:
        given = {name: value for name in options if (value := keywords.pop(name, None)) is not None}
        command(*arguments, **keywords, find=partial(find_recordings, **given))

    kept = [parameter for name, parameter in own.parameters.items() if name != "find"]
    with_options.__signature__ = own.replace(parameters=[*kept, *options.values()])  # type: ignore[attr-defined]
    with_options.__annotations__ = command.__annotations__ | _options.__annotations__
    return with_options
