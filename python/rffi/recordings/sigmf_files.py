# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF recordings, and ORACLE's variant of them.

The sigmf package is not used for reading: it refuses ORACLE's wrapper, and trusts a
datatype that ORACLE gets wrong.
"""

import json
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from ..errors import RecordingError
from ..receiver import Receiver
from .datatype import Datatype, parse_datatype
from .recording import Capture, Recording, count_samples

META, DATA = ".sigmf-meta", ".sigmf-data"
RECEIVER_KEY = "rffi:receiver"
_LARGEST_METADATA = 256 << 20

_Count = Annotated[int, Meta(ge=0)]


class _Global(Struct):
    datatype: str = field(name="core:datatype")
    sample_rate: float | None = field(name="core:sample_rate", default=None)
    frequency: float | None = field(name="core:frequency", default=None)
    channels: int = field(name="core:num_channels", default=1)
    offset: _Count = field(name="core:offset", default=0)
    trailing_bytes: int = field(name="core:trailing_bytes", default=0)
    receiver: Receiver | None = field(name=RECEIVER_KEY, default=None)


class _Capture(Struct):
    start: _Count = field(name="core:sample_start", default=0)
    frequency: float | None = field(name="core:frequency", default=None)
    oracle_frequency: float | None = field(name="frequency", default=None)
    time: str | None = field(name="core:datetime", default=None)
    header_bytes: int = field(name="core:header_bytes", default=0)


class _Annotation(Struct):
    count: int | None = field(name="core:sample_count", default=None)


class _Metadata(Struct):
    overall: _Global = field(name="global")
    captures: list[_Capture] = []
    annotations: list[_Annotation] = []


def open_sigmf(meta_path: Path) -> Recording:
    metadata, is_oracle = _read_metadata(meta_path)
    overall, captures = metadata.overall, metadata.captures or [_Capture()]
    datatype = parse_datatype(overall.datatype)
    if overall.channels != 1:
        raise RecordingError(f"it has {overall.channels} channels; save one channel to a file")
    if overall.trailing_bytes or any(capture.header_bytes for capture in captures):
        raise RecordingError("its data has header or trailing bytes; save the samples alone")
    data_path = meta_path.with_suffix(DATA)
    if not data_path.is_file():
        raise RecordingError(f"its data file is missing; put {data_path.name} beside it")
    if is_oracle and datatype.component.str == "<f4":
        datatype = _oracle_datatype(metadata, data_path)

    total = count_samples(data_path, datatype)
    starts = [min(max(capture.start - overall.offset, 0), total) for capture in captures]
    if starts != sorted(starts):
        raise RecordingError("its captures are out of order; sort them by core:sample_start")
    parts = tuple(
        Capture(
            start,
            end - start,
            capture.frequency or capture.oracle_frequency or overall.frequency,
            _parse_time(capture.time),
        )
        for capture, start, end in zip(captures, starts, [*starts[1:], total], strict=True)
    )
    return Recording(meta_path, data_path, datatype, overall.sample_rate, parts, overall.receiver)


def _read_metadata(path: Path) -> tuple[_Metadata, bool]:
    if path.stat().st_size > _LARGEST_METADATA:
        raise RecordingError(f"its metadata is over the limit of {_LARGEST_METADATA >> 20} MiB")
    try:
        document = json.loads(path.read_bytes())
        is_oracle = isinstance(document, dict) and "_metadata" in document
        content = document["_metadata"] if is_oracle else document
        return msgspec.convert(content, _Metadata, strict=False), is_oracle
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise RecordingError(f"it is not valid SigMF metadata: {error}") from None


def _oracle_datatype(metadata: _Metadata, data_path: Path) -> Datatype:
    """ORACLE says cf32 for both float widths, so only the file's size tells them apart."""
    count = metadata.annotations[0].count if metadata.annotations else None
    size = data_path.stat().st_size
    if count and size == 8 * count:
        return parse_datatype("cf32_le")
    if count and size > 8 * count:
        return parse_datatype("cf64_le")
    raise RecordingError(
        f"{size} bytes do not fit its core:sample_count of {count}, so the samples could be "
        "32-bit or 64-bit floats; copy the data file again"
    )


def _parse_time(text: str | None) -> tuple[int, float] | None:
    """An unreadable time is unknown, which costs no more than the verdicts' rx_time."""
    try:
        time = msgspec.convert(text, datetime)
    except msgspec.ValidationError:
        return None
    seconds = int(time.replace(microsecond=0, tzinfo=time.tzinfo or timezone.utc).timestamp())
    return (seconds, time.microsecond / 1e6) if seconds >= 0 else None
