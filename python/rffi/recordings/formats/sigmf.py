# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF recordings and collections, and ORACLE's variant of them.

The sigmf package is not used for reading: it refuses ORACLE's wrapper, trusts a datatype that
ORACLE gets wrong, skips only the first capture's header, and keeps one recording of an archive.
"""

import logging
import math
from bisect import bisect_right
from collections.abc import Callable
from datetime import datetime, timezone
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from ...errors import RecordingError
from ...receiver import Receiver
from ..datatype import Datatype, parse_datatype
from ..marks import Mark, Marks
from ..names import as_label
from ..plausibility import require_plausible
from ..recording import BandTuning, Capture, Reception, Recording
from ..stores import ByteStore, Container, PlainFile, chosen_channel, whole_samples
from ..text_files import parse_json, read_text
from .hints import Hints

log = logging.getLogger(__name__)

META, DATA, COLLECTION = ".sigmf-meta", ".sigmf-data", ".sigmf-collection"
RECEIVER_KEY, CUT_FROM_KEY, RECEPTION_KEY = "rffi:receiver", "rffi:cut_from", "rffi:reception"
# On annotations that are verdicts. A model's guesses must never become labels.
GENERATOR = "gr-rffi identify"

_Count = Annotated[int, Meta(ge=0, le=1 << 62)]
_Shape = TypeVar("_Shape")


class _Global(Struct):
    datatype: str = field(name="core:datatype")
    sample_rate: float | None = field(name="core:sample_rate", default=None)
    frequency: float | None = field(name="core:frequency", default=None)
    channels: Annotated[int, Meta(ge=1, le=4096)] = field(name="core:num_channels", default=1)
    offset: _Count = field(name="core:offset", default=0)
    trailing_bytes: _Count = field(name="core:trailing_bytes", default=0)
    dataset: str | None = field(name="core:dataset", default=None)
    receiver: Receiver | None = field(name=RECEIVER_KEY, default=None)
    cut_from: BandTuning | None = field(name=CUT_FROM_KEY, default=None)


class _Capture(Struct):
    start: _Count = field(name="core:sample_start", default=0)
    frequency: float | None = field(name="core:frequency", default=None)
    oracle_frequency: float | None = field(name="frequency", default=None)
    time: str | None = field(name="core:datetime", default=None)
    header_bytes: _Count = field(name="core:header_bytes", default=0)
    reception: Reception | None = field(name=RECEPTION_KEY, default=None)


class _Annotation(Struct):
    start: _Count = field(name="core:sample_start", default=0)
    count: _Count | None = field(name="core:sample_count", default=None)
    label: str | int | None = field(name="core:label", default=None)
    generator: str | None = field(name="core:generator", default=None)
    low: float | None = field(name="core:freq_lower_edge", default=None)
    high: float | None = field(name="core:freq_upper_edge", default=None)


class _Metadata(Struct):
    overall: _Global = field(name="global")
    captures: list[_Capture] = []
    annotations: list[_Annotation] = []


class _Stream(Struct):
    name: str


class _Streams(Struct):
    streams: list[_Stream | tuple[str, Any]] = field(name="core:streams", default=[])


class _Collection(Struct):
    collection: _Streams


class Dataset(NamedTuple):
    container: Container
    size: int
    offset: int = 0
    seeks_quickly: bool = True


def read(path: Path, hints: Hints) -> list[Recording]:
    def beside(name: str) -> Dataset | None:
        for file in path.with_name(name), path.with_name(name.replace(DATA, DATA.upper())):
            if file.is_file():
                return Dataset(PlainFile(file), file.stat().st_size)
        return None

    return [described(path, read_text(path), beside, hints)]


def members(collection: Path) -> list[Path]:
    streams = _convert(parse_json(read_text(collection)), _Collection).collection.streams
    names = [stream.name if isinstance(stream, _Stream) else stream[0] for stream in streams]
    if not names:
        raise RecordingError("it lists no recordings")
    for name in names:
        if (place := PurePosixPath(name)).is_absolute() or ".." in place.parts or "\0" in name:
            raise RecordingError(
                f"its recording '{name}' lies outside its folder; give that path itself"
            )
    return [collection.parent / f"{name.removesuffix(META)}{META}" for name in names]


def described(
    path: Path, text: str, find: Callable[[str], Dataset | None], hints: Hints
) -> Recording:
    """The recording that this metadata describes. `find` gives a file that lies beside it."""
    document = parse_json(text)
    is_oracle = isinstance(document, dict) and "_metadata" in document
    metadata = _convert(document["_metadata"] if is_oracle else document, _Metadata)
    overall, captures = metadata.overall, metadata.captures or [_Capture()]
    datatype = parse_datatype(overall.datatype)
    name = overall.dataset or path.stem + DATA
    if {"/", "\\", "\0"} & {*name} or name in (".", ".."):
        raise RecordingError(
            "its core:dataset must be the name of a file beside it, with no folder"
        )
    if not (data := find(name)):
        raise RecordingError(f"its data file is missing; put {name} beside it")
    if is_oracle and datatype.component.str == "<f4":
        datatype = _oracle_datatype(metadata, data.size)

    starts = [max(capture.start - overall.offset, 0) for capture in captures]
    if starts != sorted(starts):
        raise RecordingError("its captures are out of order; sort them by core:sample_start")
    frame = overall.channels * datatype.sample_size
    skipped = accumulate(capture.header_bytes for capture in captures)
    offsets = [start * frame + headers for start, headers in zip(starts, skipped, strict=True)]
    # A file that was cut short lacks its later captures.
    size = data.size - overall.trailing_bytes
    present = max(bisect_right(offsets, size), 1)
    total = starts[present - 1] + whole_samples(path, size - offsets[present - 1], frame)
    if present < len(starts):
        total = min(total, starts[present])
        log.warning("%s is shorter than its captures say, and is read up to its end", path)
    ends = [*starts[1:present], total if offsets[0] <= size else 0]

    store = ByteStore(
        data.container,
        datatype,
        (0, *starts[:present]),
        (data.offset, *(data.offset + offset for offset in offsets[:present])),
        overall.channels,
        chosen_channel(path, overall.channels, hints.channel),
    )
    require_plausible(store, ends[-1], spread=data.seeks_quickly)
    parts = tuple(
        Capture(
            start,
            max(end - start, 0),
            each.frequency or each.oracle_frequency or overall.frequency,
            _parse_time(each.time),
            each.reception,
        )
        for each, start, end in zip(captures, starts, ends, strict=False)
    )
    marks = _marks(metadata, min(part.frequency or math.inf for part in parts))
    return Recording(
        path,
        store,
        overall.sample_rate,
        parts,
        overall.receiver,
        marks=marks,
        cut_from=overall.cut_from,
    )


def _convert(content: Any, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(content, shape, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RecordingError(f"it is not valid SigMF metadata: {error}") from None


def _marks(metadata: _Metadata, lowest_tuning: float) -> Marks | None:
    def band(each: _Annotation) -> tuple[float, ...]:
        """Some programs count the edges from the tuning, and those are left out."""
        low, high = each.low or 0, each.high or 0
        return (low, high) if lowest_tuning / 2 < low < high else ()

    marks = [
        Mark(each.start - metadata.overall.offset, each.count, label, *band(each))
        for each in metadata.annotations
        if each.generator != GENERATOR
        and each.label is not None
        and (label := as_label(str(each.label)))
    ]
    return Marks.of(marks) if marks else None


def _oracle_datatype(metadata: _Metadata, size: int) -> Datatype:
    """ORACLE says cf32 for both float widths, so only the file's size tells them apart."""
    count = metadata.annotations[0].count if metadata.annotations else None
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
    except (msgspec.ValidationError, UnicodeError):
        return None
    seconds = int(time.replace(microsecond=0, tzinfo=time.tzinfo or timezone.utc).timestamp())
    return (seconds, time.microsecond / 1e6) if seconds >= 0 else None
