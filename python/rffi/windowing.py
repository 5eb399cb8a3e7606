# SPDX-License-Identifier: GPL-3.0-or-later
"""How a stream is cut into bursts and windows."""

import math
from typing import Literal

import msgspec

from . import rffi_python
from .errors import SettingError

Segment = Literal["bursts", "continuous"]

# Enough to keep an ordinary packet whole, or to judge an endless signal promptly.
_VERDICT_SAMPLES = {"bursts": 1 << 18, "continuous": 1 << 13}
# A burst is read at this many times its bandwidth, which leaves GFSK over three samples a symbol.
# Below the lowest rate, the edges of a narrow signal would be blurred for no gain.
_OVERSAMPLING, _LOWEST_FINDER_RATE = 3.2, 200e3


class FinderChannel(rffi_python.Channel):
    """That of a finder's model, whose bursts may lie anywhere in a stream."""


class Windowing(msgspec.Struct, frozen=True):
    segment: Segment = "bursts"
    window_length: int = 128
    hop: int = 128
    max_windows: int = 2048
    # If set, bursts are found in time and frequency, and each is cut out at this rate.
    finder_rate: float | None = None

    @classmethod
    def of(cls, segment: Segment, window_length: int) -> "Windowing":
        """Windows end to end, and the mode's default `max_windows`."""
        # Settings out of range are refused, by name, in at_rate().
        max_windows = _VERDICT_SAMPLES.get(segment, 0) // max(window_length, 1)
        return cls(segment, window_length, window_length, max_windows)

    @staticmethod
    def finder_rate_for(bandwidth: float, sample_rate: float) -> float:
        """The sample rate, halved as often as a signal of that width allows."""
        ratio = sample_rate / max(_OVERSAMPLING * bandwidth, _LOWEST_FINDER_RATE)
        return sample_rate / 2 ** min(max(math.floor(math.log2(ratio)), 0), 9)

    def changed(
        self,
        segment: Segment | None = None,
        hop: int | None = None,
        max_windows: int | None = None,
    ) -> "Windowing":
        """A copy with the given settings. Another mode brings its own `max_windows`."""
        segment = segment or self.segment
        if max_windows is None:
            base = self if segment == self.segment else Windowing.of(segment, self.window_length)
            max_windows = base.max_windows
        hop = self.hop if hop is None else hop
        return Windowing(segment, self.window_length, hop, max_windows, self.finder_rate)

    def at_rate(
        self,
        sample_rate: float,
        frequency: float | None = None,
        target: rffi_python.Channel | None = None,
    ) -> rffi_python.Settings:
        """The settings of the C++ front end, which checks their ranges."""
        try:
            return rffi_python.Settings(
                sample_rate, **msgspec.structs.asdict(self), frequency=frequency, target=target
            )
        except ValueError as error:
            raise SettingError(str(error)) from None
