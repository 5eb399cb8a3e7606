# SPDX-License-Identifier: GPL-3.0-or-later
"""Arrays of bursts, whichever kind of file holds them."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol, get_args

import numpy as np

from ...errors import RecordingError, parsing
from ..datatype import Datatype
from ..names import as_label, frequency_and_rate, in_order
from ..plausibility import require_quadrature
from ..recording import Capture, Recording
from ..stores import CHUNK_SAMPLES, Reader
from .hints import Axis, Hints

MOST_BURSTS = 2_000_000
_SHORTEST_BURST = 16
_LABEL_NAMES = ("label", "labels", "device", "devices", "y")
_RATE_NAMES = ("sample_rate", "samp_rate", "fs")
_FREQUENCY_NAMES = ("frequency", "center_frequency", "center_freq", "fc")

Slicer = Callable[[tuple[slice, ...]], np.ndarray]


class ArraySource(Protocol):
    @property
    def path(self) -> Path: ...

    def open(self) -> AbstractContextManager[Slicer]: ...


class Array(NamedTuple):
    source: ArraySource
    shape: tuple[int, ...]
    dtype: np.dtype


@dataclass(frozen=True, slots=True)
class MappedArray:
    """An array that lies in its file as it would in memory."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype
    is_fortran: bool

    def as_array(self) -> Array:
        if min(self.shape, default=0) < 0 or self.dtype.hasobject:
            raise RecordingError("it is not an array of numbers")
        if self.offset + math.prod(self.shape) * self.dtype.itemsize > self.path.stat().st_size:
            raise RecordingError(f"it is too short for its shape of {self.shape}; copy it again")
        return Array(self, self.shape, self.dtype)

    @contextmanager
    def open(self) -> Iterator[Slicer]:
        # Mapped anew each time, or all the pages that were read would count as memory in use.
        order: Any = "F" if self.is_fortran else "C"
        yield lambda part: np.array(
            np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)[part]
        )


class _Axes(NamedTuple):
    bursts: int | None
    time: int
    parts: int | None  # I and Q, in an array of real numbers


