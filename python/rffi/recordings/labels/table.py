# SPDX-License-Identifier: GPL-3.0-or-later
"""A CSV of file, device and run, as spreadsheets and people save it."""

import csv
import io
import logging
import re
from collections.abc import Iterator
from itertools import islice

from ...errors import RecordingError
from ..names import as_label
from .listing import Entry

log = logging.getLogger(__name__)

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
# In the order of preference.
_HEADINGS = {
    "file": ("file", "filename", "path", "filepath", "recording"),
    "device": ("device", "sensor", "transmitter", "label", "tx", "id"),
    "run": ("run", "session", "day"),
    "start": ("samplestart", "startsample", "start"),
    "count": ("samplecount", "count", "length"),
}
_PLAIN = re.compile(r"\+?(\d{1,18})(?:[.,]0{1,2}|[.,]0{4,})?")
_SCIENTIFIC = re.compile(r"(\d)[.,](\d{1,17})[eE]\+?(\d\d?)")
_GROUPED = re.compile(r"\d{1,3}([,.'\u2019\s])\d{3}(?:\1\d{3}){0,4}")


def read(text: str) -> list[Entry]:
    try:
        entries = list(_entries(text))
    except csv.Error as error:
        raise RecordingError(f"it is not a CSV file: {error}") from None
    if not entries:
        raise RecordingError("it has no row with a file and a device")
    # One device, typed as Door here and door there.
    devices, runs = dict[str, str](), dict[str, str]()
    return [
        each._replace(
            device=devices.setdefault(each.device.casefold(), each.device),
            run=runs.setdefault(each.run.casefold(), each.run),
        )
        for each in entries
    ]


def _entries(text: str) -> Iterator[Entry]:
    for delimiter in _DELIMITERS:
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        for header in islice(rows, _TITLE_ROWS):
            if {"file", "device"} <= (columns := _columns(header)).keys():
                for row in rows:
                    if entry := _entry(rows.line_num, row, header, columns):
                        yield entry
                return
    raise RecordingError("it has no row of headings; name its columns file and device")


def _columns(header: list[str]) -> dict[str, int]:
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    columns = {}
    for key, headings in _HEADINGS.items():
        if heading := next((each for each in headings if each in names), None):
            if names.count(heading) > 1:
                raise RecordingError(f"it has two columns named {heading}; remove one")
            columns[key] = names.index(heading)
    return columns


def _entry(line: int, row: list[str], header: list[str], columns: dict[str, int]) -> Entry | None:
    cells = {key: row[place].strip() for key, place in columns.items() if place < len(row)}
    if row == header or not any(cells.values()) or row[0].startswith("#"):
        return None
    if any(cell.strip() for cell in row[len(header) :]):
        raise RecordingError(
            f"line {line} has more cells than the headings; quote any that holds a separator"
        )
    if not cells.get("file"):
        raise RecordingError(f"line {line} names no file")
    if not (device := _name(cells.get("device", ""))):
        log.warning("Line %d of the labels names no device, and is passed over.", line)
        return None
    start, count = (_samples(line, cells.get(key, "")) for key in ("start", "count"))
    return Entry(line, cells["file"], device, _name(cells.get("run", "")), start, count)


def _name(cell: str) -> str:
    """Text pasted from a web page has spaces that only look like the typed ones."""
    return as_label(" ".join(cell.split()))


def _samples(line: int, text: str) -> int | None:
    if not text:
        return None
    if match := _PLAIN.fullmatch(text):
        return int(match[1])
    if (match := _SCIENTIFIC.fullmatch(text)) and len(match[2]) == int(match[3]):
        return int(match[1] + match[2])  # No digit was rounded away.
    if _GROUPED.fullmatch(text) and not re.fullmatch(r"\d+[.,]000", text):
        return int(re.sub(r"\D", "", text))
    raise RecordingError(
        f"line {line}: '{text[:40]}' is not clearly a number of samples; write plain digits"
    )
