# SPDX-License-Identifier: GPL-3.0-or-later
"""Some samples, and what is known about them."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ..errors import RecordingError, blaming
from ..receiver import Receiver, Run
from .marks import Marks
from .stores import CHUNK_SAMPLES, Reader, Store

_DIGEST_SAMPLES = 1024
_Hertz = Annotated[float, Meta(gt=0, lt=1e15)]


class BandTuning(Struct, frozen=True):
    """A receiver's rate and centre frequency."""

    sample_rate: _Hertz
    frequency: _Hertz | None = None


class Reception(Struct, frozen=True):
    """What a burst had been through when it was cut out, and its samples no longer show."""

    clipping: Annotated[float, Meta(ge=0, le=1)]  # the share of its values
    passband: Annotated[float, Meta(gt=0, le=1)]  # over the sample rate
    snr_db: Annotated[float, Meta(ge=-300, le=300)] | None


@dataclass(frozen=True, slots=True)
class Capture:
    """An unbroken stretch of a recording."""

    start: int
    count: int
    frequency: float | None = None
    time: tuple[int, float] | None = None
    reception: Reception | None = None

    @property
    def end(self) -> int:
        return self.start + self.count

    def within(self, start: int, end: int) -> "Capture":
        """The part that lies there, which may be empty."""
        first = min(max(start, self.start), self.end)
        count = max(min(end, self.end) - first, 0)
        return replace(
            self, start=first, count=count, time=self.time if first == self.start else None
        )


@dataclass(frozen=True, slots=True)
class Recording:
    """A file, or one device's part of a file. `device` is empty if nothing labels it."""

    path: Path
    store: Store
    sample_rate: float | None
    captures: tuple[Capture, ...]
    receiver: Receiver | None = None
    device: str = ""
    run: str = ""
    # If set, only the bursts that these give to `device` are its own.
    marks: Marks | None = None
    # If set, its captures are single bursts, which were cut out of this band.
    cut_from: BandTuning | None = None

    @property
    def data_path(self) -> Path:
        return self.store.path

    @property
    def heard_in(self) -> Run:
        return Run.of(self.run, self.receiver)

    @property
    def sample_count(self) -> int:
        return sum(capture.count for capture in self.captures)

    @property
    def marked(self) -> int:
        """How many marks give its device a burst within its captures."""
        if not (self.marks and self.captures):
            return 0
        first, end = self.captures[0].start, self.captures[-1].end
        return sum(first <= mark.start < end for mark in self.marks.by_device[self.device])

    def capture_at(self, sample: int) -> Capture:
        return self.captures[bisect_right(self.captures, sample, key=lambda each: each.start) - 1]

    def stated_rate(self) -> float:
        if self.sample_rate is None:
            raise RecordingError(f"{self.path}: it states no sample rate; give --sample-rate")
        return self.sample_rate

    def shares_samples_with(self, other: "Recording") -> bool:
        """Whether they are two devices' views of one marked file, which is read only once."""
        return bool(self.marks) and self.marks is other.marks and self.captures == other.captures

    def split(self, place: int) -> tuple["Recording", "Recording"]:
        """The first `place` samples, and the rest."""
        before, after = [], []
        for capture in self.captures:
            before.append(capture.within(capture.start, capture.start + place))
            after.append(capture.within(capture.start + place, capture.end))
            place -= capture.count
        return self.with_captures(before), self.with_captures(after)

    def with_captures(self, captures: Iterable[Capture]) -> "Recording":
        return replace(self, captures=tuple(capture for capture in captures if capture.count))

    def digest(self) -> str:
        """Tells this recording's samples from any other's, whatever its name or wrapping.

        It covers the first samples that vary, so a copy that was cut short has it too.
        """
        for _, chunks in self.read():
            for chunk in chunks:
                if first := np.argmax(chunk.view(np.uint64) != chunk[:1].view(np.uint64)):
                    return hashlib.sha256(chunk[first:][:_DIGEST_SAMPLES].data).hexdigest()[:16]
        return ""

    def read(self) -> Iterator[tuple[Capture, Iterator[np.ndarray]]]:
        """Each capture, with its samples as complex64, a bounded number at a time."""
        with self.store.open() as reader:
            for capture in self.captures:
                yield capture, self._chunks(reader, capture)

    def _chunks(self, reader: Reader, capture: Capture) -> Iterator[np.ndarray]:
        place = capture.start
        while place < capture.end:
            with blaming(self.path):
                if not len(chunk := reader(place, min(CHUNK_SAMPLES, capture.end - place))):
                    raise RecordingError("it shrank while it was being read")
            place += len(chunk)
            yield chunk
