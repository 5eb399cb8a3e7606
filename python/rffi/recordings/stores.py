# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a recording's samples are kept."""

import logging
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from ..errors import RecordingError, parsing
from .datatype import Datatype

log = logging.getLogger(__name__)

CHUNK_SAMPLES = 1 << 18

# From a first sample and a count to that many samples as complex64, or fewer.
Reader = Callable[[int, int], np.ndarray]


class Store(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def format(self) -> str: ...

    def open(self) -> AbstractContextManager[Reader]: ...


class Container(Protocol):
    """A file, or a part of an archive."""

    @property
    def path(self) -> Path: ...

    def open(self) -> AbstractContextManager[IO[bytes]]: ...


@dataclass(frozen=True, slots=True)
class PlainFile:
    path: Path

    def open(self) -> IO[bytes]:
        return self.path.open("rb", buffering=0)


@dataclass(frozen=True, slots=True)
class ByteStore:
    """Interleaved I and Q. Each extent is a run of samples with no header in it."""

    container: Container
    datatype: Datatype
    extent_starts: tuple[int, ...] = (0,)  # in samples
    extent_offsets: tuple[int, ...] = (0,)  # in bytes
    channels: int = 1
    channel: int = 0

    @property
    def path(self) -> Path:
        return self.container.path

    @property
    def format(self) -> str:
        return self.datatype.name

    @contextmanager
    def open(self) -> Iterator[Reader]:
        with self.container.open() as file:
            yield lambda start, count: self.datatype.decode(self.components(file, start, count))

    def components(self, file: IO[bytes], start: int, count: int) -> np.ndarray:
        """As they are stored."""
        extent, frame = (
            bisect_right(self.extent_starts, start) - 1,
            self.channels * self.datatype.sample_size,
        )
        count = min(count, max(CHUNK_SAMPLES // self.channels, 1))
        if extent + 1 < len(self.extent_starts):
            count = min(count, self.extent_starts[extent + 1] - start)
        frames = np.empty((count, self.channels, 2), self.datatype.component)
        with parsing("what its name says"):
            file.seek(self.extent_offsets[extent] + (start - self.extent_starts[extent]) * frame)
            got = file.readinto(frames.view(np.uint8).ravel().data)  # type: ignore[attr-defined]
        return frames[: got // frame, self.channel].ravel()


def whole_samples(name: object, size: int, sample_size: int) -> int:
    count, spare = divmod(max(size, 0), sample_size)
    if spare:
        log.warning("%s ends in the middle of a sample, and is read up to there", name)
    return count


def chosen_channel(name: object, channels: int, asked: int | None) -> int:
    if asked is not None and not 0 <= asked < channels:
        raise RecordingError(f"--channel is {asked}, but its channels are 0 to {channels - 1}")
    if asked is None and channels > 1:
        log.info(
            "%s has %d channels. The first is read; --channel chooses another.", name, channels
        )
    return asked or 0
