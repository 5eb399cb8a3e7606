# SPDX-License-Identifier: GPL-3.0-or-later
"""A file of samples, and what is known about it."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import RecordingError
from ..receiver import Receiver
from .datatype import Datatype
from .names import device_and_run

log = logging.getLogger(__name__)

_CHUNK_SAMPLES = 1 << 18
_DIGEST_SAMPLES = 1024


@dataclass(frozen=True)
class Capture:
    """An unbroken stretch of a recording."""

    start: int
    count: int
    frequency: float | None = None
    time: tuple[int, float] | None = None


@dataclass(frozen=True)
class Recording:
    path: Path
    data_path: Path
    datatype: Datatype
    sample_rate: float | None
    captures: tuple[Capture, ...]
    receiver: Receiver | None = None

    @property
    def device(self) -> str:
        return device_and_run(self.path)[0]

    @property
    def run(self) -> str:
        return device_and_run(self.path)[1]

    @property
    def sample_count(self) -> int:
        return sum(capture.count for capture in self.captures)

    def stated_rate(self) -> float:
        if self.sample_rate is None:
            raise RecordingError(f"{self.path}: it states no sample rate; give --sample-rate")
        return self.sample_rate

    def split(self, place: int) -> tuple["Recording", "Recording"]:
        """The first `place` samples, and the rest."""
        before, after = [], []
        for capture in self.captures:
            count = min(max(place, 0), capture.count)
            if count:
                before.append(replace(capture, count=count))
            if rest := capture.count - count:
                time = None if count else capture.time
                after.append(Capture(capture.start + count, rest, capture.frequency, time))
            place -= capture.count
        return replace(self, captures=tuple(before)), replace(self, captures=tuple(after))

    def digest(self) -> str:
        """Tells this recording's samples from any other's, whatever its name or wrapping.

        It covers the first samples that vary, so a copy that was cut short has it too.
        """
        for capture in self.captures:
            for chunk in self.chunks(capture):
                if first := np.argmax(chunk.view(np.uint64) != chunk[:1].view(np.uint64)):
                    return hashlib.sha256(chunk[first:][:_DIGEST_SAMPLES].data).hexdigest()[:16]
        return ""

    def chunks(self, capture: Capture) -> Iterator[np.ndarray]:
        """The capture's samples as complex64, a bounded number at a time."""
        with self.data_path.open("rb") as file:
            file.seek(capture.start * self.datatype.sample_size)
            for done in range(0, capture.count, _CHUNK_SAMPLES):
                count = min(_CHUNK_SAMPLES, capture.count - done)
                components = np.empty(2 * count, self.datatype.component)
                if file.readinto(components.data) < components.nbytes:
                    raise RecordingError(f"{self.data_path}: it shrank while it was being read")
                yield self.datatype.decode(components)


def count_samples(data_path: Path, datatype: Datatype) -> int:
    count, spare = divmod(data_path.stat().st_size, datatype.sample_size)
    if spare:
        log.warning("%s ends in the middle of a sample, and is read up to there", data_path)
    return count
