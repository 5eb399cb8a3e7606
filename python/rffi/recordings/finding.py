# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way in: from paths to labelled recordings."""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ..errors import RecordingError, SettingError, blaming
from ..tuning import require_positive
from .filters import chosen
from .formats import Hints, open_file
from .formats.hints import Axis
from .formats.sigmf import META
from .labels import rtl_433, table
from .labels.assigning import SCHEMES, by_entries, by_scheme
from .labels.folders import folders_of
from .labels.listing import Entry, match_files
from .recording import Recording
from .search import Paths, existing, list_files
from .text_files import read_text

_TABLES, _PACKET_LOGS = (".csv", ".tsv"), (".json", ".jsonl")


def find_recordings(
    paths: Paths,
    *,
    sample_rate: float | None = None,
    frequency: float | None = None,
    raw_format: str | None = None,
    channel: int | None = None,
    array: str | None = None,
    bursts_in: Axis = "rows",
    labels: str | os.PathLike | None = None,
    devices: Iterable[str] = (),
    runs: Iterable[str] = (),
    distances: Iterable[int | str] = (),
    on_refusal: Callable[[RecordingError], None] | None = None,
) -> list[Recording]:
    """Open each path: a recording, a folder that is searched to any depth, or a label file.

    The keywords up to `bursts_in` supply what a file does not say, and must agree with what it
    does say. `labels` is run/device, device/run, annotations, none, or a label file. The next three
    are filters. With `on_refusal`, a file that cannot be read is handed to it and passed over.
    """
    require_positive(sample_rate, frequency)
    hints = Hints(raw_format, channel, array, bursts_in)

    def opened(files: Iterable[Path]) -> dict[Path, list[Recording]]:
        found: dict[Path, list[Recording]] = {}
        described: set[Path] = set()
        files = list(files)
        # SigMF first, since its metadata may describe a file with any name.
        for file in sorted(files, key=lambda each: each.suffix.lower() != META):
            try:
                with blaming(file):
                    if file not in described:
                        found[file] = [
                            _completed(each, sample_rate, frequency)
                            for each in open_file(file, hints)
                        ]
                        described.update(each.data_path for each in found[file])
            except RecordingError as error:
                if not on_refusal:
                    raise
                on_refusal(error)
        return {file: found[file] for file in files if file in found}

    given = list(existing(paths))
    label_files = [path for path in given if _is_label_file(path)]
    sources = [path for path in given if path not in label_files]
    if labels is not None and labels not in SCHEMES:
        if not _is_label_file(Path(labels).expanduser()):
            raise SettingError(
                f"--labels is '{labels}', but must be {', '.join(SCHEMES)}, "
                "or a CSV or JSON file that exists"
            )
        label_files.append(Path(labels).expanduser())

    if label_files:
        texts = {}
        for path in label_files:
            with blaming(path):
                texts[path] = read_text(path)
        files = list_files(sources or dict.fromkeys(each.parent for each in label_files))
        entries = _entries_by_file(texts, files)
        usual_run, recordings = folders_of(label_files[0])[1], []
        # A label file that is given alone stands for the files that it lists.
        for file, found in opened(each for each in files if sources or each in entries).items():
            with blaming(file):
                recordings += [
                    part for each in found for part in by_entries(each, entries[file], usual_run)
                ]
    else:
        unlabelled = [each for found in opened(list_files(sources)).values() for each in found]
        recordings = by_scheme(unlabelled, None if labels is None else str(labels))
    return chosen(recordings, devices, runs, distances)


def _is_label_file(path: Path) -> bool:
    return path.suffix.lower() in _TABLES + _PACKET_LOGS and path.is_file()


def _entries_by_file(texts: dict[Path, str], files: list[Path]) -> dict[Path, list[Entry]]:
    entries: dict[Path, list[Entry]] = defaultdict(list)
    for path, text in texts.items():
        with blaming(path):
            if path.suffix.lower() in _TABLES:
                listed = table.read(text)
            else:
                namesakes = [each for each in files if each.stem == path.stem] or files
                listed = rtl_433.read(
                    text, str(namesakes[0].absolute()) if len(namesakes) == 1 else ""
                )
            for file, own in match_files(listed, path.parent, files).items():
                entries[file] += own
    return entries


def _completed(found: Recording, sample_rate: float | None, frequency: float | None) -> Recording:
    if found.sample_rate is not None and not 1 <= found.sample_rate <= 1e10:
        raise RecordingError(f"its sample rate of {found.sample_rate:g} is not from 1 to 1e10")
    tunings = {
        each: _agreed("frequency", each, frequency)
        for each in {c.frequency for c in found.captures}
    }
    if odd := [each for each in tunings if each and not abs(each) < 1e13]:
        raise RecordingError(f"its frequency of {odd[0]:g} Hz cannot be right")
    captures = (
        each if each.frequency else replace(each, frequency=tunings[each.frequency])
        for each in found.captures
    )
    rate = _agreed("sample-rate", found.sample_rate, sample_rate)
    return replace(found, sample_rate=rate).with_captures(captures)


def _agreed(option: str, stated: float | None, given: float | None) -> float | None:
    if stated and given and not math.isclose(stated, given):
        raise RecordingError(f"it states {stated:.12g}, but --{option} says {given:.12g}; drop it")
    return stated or given
