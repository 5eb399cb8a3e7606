# SPDX-License-Identifier: GPL-3.0-or-later
"""One reader for each kind of file, chosen by its name."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ..recording import Recording
from . import raw
from .hints import Hints
from .sigmf import META

# Imported on first use, as some need large libraries.
_MODULE_OF_SUFFIX = {
    META: "sigmf",
    **dict.fromkeys([".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"], "sigmf_archive"),
    ".wav": "wav",
    ".npy": "npy",
    ".mat": "matlab",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".pkl": "wisig",
    ".hdr": "file_meta",
}
SUFFIXES = (*_MODULE_OF_SUFFIX, *raw.SUFFIXES)


def open_file(path: Path, hints: Hints) -> list[Recording]:
    name = path.name.lower()
    module = next((m for suffix, m in _MODULE_OF_SUFFIX.items() if name.endswith(suffix)), "raw")
    reader: Callable[[Path, Hints], list[Recording]] = import_module(f".{module}", __name__).read
    return reader(path, hints)


__all__ = ["SUFFIXES", "Hints", "open_file"]
