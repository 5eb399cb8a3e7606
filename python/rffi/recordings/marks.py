# SPDX-License-Identifier: GPL-3.0-or-later
"""Which device sent which of a file's bursts."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# A start that a decoder gives may lie a little ahead of the burst that the detector finds.
_ASSUMED_SAMPLES = 256


class Mark(NamedTuple):
    start: int
    length: int | None
    device: str
    low: float = -math.inf  # the edges of its band, in Hz
    high: float = math.inf

    @property
    def end(self) -> int:
        return self.start + (self.length or _ASSUMED_SAMPLES)

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2


@dataclass(frozen=True)
class Marks:
    """The detector still finds the bursts, so that they are cut as they will be live."""

    in_order: tuple[Mark, ...]

    @classmethod
    def of(cls, marks: Iterable[Mark]) -> "Marks":
        return cls(tuple(sorted(set(marks), key=lambda mark: (mark.middle, mark.device))))

    @cached_property
    def by_device(self) -> dict[str, list[Mark]]:
        groups: dict[str, list[Mark]] = {}
        for mark in self.in_order:
            groups.setdefault(mark.device, []).append(mark)
        return groups

    @property
    def are_in_one_band(self) -> bool:
        return max(mark.low for mark in self.in_order) < min(mark.high for mark in self.in_order)

    @cached_property
    def _middles(self) -> list[int]:
        return [mark.middle for mark in self.in_order]

    def sender(self, start: int, count: int, frequency: float) -> str | None:
        """None for a burst that no mark lies on, or that two devices' marks do.

        Its `frequency` is NaN where that is not known.
        """
        first, last = bisect_left(self._middles, start), bisect_right(self._middles, start + count)
        # A piece of a long burst lies under a neighbouring mark, and not over its middle.
        senders = {
            mark.device
            for place, mark in enumerate(
                self.in_order[max(first - 1, 0) : last + 1], max(first - 1, 0)
            )
            if (first <= place < last or mark.start <= start + count // 2 < mark.end)
            and not (frequency < mark.low or frequency > mark.high)
        }
        return senders.pop() if len(senders) == 1 else None
