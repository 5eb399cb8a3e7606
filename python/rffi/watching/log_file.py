# SPDX-License-Identifier: GPL-3.0-or-later
"""A file that gets a line for each message."""

import csv
import io
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from ..errors import SettingError
from ..files import require_writable
from ..text import as_cell
from .messages import Message, json_lines

_FIRST, _REST = "time", "other"


class LogFile:
    """It is opened for each batch, so it may be rotated at any time.

    A CSV's columns are the keys of its first message. Any others go, as JSON, under `other`.
    """

    def __init__(self, path: str | os.PathLike) -> None:
        self._path = Path(path).expanduser()
        self._is_table = self._path.suffix.lower() == ".csv"
        if not self._is_table and self._path.suffix.lower() != ".jsonl":
            raise SettingError(f"{self._path}: a log's name must end in .jsonl or .csv")
        require_writable(self._path, self._path.suffix.lower())
        self._columns: list[str] = []
        if self._is_table and self._path.exists() and self._path.stat().st_size:
            with self._path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                self._columns = next(csv.reader([file.readline(1 << 16)]))
            if self._columns[:1] + self._columns[-1:] != [_FIRST, _REST]:
                raise SettingError(
                    f"{self._path}: it exists, and is not a log; choose another name"
                )

    def send(self, messages: Sequence[Message]) -> None:
        if not messages:
            return
        now = {_FIRST: time.time()}
        stamped = [now | message for message in messages]
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            text = self._rows(stamped, not size) if self._is_table else json_lines(stamped)
            # A power cut may have left half a line.
            is_whole = not size or os.pread(file.fileno(), 1, size - 1) == b"\n"
            content = (text if is_whole else f"\n{text}").encode(errors="backslashreplace")
            if file.write(content) < len(content):
                file.truncate(size)
                raise OSError(f"{self._path}: the disk is full")

    def close(self) -> None:
        pass

    def _rows(self, messages: list[Message], with_headings: bool) -> str:
        self._columns = self._columns or [*(key for key in messages[0] if key != _REST), _REST]
        writer = csv.writer(text := io.StringIO())
        if with_headings:
            writer.writerow(map(as_cell, self._columns))
        for message in messages:
            cells = [message.pop(key, None) for key in self._columns[:-1]] + [message or None]
            writer.writerow(
                json.dumps(each) if isinstance(each, list | tuple | dict) else as_cell(each)
                for each in cells
            )
        return text.getvalue()
