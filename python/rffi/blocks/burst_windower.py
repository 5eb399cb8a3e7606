# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower, with keyword settings."""

from .. import rffi_python
from ..windowing import Segment, Windowing


class burst_windower(rffi_python.burst_windower):
    """A complex stream in; windows on output 0, and a record for each on output 1.

    `hop` defaults to `window_length`, and `max_windows`, after which a burst is split, to
    262,144 samples' worth in `bursts` mode and 8,192 in `continuous` mode. burst_windower.h
    describes the tags and the `cmd` port.
    """

    def __init__(
        self,
        sample_rate: float,
        window_length: int = 128,
        hop: int | None = None,
        segment: Segment = "bursts",
        max_windows: int | None = None,
    ) -> None:
        windowing = Windowing.of(segment, window_length).changed(hop=hop, max_windows=max_windows)
        super().__init__(windowing.at_rate(sample_rate))
