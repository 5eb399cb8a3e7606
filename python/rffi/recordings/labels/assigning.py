# SPDX-License-Identifier: GPL-3.0-or-later
"""Giving each recording its device and its run."""

import logging
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import RecordingError
from ..marks import Mark, Marks
from ..names import in_order
from ..recording import Capture, Recording
from .folders import DEVICE_FIRST, RUN_FIRST, device_and_run, folders_of
from .listing import Entry

log = logging.getLogger(__name__)

ANNOTATIONS, NO_LABELS = "annotations", "none"
SCHEMES = (RUN_FIRST, DEVICE_FIRST, ANNOTATIONS, NO_LABELS)
# Marks that cover more than this leave no quiet in which a detector could part their bursts.
_BACK_TO_BACK = 0.9


def by_scheme(recordings: Sequence[Recording], scheme: str | None) -> list[Recording]:
    """Without one, annotations count where a folder holds more than one of their labels."""
    if scheme is None and _has_mixed_folder(recordings):
        scheme = ANNOTATIONS
        log.info("The devices are the SigMF annotations' labels; for folders' names, see --labels.")
    result: list[Recording] = []
    for each in recordings:
        if scheme == NO_LABELS:
            run = each.run or device_and_run(each.path, None)[1]
            result.append(replace(each, device="", run=run, marks=None))
        elif each.device and scheme in (None, ANNOTATIONS):  # The file itself says.
            result.append(replace(each, run=each.run or folders_of(each.path)[1]))
        elif scheme == ANNOTATIONS:
            result += _by_marks(replace(each, run=folders_of(each.path)[1]))
        else:
            # A file that names its folder as its device settles the layout.
            confirms = each.marks and folders_of(each.path)[1] in each.marks.by_device
            device, run = device_and_run(each.path, scheme or (RUN_FIRST if confirms else None))
            result.append(replace(each, device=device, run=run, marks=None))
    return result


def _has_mixed_folder(recordings: Iterable[Recording]) -> bool:
    labels: dict[Path, set[str]] = defaultdict(set)
    for recording in recordings:
        if recording.marks:
            labels[recording.path.parent].update(recording.marks.by_device)
    return any(len(names) > 1 for names in labels.values())


def by_entries(
    recording: Recording, entries: Sequence[Entry], usual_run: str
) -> Iterator[Recording]:
    """A label file's word on one recording."""
    runs = {entry.run or usual_run for entry in entries}
    whole = [entry for entry in entries if entry.start is None and entry.seconds is None]
    if len(runs) > 1 or (whole and len({entry.device for entry in entries}) > 1):
        raise RecordingError(
            f"the labels give it several {'runs' if len(runs) > 1 else 'devices'}, from line "
            f"{entries[0].line} on; a file is of one run, and needs a sample_start for each burst "
            "if it has several devices"
        )
    recording = replace(recording, device="", run=runs.pop() if runs else usual_run, marks=None)
    if whole or not entries:
        yield replace(recording, device=whole[0].device if whole else "")
        return
    if recording.sample_rate is None and any(entry.seconds for entry in entries):
        raise RecordingError("it states no sample rate; give --sample-rate")
    marks = [
        Mark(
            round(each.seconds * (recording.sample_rate or 0)) if each.seconds else each.start or 0,
            each.length,
            each.device,
        )
        for each in entries
    ]
    yield from _by_marks(replace(recording, marks=Marks.of(marks)))


def _by_marks(recording: Recording) -> Iterator[Recording]:
    if not recording.marks:
        yield recording
        return
    covered = sum(mark.length or 0 for mark in recording.marks.in_order)
    is_ready_cut = (
        covered > _BACK_TO_BACK * recording.sample_count and recording.marks.are_in_one_band
    )
    ends = [capture.end for capture in recording.captures]
    for device in sorted(recording.marks.by_device, key=in_order):
        if is_ready_cut:
            own = _cut_to(recording.marks.by_device[device], recording.captures, ends)
            yield replace(recording, device=device, marks=None).with_captures(own)
        else:
            yield replace(recording, device=device)


def _cut_to(marks: list[Mark], captures: Sequence[Capture], ends: list[int]) -> Iterator[Capture]:
    done = 0
    for mark in marks:
        start = max(mark.start, done)  # so that no sample counts twice
        for place in range(bisect_right(ends, start), len(captures)):
            if captures[place].start >= mark.end:
                break
            yield captures[place].within(start, mark.end)
        done = max(done, mark.end)
