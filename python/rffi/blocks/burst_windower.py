# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower and the Burst Finder, with keyword settings."""

from typing import Any

import pmt
from msgspec.structs import asdict, replace

from .. import rffi_python
from ..errors import SettingError
from ..rffi_python import LARGEST_DECIMATION
from ..tuning import rate_suffices, require_positive
from ..windowing import FinderChannel, Segment, Windowing


class burst_windower(rffi_python.burst_windower):
    """A complex stream in; windows on output 0, and a record for each on output 1.

    `hop` defaults to `window_length`, and `max_windows`, after which a burst is split, to
    262,144 samples' worth in `bursts` mode and 8,192 in `continuous` mode. `target` is a
    model's `card.channel`. With a `finder_rate`, or the channel of a model that has one, it is a
    Burst Finder. burst_windower.h describes `live`, the tags and the ports.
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
        finder_rate: float | None = None,
    ) -> None:
        windowing = Windowing.of(segment, window_length).changed(hop=hop, max_windows=max_windows)
        if isinstance(target, FinderChannel):
            finder_rate = finder_rate or target.sample_rate
        windowing = replace(windowing, finder_rate=finder_rate)
        try:
            super().__init__(windowing.at_rate(sample_rate, frequency, target), live)
        except ValueError as error:
            raise SettingError(str(error)) from None

    @classmethod
    def cutting(
        cls,
        windowing: Windowing,
        sample_rate: float,
        frequency: float | None,
        live: bool,
        target: rffi_python.Channel | None,
    ) -> "burst_windower":
        return cls(sample_rate, **asdict(windowing), frequency=frequency, live=live, target=target)

    def health(self) -> dict[str, Any]:
        return pmt.to_python(self.health_message())

    def short_bursts(self) -> int:
        """How many bursts were shorter than a window, and so gave none."""
        return self.health()["short"]


class burst_finder(burst_windower):
    """Finds bursts in time and frequency, and cuts each out at its own centre.

    Its ports are the Burst Windower's. The windows have the `finder_rate`, which `rffi inspect`
    shows for a model. By default it is the sample rate, halved down to 200 to 400 kS/s.
    """

    def __init__(
        self,
        sample_rate: float,
        finder_rate: float | None = None,
        window_length: int = 128,
        max_windows: int | None = None,
        *,
        frequency: float | None = None,
        live: bool = False,
    ) -> None:
        require_positive(sample_rate, frequency)
        rate = Windowing.finder_rate_for(0, sample_rate) if finder_rate is None else finder_rate
        if not rate_suffices(sample_rate, rate):
            raise SettingError(
                f"finder_rate is {rate:g}, but must be from {sample_rate / LARGEST_DECIMATION:g} "
                f"to the sample rate of {sample_rate:g}"
            )
        super().__init__(
            sample_rate,
            window_length,
            max_windows=max_windows,
            frequency=frequency,
            live=live,
            finder_rate=rate,
        )
