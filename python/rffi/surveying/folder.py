# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey's folder: the state from which the next survey goes on, and the rows' recordings."""

import fcntl
import os
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ..errors import SettingError
from ..files import atomically, require_writable
from ..receiver import Receiver
from ..recordings.formats.sigmf import DATA
from .kinds import Reader
from .setup import Setup
from .sightings import SIGHTING

STATE, PAGE, ROW_PREFIX = "survey.json", "survey.html", "transmitter-"
VERSION = 1

_Count = Annotated[int, Meta(ge=0, lt=1 << 62)]


class _Versioned(Struct):
    version: int


class State(Struct, frozen=True):
    setup: Setup
    receivers: list[Receiver] = []
    readers: list[Reader] = []
    recent: bytes = b""  # SIGHTING records, as the census has them
    past: bytes = b""
    last_number: _Count = 0
    bursts: _Count = 0
    runs: _Count = 0
    seconds: Annotated[float, Meta(ge=0)] = 0
    version: int = VERSION

    def __post_init__(self) -> None:
        for kinds in (each["kind"] for each in self.sightings()):
            if not np.all((kinds >= 0) & (kinds < len(self.readers))):
                raise ValueError("a burst is of a kind that it lacks")

    def sightings(self) -> list[np.ndarray]:
        return [np.frombuffer(each, SIGHTING).copy() for each in (self.recent, self.past)]


def stored_state(folder: str | os.PathLike) -> State | None:
    path = Path(folder).expanduser() / STATE
    if not path.exists():
        return None
    try:
        content = path.read_bytes()
        if (version := msgspec.json.decode(content, type=_Versioned).version) != VERSION:
            raise SettingError(f"{path}: it has version {version}; upgrade gr-rffi")
        return msgspec.json.decode(content, type=State)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise SettingError(f"{path}: it is damaged ({error}); survey into a new folder") from None


class SurveyFolder:
    """One survey at a time may have it open."""

    def __init__(self, path: str | os.PathLike) -> None:
        self.path = Path(path).expanduser()
        require_writable(self.path / STATE, ".json")
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / STATE).exists() and any(self.path.glob("[!.]*")):
            raise SettingError(f"{self.path}: it holds other files, and no survey; choose another")

    def __enter__(self) -> "SurveyFolder":
        self._lock = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise SettingError(
                f"{self.path}: another survey is using it; stop that first"
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._lock)

    def row(self, number: int) -> Path:
        return self.path / f"{ROW_PREFIX}{number}"

    def saved_bytes(self) -> int:
        return sum(each.stat().st_size for each in self.path.glob(f"{ROW_PREFIX}*/*/*{DATA}"))

    def save(self, state: State) -> None:
        with atomically(self.path / STATE) as scratch:
            scratch.write_bytes(msgspec.json.encode(state))
