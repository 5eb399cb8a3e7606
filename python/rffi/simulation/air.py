# SPDX-License-Identifier: GPL-3.0-or-later
"""A band that is wider than the signals in it, and the channels that they are sent on."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy

from ..errors import SettingError
from . import impairments
from .impairments import Samples
from .waveforms import Waveform

_WIDEST = 256  # times a waveform's own rate


@dataclass(frozen=True)
class Band:
    sample_rate: float
    frequency: float
    channels: tuple[float, ...]

    @classmethod
    def of(
        cls, waveform: Waveform, sample_rate: float | None, channels: tuple[float, ...]
    ) -> "Band":
        """About the middle of the channels. By default it is just wide enough for them."""
        channels = channels or (waveform.frequency,)
        if not all(1e5 <= channel <= 1e13 for channel in channels):
            raise SettingError("the channel plan must be frequencies in Hz, as in 868.1e6,868.3e6")
        own, span = waveform.sample_rate, max(channels) - min(channels)
        rate = own * np.ceil(1 + span / own) if sample_rate is None else sample_rate
        if not span + own <= rate <= _WIDEST * own:
            raise SettingError(
                f"the sample rate is {rate:.12g}, but must be from {span + own:.12g}, which holds "
                f"the channels, to {_WIDEST * own:.12g}"
            )
        return cls(float(rate), min(channels) + span / 2, channels)

    def place(self, x: Samples, rate: float, channel: float) -> Samples:
        """A burst at that rate about its channel, as the band's receiver samples it."""
        if rate != self.sample_rate:
            ratio = Fraction(self.sample_rate / rate).limit_denominator(1000)
            x = scipy.signal.resample_poly(x, ratio.numerator, ratio.denominator).astype("c8")
        offset = (channel - self.frequency) / self.sample_rate
        return impairments.shift_frequency(x, offset) if offset else x