@dataclass(frozen=True, slots=True)
class _ArrayStore:
    """Burst n starts at sample n times the length of a burst."""

    array: Array
    axes: _Axes

    @property
    def path(self) -> Path:
        return self.array.source.path

    @property
    def format(self) -> str:
        return f"array of bursts of {self.length}" if self.axes.bursts is not None else "array"

    @property
    def length(self) -> int:
        return self.array.shape[self.axes.time]

    @contextmanager
    def open(self) -> Iterator[Reader]:
        held_from, held = 0, np.empty(0, np.complex64)

        def reader(start: int, count: int) -> np.ndarray:
            nonlocal held_from, held
            if not held_from <= start < held_from + len(held):
                with parsing("an array"):
                    held_from, held = start, self._block(slicer, start)
            return held[start - held_from :][:count]

        with self.array.source.open() as slicer:
            yield reader

    def _block(self, slicer: Slicer, start: int) -> np.ndarray:
        """From `start` on: the rest of a long burst, or many short ones."""
        burst, first = divmod(start, self.length)
        bursts = 1 if first else max(CHUNK_SAMPLES // self.length, 1)
        part = [slice(None)] * len(self.array.shape)
        part[self.axes.time] = slice(first, first + CHUNK_SAMPLES)
        if self.axes.bursts is not None:
            part[self.axes.bursts] = slice(burst, burst + bursts)
        used = [axis for axis in self.axes if axis is not None]
        values = np.moveaxis(slicer(tuple(part)), used, range(len(used)))
        if values.dtype.names:
            values = np.stack(
                [values[name] for name in sorted(values.dtype.names, key=_is_q(values.dtype))], -1
            )
        elif values.dtype.kind == "c":
            values = np.stack([values.real, values.imag], -1)
        return Datatype("", values.dtype).decode(values.flatten())


def _is_q(dtype: np.dtype) -> Callable[[str], bool]:
    """Of a pair of fields: real and imag, r and i, or i and q."""
    has_q = "q" in map(str.lower, dtype.names or ())
    return lambda name: name.lower().startswith("q" if has_q else "i")


def _axes_of(array: Array, bursts_in: Axis) -> _Axes | None:
    """None if it cannot hold IQ samples."""
    shape, dtype, parts = array.shape, array.dtype, None
    long = [axis for axis, size in enumerate(shape) if size != 1]
    if dtype.names:
        if len(dtype.names) != 2 or any(dtype[name].kind not in "fi" for name in dtype.names):
            return None
    elif dtype.kind in "fiu" and (pairs := [axis for axis in long if shape[axis] == 2]):
        long.remove(parts := pairs[-1])
    elif dtype.kind != "c":
        return None
    if len(long) == 2 and bursts_in == "columns":
        long.reverse()
    if len(long) not in (1, 2) or shape[long[-1]] < _SHORTEST_BURST:
        return None
    return _Axes(long[0] if len(long) == 2 else None, long[-1], parts)


def as_recording(array: Array, hints: Hints) -> Recording:
    if not (axes := _axes_of(array, hints.bursts_in)):
        raise RecordingError(
            f"its array of {array.dtype} and shape {array.shape} is not IQ samples; it must be "
            "complex, or have an axis of two for I and Q, with a burst to a row (see --bursts-in)"
        )
    store = _ArrayStore(array, axes)
    bursts = 1 if axes.bursts is None else array.shape[axes.bursts]
    if bursts > MOST_BURSTS:
        raise RecordingError(f"it is over the limit of {MOST_BURSTS:,} bursts; split it")
    if bursts:
        with store.open() as reader:
            require_quadrature(reader(0, CHUNK_SAMPLES).view(np.float32))
    frequency, sample_rate = frequency_and_rate(store.path.name)
    captures = tuple(Capture(n * store.length, store.length, frequency) for n in range(bursts))
    return Recording(store.path, store, sample_rate, captures)


def from_named(
    arrays: Mapping[str, Array], facts: Mapping[str, Any], hints: Hints
) -> list[Recording]:
    """The one array of samples among several, with the labels and tuning that lie beside it."""
    names = [
        name
        for name, array in arrays.items()
        if any(_axes_of(array, way) for way in get_args(Axis))
    ]
    if hints.array is not None:
        names = [name for name in arrays if name == hints.array.strip("/")]
    if len(names) != 1:
        listed = ", ".join(f"{name} {arrays[name].shape}" for name in (names or [*arrays])[:10])
        if names:
            raise RecordingError(f"it has several arrays of samples; give --array: {listed}")
        wanted = hints.array or "that is complex, or has an axis of two for I and Q"
        raise RecordingError(f"it has no array {wanted}; it has: {listed or 'nothing'}")
    recording = as_recording(arrays[names[0]], hints)
    group = names[0].rpartition("/")[0]
    beside = {
        name.rpartition("/")[2].lower(): a
        for name, a in arrays.items()
        if name.rpartition("/")[0] == group
    }

    def number(keys: tuple[str, ...]) -> float | None:
        for key in keys:
            value = np.asarray(_whole(beside[key], 1) if key in beside else facts.get(key))
            if value.size == 1 and value.dtype.kind in "fiu":
                return float(value.item())
        return None

    frequency = number(_FREQUENCY_NAMES)
    captures = [replace(each, frequency=frequency or each.frequency) for each in recording.captures]
    recording = replace(
        recording, sample_rate=number(_RATE_NAMES) or recording.sample_rate
    ).with_captures(captures)
    if label_name := next((name for name in _LABEL_NAMES if name in beside), None):
        if (labels := _whole(beside[label_name], len(captures))) is None:
            raise RecordingError(
                f"its '{label_name}' has the shape {beside[label_name].shape}, not one label for "
                f"each of {len(captures)} bursts; if they are its columns, give --bursts-in columns"
            )
        return _by_label(recording, labels)
    return [recording]


def _whole(array: Array, size: int) -> np.ndarray | None:
    if math.prod(array.shape) != size or size * array.dtype.itemsize > 1 << 28:
        return None
    with parsing("an array"), array.source.open() as slicer:
        return np.ravel(slicer((slice(None),) * len(array.shape)))


def _by_label(recording: Recording, labels: np.ndarray) -> list[Recording]:
    groups: dict[str, list[Capture]] = {}
    for capture, label in zip(recording.captures, labels.tolist(), strict=True):
        groups.setdefault(label_text(label), []).append(capture)
    return [
        replace(recording, device=name).with_captures(groups[name])
        for name in sorted(groups, key=in_order)
    ]


def label_text(label: object) -> str:
    if isinstance(label, np.ndarray) and label.size == 1:  # one of MATLAB's cells
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    if not isinstance(label, str | int | float) or not (
        text := as_label(f"{label:.15g}" if isinstance(label, float) else str(label))
    ):
        raise RecordingError("one of its labels is neither a number nor a name")
    return text
