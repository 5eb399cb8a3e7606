# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower, with keyword settings."""

from typing import Any

import pmt

from .. import rffi_python
from ..errors import SettingError
from ..windowing import Segment, Windowing


class burst_windower(rffi_python.burst_windower):
    """A complex stream in; windows on output 0, and a record for each on output 1.

    `hop` defaults to `window_length`, and `max_windows`, after which a burst is split, to
    262,144 samples' worth in `bursts` mode and 8,192 in `continuous` mode. `target` is a
    model's `card.channel`. burst_windower.h describes `live`, the tags and the ports.
    """

    def __init__(
        self,
        sample_rate: float,
        window_length: int = 128,
        hop: int | None = None,
        segment: Segment = "bursts",
        max_windows: int | None = None,
        *,
        frequency: float | None = None,
        live: bool = False,
        target: rffi_python.Channel | None = None,
    ) -> None:
        windowing = Windowing.of(segment, window_length).changed(hop=hop, max_windows=max_windows)
        try:
            super().__init__(windowing.at_rate(sample_rate, frequency, target), live)
        except ValueError as error:
            raise SettingError(str(error)) from None

    def health(self) -> dict[str, Any]:
        return pmt.to_python(self.health_message())

    def short_bursts(self) -> int:
        """How many bursts were shorter than a window, and so gave none."""
        return self.health()["short"]
