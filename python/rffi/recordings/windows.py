# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower's front end, called on recordings without a flowgraph."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .. import rffi_python
from ..windowing import Windowing
from .recording import Recording
from .stores import CHUNK_SAMPLES

Batch = tuple[np.ndarray, np.ndarray]


def read_batches(
    recordings: Sequence[Recording], windowing: Windowing, target: rffi_python.Channel | None = None
) -> Iterator[Batch]:
    """Yield the windows of some whole bursts, complex64 (n, window_length), and n records.

    A record's `recording` is an index into `recordings`. Of a marked file, only the bursts of
    the recordings' devices are given.
    """
    if not recordings:
        return
    front_end = rffi_python.FrontEnd(windowing.at_rate(recordings[0].stated_rate(), target=target))
    owners: dict[int, dict[str | None, int]] = {}  # by the index that a marked file is read under
    waiting = 0

    def ready() -> Iterator[Batch]:
        windows, records = front_end.pull()
        if owners:
            windows, records = _of_owners(windows, records, recordings, owners)
        if len(windows):
            yield windows, records

    for first, *others in same_samples(recordings):
        recording = recordings[first]
        if recording.marks:
            owners[first] = {recordings[index].device: index for index in (first, *others)}
        for capture, chunks in recording.read():
            front_end.begin(
                capture.start, recording.stated_rate(), capture.frequency or math.nan, first
            )
            for chunk in chunks:
                front_end.push(chunk)
                # Small files share a batch, whose fixed cost would outweigh theirs.
                if (waiting := waiting + len(chunk)) >= CHUNK_SAMPLES:
                    waiting = 0
                    yield from ready()
            front_end.end(whole_file=True)
    yield from ready()


def read_windows(recordings: Sequence[Recording], windowing: Windowing) -> Iterator[Batch]:
    """As read_batches(), one burst at a time."""
    for windows, records in read_batches(recordings, windowing):
        start = 0
        for end in (np.flatnonzero(records["windows_left"] == 0) + 1).tolist():
            yield windows[start:end], records[start:end]
            start = end


def same_samples(recordings: Sequence[Recording]) -> Iterator[list[int]]:
    """The indices, with those together that are views of one marked file."""
    group: list[int] = []
    for index, recording in enumerate(recordings):
        if group and not recording.shares_samples_with(recordings[group[0]]):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def _of_owners(
    windows: np.ndarray,
    records: np.ndarray,
    recordings: Sequence[Recording],
    owners: dict[int, dict[str | None, int]],
) -> Batch:
    ends = np.flatnonzero(records["windows_left"] == 0)
    indices = []
    for index, start, count in records[ends][
        ["recording", "sample_start", "sample_count"]
    ].tolist():
        marks = recordings[index].marks
        indices.append(owners[index].get(marks.sender(start, count), -1) if marks else index)
    records["recording"] = np.repeat(indices, np.diff(ends, prepend=-1))
    is_owned = records["recording"] >= 0
    return windows[is_owned], records[is_owned]
