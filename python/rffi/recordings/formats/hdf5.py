# SPDX-License-Identifier: GPL-3.0-or-later
"""HDF5 files, and MATLAB's from version 7.3 on."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...errors import RecordingError, parsing
from ..recording import Recording
from .arrays import Array, Slicer, from_named
from .hints import Hints

_KIND = "an HDF5 file"
_MOST_OBJECTS = 10_000
_LARGEST_CHUNK = 256 << 20
# gzip's best. Past it, most of a data set was never written.
_MOST_COMPRESSION = 1100


@dataclass(frozen=True, slots=True)
class _Dataset:
    path: Path
    name: str
    is_transposed: bool  # MATLAB stores columns first.

    @contextmanager
    def open(self) -> Iterator[Slicer]:
        with parsing(_KIND):
            file = h5py.File(self.path, "r", rdcc_nbytes=_LARGEST_CHUNK // 4)
        with file:
            dataset = file[self.name]
            _require_safe(dataset)
            yield (
                lambda part: (
                    dataset[part[::-1]].T if self.is_transposed else np.asarray(dataset[part])
                )
            )


def read(path: Path, hints: Hints) -> list[Recording]:
    arrays: dict[str, Array] = {}
    facts: dict[str, Any] = {}
    seen = 0

    # visititems() follows no link, so it never leaves the file.
    def visit(name: str, item: h5py.HLObject) -> None:
        nonlocal seen
        if (seen := seen + 1) > _MOST_OBJECTS:
            raise RecordingError(f"it is over the limit of {_MOST_OBJECTS:,} objects; split it")
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            is_transposed = "MATLAB_class" in item.attrs
            shape = item.shape[::-1] if is_transposed else item.shape
            arrays[name] = Array(_Dataset(path, name, is_transposed), shape, item.dtype)
        if hints.array is None or f"{hints.array.strip('/')}/".startswith(f"{name}/") or not name:
            facts.update(
                (key.lower(), item.attrs[key])
                for key in item.attrs
                if key.isascii() and key[:6] != "MATLAB"
            )

    with parsing(_KIND), h5py.File(path, "r") as file:
        visit("", file)
        file.visititems(visit)
    return from_named(arrays, facts, hints)


def _require_safe(dataset: h5py.Dataset) -> None:
    if dataset.external or dataset.is_virtual:
        raise RecordingError(
            f"the data of {dataset.name} lies in other files; copy it into this one"
        )
    if math.prod(dataset.chunks or ()) * dataset.dtype.itemsize > _LARGEST_CHUNK:
        raise RecordingError(
            f"the chunks of {dataset.name} are over the limit of {_LARGEST_CHUNK >> 20} MiB"
        )
    if dataset.nbytes > _MOST_COMPRESSION * dataset.id.get_storage_size() + (1 << 20):
        raise RecordingError(f"most of {dataset.name} was never written")
