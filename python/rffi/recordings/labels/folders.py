# SPDX-License-Identifier: GPL-3.0-or-later
"""Devices and runs from the names of files and folders."""

import os
import re
from functools import lru_cache
from pathlib import Path

from ..names import as_label

RUN_FIRST, DEVICE_FIRST = "run/device", "device/run"

_ORACLE = re.compile(r"WiFi_air_X310_([0-9A-Z]+)_(\d+ft_run\d+)", re.IGNORECASE)
_ORACLE_DEMODULATED = re.compile(r"Demod_WiFi_cable_X310_\w+_(IQ#\d+)_(run\d+)", re.IGNORECASE)
_DISTANCE = re.compile(r"(\d+)ft_run\d+")
_LIKE_A_RUN = re.compile(
    r"(run|day|session|trial|take)[-_ ]?\d+|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(19|20)\d\d([-_]?)(0[1-9]|1[0-2])\4[0-3]\d([-_ T].*)?",
    re.IGNORECASE,
)
_ARCHIVE = re.compile(r"\.sigmf(\.\w+)?$", re.IGNORECASE)


def device_and_run(path: Path, layout: str | None) -> tuple[str, str]:
    """With no `layout`, the file's folder is the device, unless only that is named like a run."""
    if match := _ORACLE.fullmatch(path.stem) or _ORACLE_DEMODULATED.fullmatch(path.stem):
        return match[1].upper(), match[2].lower()
    outer, inner = folders_of(path)
    if layout is None and _LIKE_A_RUN.fullmatch(inner) and not _LIKE_A_RUN.fullmatch(outer):
        layout = DEVICE_FIRST
    return (outer, inner) if layout == DEVICE_FIRST else (inner, outer)


def folders_of(path: Path) -> tuple[str, str]:
    """The names of the folder above the file's, and of the file's own."""
    # Not resolve(): a link's own name and place are the user's label.
    return _last_two(os.path.normpath(path.absolute().parent))


@lru_cache(maxsize=64)
def _last_two(folder: str) -> tuple[str, str]:
    outer, inner = (_ARCHIVE.sub("", each.name) for each in (Path(folder).parent, Path(folder)))
    return as_label(outer), as_label(inner)


def oracle_feet(run: str) -> int | None:
    return int(match[1]) if (match := _DISTANCE.fullmatch(run)) else None
