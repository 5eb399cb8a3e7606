# SPDX-License-Identifier: GPL-3.0-or-later
"""MATLAB's .mat files."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy.io

from ...errors import RecordingError, parsing
from ..recording import Recording
from .arrays import Array, Slicer, from_named
from .hints import Hints

_KIND = "a .mat file"
# Before version 7.3 a file can only be loaded whole. These are 1 GiB as complex doubles.
_MOST_VALUES = 1 << 26


@dataclass(frozen=True, slots=True)
class _Variable:
    path: Path
    name: str

    @contextmanager
    def open(self) -> Iterator[Slicer]:
        yield lambda part: _variables(self.path)[self.name][part]


def _variables(path: Path) -> dict[str, np.ndarray]:
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: Path, version: int) -> dict[str, np.ndarray]:
    with parsing(_KIND), path.open("rb") as file:
        listed = [each for each in scipy.io.whosmat(file) if each[2] not in ("struct", "sparse")]
        if sum(math.prod(shape) for _, shape, _ in listed) > _MOST_VALUES:
            raise RecordingError(
                f"it is over the limit of {_MOST_VALUES:,} values; save it with -v7.3"
            )
        loaded = scipy.io.loadmat(file, variable_names=[name for name, _, _ in listed])
    return {name: value for name, value in loaded.items() if isinstance(value, np.ndarray)}


def read(path: Path, hints: Hints) -> list[Recording]:
    with parsing(_KIND), path.open("rb") as file:
        is_hdf5 = scipy.io.matlab.matfile_version(file)[0] == 2
    if is_hdf5:
        from . import hdf5

        return hdf5.read(path, hints)
    arrays = {
        name: Array(_Variable(path, name), value.shape, value.dtype)
        for name, value in _variables(path).items()
    }
    return from_named(arrays, {}, hints)
