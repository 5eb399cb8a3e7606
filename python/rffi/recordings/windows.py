# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower's front end, called on recordings without a flowgraph."""

import math
from collections.abc import Iterator, Sequence

from .. import rffi_python
from ..bursts import Bursts
from ..windowing import Windowing
from .recording import Recording
from .stores import CHUNK_SAMPLES


def read_bursts(
    recordings: Sequence[Recording], windowing: Windowing, target: rffi_python.Channel | None = None
) -> Iterator[Bursts]:
    """Yield the recordings' bursts, a batch at a time.

    A record's `recording` is an index into `recordings`. Of a marked file, only the bursts of
    the recordings' devices are given.
    """
    if not recordings:
        return
    front_end = rffi_python.FrontEnd(windowing.at_rate(recordings[0].stated_rate(), target=target))
    owners: dict[int, dict[str | None, int]] = {}  # by the index that a marked file is read under
    waiting = 0

    def ready() -> Iterator[Bursts]:
        bursts = Bursts.ending_in(*front_end.pull())
        if owners:
            bursts = _of_owners(bursts, recordings, owners)
        if len(bursts):
            yield bursts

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
    bursts: Bursts, recordings: Sequence[Recording], owners: dict[int, dict[str | None, int]]
) -> Bursts:
    indices = []
    for index, start, count, tuned_to, shift in bursts.records[
        ["recording", "sample_start", "sample_count", "frequency", "burst_shift"]
    ].tolist():
        marks = recordings[index].marks
        sender = marks.sender(start, count, tuned_to + shift) if marks else None
        indices.append(owners[index].get(sender, -1) if marks else index)
    bursts.records["recording"] = indices
    return bursts[bursts.records["recording"] >= 0]
