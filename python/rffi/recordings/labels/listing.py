# SPDX-License-Identifier: GPL-3.0-or-later
"""What a label file says, and which of the files that were found it means."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...errors import RecordingError
from ..formats.sigmf import DATA, META

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    line: int
    file: str
    device: str
    run: str = ""
    start: int | None = None  # in samples; with neither this nor `seconds`, the whole file
    length: int | None = None
    seconds: float | None = None


def _parts(name: str) -> tuple[str, ...]:
    """Compared as Windows and macOS compare them."""
    text = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    text = text.removesuffix(META).removesuffix(DATA)
    return tuple(part for part in text.split("/") if part not in ("", ".", ".."))


def match_files(
    entries: Iterable[Entry], folder: Path, files: Iterable[Path]
) -> dict[Path, list[Entry]]:
    """A name is a path from `folder`, or else the end of one, perhaps from another machine."""
    by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for file in files:
        parts = _parts(str(file.absolute()))
        for first in range(len(parts)):
            by_ending[parts[first:]].append(file)

    def find(entry: Entry) -> Path | None:
        parts = _parts(entry.file)
        if len(exact := by_ending.get(base + parts, [])) == 1:
            return exact[0]
        # A relative path must match in full, or run1/a.cf32 could label run2/a.cf32.
        is_absolute = entry.file.startswith(("/", "\\")) or entry.file[1:2] == ":"
        for first in range(len(parts) if is_absolute else 1):
            if len(found := by_ending.get(parts[first:], [])) > 1:
                raise RecordingError(
                    f"line {entry.line}: '{entry.file}' could be {found[0]} or {found[1]}; "
                    "give its folder too"
                )
            if found:
                return found[0]
        return None

    base, places = _parts(str(folder.absolute())), dict[str, Path | None]()
    matched = defaultdict(list)
    for entry in entries:
        if entry.file not in places:
            places[entry.file] = find(entry)
        if place := places[entry.file]:
            matched[place].append(entry)
    if absent := [name for name, file in places.items() if not file]:
        if not matched:
            raise RecordingError(
                f"none of its files, such as '{absent[0]}', is among the recordings"
            )
        log.warning(
            "Files that the labels name, but that were not found: %d, such as %s",
            len(absent),
            absent[0],
        )
    return matched
