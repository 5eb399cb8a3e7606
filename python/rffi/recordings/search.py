# SPDX-License-Identifier: GPL-3.0-or-later
"""From the paths that a user gives to recordings."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..errors import RecordingError, SettingError
from . import raw_files, sigmf_files
from .names import in_order
from .recording import Recording

log = logging.getLogger(__name__)

Paths = str | os.PathLike | Iterable[str | os.PathLike]

_SUFFIXES = {*raw_files.SUFFIXES, sigmf_files.META, sigmf_files.DATA}


def find_recordings(
    paths: Paths,
    *,
    sample_rate: float | None = None,
    frequency: float | None = None,
    raw_format: str | None = None,
) -> list[Recording]:
    """Open each path: a recording, or a folder that is searched to any depth.

    The keywords supply what a file does not say, and must agree with what it does say.
    """
    for name, value in ("sample rate", sample_rate), ("frequency", frequency):
        if value is not None and not 0 < value < math.inf:
            raise SettingError(f"the {name} is {value:g}, but must be a positive number")
    recordings = []
    for path in _list_files([paths] if isinstance(paths, str | os.PathLike) else paths):
        try:
            is_sigmf = path.suffix.lower() == sigmf_files.META
            found = (
                sigmf_files.open_sigmf(path) if is_sigmf else raw_files.open_raw(path, raw_format)
            )
            recordings.append(_completed(found, sample_rate, frequency))
        except RecordingError as error:
            raise RecordingError(f"{path}: {error}") from None
        except OSError as error:
            raise RecordingError(f"{path}: {error.strerror}") from None
    return recordings


def _list_files(paths: Iterable[str | os.PathLike]) -> Iterator[Path]:
    seen = set()
    for given in paths:
        if not os.fspath(given):
            raise RecordingError("a recording's path is empty; choose a file or a folder")
        path = Path(given).expanduser()
        if not (path.is_dir() or path.is_file()):
            cause = "it is not a regular file" if path.exists() else "no such file or folder"
            raise RecordingError(f"{path}: {cause}")
        for file in _search_folder(path) if path.is_dir() else [path]:
            if file.suffix.lower() == sigmf_files.DATA:
                file = file.with_suffix(sigmf_files.META)
            if (key := file.absolute()) not in seen:
                seen.add(key)
                yield file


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
            if name[0] != "." and file.suffix.lower() in _SUFFIXES:
                found.append(file)
            else:
                passed_over += 1
    if not found:
        raise RecordingError(
            f"{top}: it holds no recordings; their names end in {', '.join(sorted(_SUFFIXES))}"
        )
    if passed_over:
        log.info("Files in %s that are not recordings, and are passed over: %d", top, passed_over)
    return found


def _completed(found: Recording, sample_rate: float | None, frequency: float | None) -> Recording:
    if found.sample_rate is not None and not 1 <= found.sample_rate <= 1e10:
        raise RecordingError(f"its sample rate of {found.sample_rate:g} is not from 1 to 1e10")
    captures = tuple(
        replace(capture, frequency=_agreed("frequency", capture.frequency, frequency))
        for capture in found.captures
        if capture.count
    )
    rate = _agreed("sample-rate", found.sample_rate, sample_rate)
    return replace(found, sample_rate=rate, captures=captures)


def _agreed(option: str, stated: float | None, given: float | None) -> float | None:
    if stated and given and not math.isclose(stated, given):
        raise RecordingError(f"it states {stated:.12g}, but --{option} says {given:.12g}; drop it")
    return stated or given
