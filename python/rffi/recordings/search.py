# SPDX-License-Identifier: GPL-3.0-or-later
"""From the paths that a user gives to files."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import RecordingError, blaming
from . import formats
from .formats import sigmf
from .names import in_order

log = logging.getLogger(__name__)

Paths = str | os.PathLike | Iterable[str | os.PathLike]

_SUFFIXES = (*formats.SUFFIXES, sigmf.DATA)


def existing(paths: Paths) -> Iterator[Path]:
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not os.fspath(given):
            raise RecordingError("a recording's path is empty; choose a file or a folder")
        path = Path(given).expanduser()
        with blaming(path):
            if not (path.is_dir() or path.is_file()):
                raise RecordingError(
                    "it is not a regular file" if path.exists() else "no such file or folder"
                )
        yield path


def list_files(paths: Iterable[Path]) -> list[Path]:
    """Each recording's file once, by the name that its reader takes."""
    files: dict[str, Path] = {}
    for path in paths:
        if path.is_dir():
            found = _search_folder(path)
        elif path.suffix.lower() == sigmf.COLLECTION:
            with blaming(path):
                found = list(existing(sigmf.members(path)))
        else:
            found = [path]
        for file in map(_leading_file, found):
            files.setdefault(os.path.normpath(file.absolute()), file)
    return list(files.values())


def _leading_file(file: Path) -> Path:
    """Of a pair of metadata and samples."""
    if file.suffix.lower() == sigmf.DATA:
        return file.with_suffix(sigmf.META.upper() if file.suffix.isupper() else sigmf.META)
    if file.suffix == ".hdr" and file.with_suffix("").is_file():
        return file.with_suffix("")
    return file


def _search_folder(top: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise RecordingError(f"{error.filename}: {error.strerror}")

    found, passed_over, visited = [], 0, set()
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if name[0] != "."), key=in_order)
        for name in sorted(names, key=in_order):
            file = Path(folder, name)
            # A pipe would never end.
            if (
                name[0] != "."
                and name.lower().endswith(_SUFFIXES)
                and (file.is_file() or not file.exists())
            ):
                found.append(file)
            else:
                passed_over += 1
    if not found:
        raise RecordingError(
            f"{top}: it holds no recordings; their names end in .sigmf-meta, .cf32, .cu8, .wav, "
            ".npy or another suffix that the manual lists"
        )
    if passed_over:
        log.info("Files in %s that are not recordings, and are passed over: %d", top, passed_over)
    return found
