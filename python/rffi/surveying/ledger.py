# SPDX-License-Identifier: GPL-3.0-or-later
"""Where each burst lay and whose it was, until that has been reported."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .sightings import UNLISTED

_PLACE = ["recording", "sample_start", "sample_count"]
_ENTRY = np.dtype([*((name, np.int64) for name in _PLACE), ("burst_freq", float), ("number", int)])


class Ledger:
    def __init__(self, first_serial: int) -> None:
        self._first, self._count = first_serial, 0
        self._entries = np.zeros(0, _ENTRY)

    def add(self, records: np.ndarray, sightings: np.ndarray) -> None:
        if (end := self._count + len(records)) > len(self._entries):
            self._entries = np.resize(self._entries, 2 * end)
        new = self._entries[self._count : end]
        new[_PLACE], new["number"] = records[_PLACE], UNLISTED
        new["burst_freq"], self._count = np.rint(sightings["burst_freq"]), end

    def assign(self, sightings: np.ndarray) -> None:
        own = sightings[sightings["serial"] >= self._first]
        self._entries["number"][own["serial"] - self._first] = own["number"]

    def take(self, files: Sequence[str], present_number: Callable[[int], int]) -> "BurstLines":
        """The bursts since the last call."""
        entries = self._entries[: self._count].copy()
        self._first, self._count = self._first + self._count, 0
        numbers, places = np.unique(entries["number"], return_inverse=True)
        entries["number"] = np.array([*map(present_number, numbers.tolist())], int)[places]
        return BurstLines(entries, files)


class BurstLines:
    """A dictionary for each burst, made as it is asked for."""

    def __init__(self, entries: np.ndarray, files: Sequence[str]) -> None:
        self._entries, self._files = entries, files

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for recording, start, count, frequency, number in map(np.void.item, self._entries):
            yield {
                "file": self._files[recording] if self._files else None,
                "sample_start": start,
                "sample_count": count,
                "burst_freq": frequency,
                "transmitter": number or None,
            }
