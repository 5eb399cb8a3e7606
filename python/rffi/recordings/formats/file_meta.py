# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU Radio's File Meta Sink, with its headers among the samples or in NAME.hdr.

The few entries that matter are picked out by key. pmt's own reader trusts the lengths and the
nesting that a file claims.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...errors import RecordingError
from ..datatype import Datatype, parse_datatype
from ..plausibility import require_plausible
from ..recording import Capture, Recording
from ..stores import ByteStore, PlainFile, whole_samples
from .hints import Hints

_MAIN_HEADER, _LARGEST_HEADER = 149, 1 << 20  # bytes
_MOST_SEGMENTS = 1_000_000
_DATATYPES = {0: "ci8", 1: "ci16_le", 2: "ci32_le", 5: "cf32_le", 6: "cf64_le"}
# By the byte that leads a serialised value.
_CONSTANTS = {0x00: True, 0x01: False}
_LAYOUTS = {0x03: ">i", 0x04: ">d", 0x0B: ">Q", 0x0D: ">q", 0x0C: ">5xQxd"}


class _Segment(NamedTuple):
    offset: int
    size: int
    datatype: Datatype
    sample_rate: float
    frequency: float | None
    time: tuple[int, float]


def has_header(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        start = file.read(_MAIN_HEADER)
    return (_key("strt") in start and _key("cplx") in start) or Path(f"{path}.hdr").is_file()


def read(path: Path, hints: Hints) -> list[Recording]:
    if path.suffix.lower() == ".hdr" and not (path := path.with_suffix("")).is_file():
        raise RecordingError(f"its data file is missing; put {path.name} beside it")
    header_path = Path(f"{path}.hdr")
    is_detached = header_path.is_file()
    with (header_path if is_detached else path).open("rb") as file:
        segments = list(_segments(file, path.stat().st_size, is_detached))
    if not segments:
        raise RecordingError("its File Meta Sink header is cut off")

    first, starts, offsets, captures, total = segments[0], [0], [0], list[Capture](), 0
    for segment in segments:
        count = whole_samples(path, segment.size, segment.datatype.sample_size)
        if not count:
            continue
        if not total:
            first = segment  # Tags on the first sample leave an empty segment ahead of it.
        if (segment.datatype, segment.sample_rate) != (first.datatype, first.sample_rate):
            raise RecordingError("its sample rate or type changes; record each on its own")
        if captures and _follows(segment, last := captures[-1]):
            captures[-1] = Capture(last.start, last.count + count, last.frequency, last.time)
        else:
            captures.append(Capture(total, count, segment.frequency, segment.time))
        starts.append(total)
        offsets.append(segment.offset)
        total += count
    store = ByteStore(PlainFile(path), first.datatype, tuple(starts), tuple(offsets))
    require_plausible(store, total)
    # The sink's default rate of 1 says nothing.
    return [
        Recording(
            path, store, first.sample_rate if first.sample_rate != 1 else None, tuple(captures)
        )
    ]


def _follows(segment: _Segment, capture: Capture) -> bool:
    seconds, fraction = capture.time or (0, 0)
    elapsed = segment.time[0] - seconds + segment.time[1] - fraction
    return (
        segment.frequency == capture.frequency
        and abs(elapsed * segment.sample_rate - capture.count) < 0.5
    )


def _segments(file: IO[bytes], data_size: int, is_detached: bool) -> Iterator[_Segment]:
    offset = 0
    for _ in range(_MOST_SEGMENTS):
        if len(header := file.read(_MAIN_HEADER)) < _MAIN_HEADER:
            return
        length, size = _entry(header, "strt", int), _entry(header, "bytes", int)
        time, rate = _entry(header, "rx_time", tuple), _entry(header, "rx_rate", float)
        if not (
            _MAIN_HEADER <= length <= _LARGEST_HEADER
            and size >= 0
            and 0 <= time[1] < 1e9
            and time[0] < 1 << 62
        ):
            raise RecordingError("its File Meta Sink header is damaged")
        extras = file.read(length - _MAIN_HEADER)
        frequency = _entry(extras, "rx_freq", int | float) if _key("rx_freq") in extras else None
        offset = offset if is_detached else file.tell()
        left = max(data_size - offset, 0)
        # A sink that was killed has not filled in its last header.
        if size == 0 and not _is_header_next(file):
            size = left
        size = min(size, left)
        yield _Segment(offset, size, _datatype(header), rate, frequency, time)
        offset += size
        if not is_detached:
            file.seek(offset)
    raise RecordingError(f"it is over the limit of {_MOST_SEGMENTS:,} segments")


def _is_header_next(file: IO[bytes]) -> bool:
    place, ahead = file.tell(), file.read(_MAIN_HEADER)
    file.seek(place)
    return _key("strt") in ahead


def _datatype(header: bytes) -> Datatype:
    name = _DATATYPES.get(_entry(header, "type", int))
    if not (name and _entry(header, "cplx", bool)):
        raise RecordingError("it holds real samples; record complex IQ samples")
    return parse_datatype(name)


def _key(name: str) -> bytes:
    return struct.pack(">BH", 0x02, len(name)) + name.encode()


def _entry(header: bytes, name: str, kind: Any) -> Any:
    _, _, rest = header.partition(_key(name))
    value: Any = None
    if rest and rest[0] in _CONSTANTS:
        value = _CONSTANTS[rest[0]]
    elif rest and (layout := _LAYOUTS.get(rest[0])) and len(rest) > struct.calcsize(layout):
        parts = struct.unpack_from(layout, rest, 1)
        value = parts if len(parts) > 1 else parts[0]
    if not isinstance(value, kind):
        raise RecordingError(f"its File Meta Sink header is damaged: it has no {name}")
    return value
