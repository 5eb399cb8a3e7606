# SPDX-License-Identifier: GPL-3.0-or-later
"""Setting a radio up, whichever block drives it."""

import logging
from abc import ABC, abstractmethod

from gnuradio import blocks, gr
from msgspec.structs import replace

from ..errors import SettingError, SourceError
from ..receiver import Receiver, is_another
from ..text import hertz
from .source import Request, Source, packet_samples

log = logging.getLogger(__name__)

# The default of 8,192 would overflow whenever Python paused for 2 ms.
_BUFFER_SAMPLES = 1 << 21


class Radio(ABC):
    """Its first channel. The constructor opens it."""

    block: gr.basic_block
    identity: Receiver
    antennas: list[str]
    gain_range: tuple[float, float]

    @abstractmethod
    def tune(self, sample_rate: float, frequency: float) -> tuple[float, float]:
        """Returns the rate and the frequency that it really has."""

    @abstractmethod
    def listen(self, antenna: str | None, gain_db: float) -> str:
        """Sets a fixed gain, with automatic gain off, and returns the antenna in use."""

    def source(self, request: Request) -> Source:
        if not (frequency := request.frequency or request.like.frequency):
            raise SettingError("the frequency to tune to is not known; give --frequency")
        wanted_rate, ppm = request.rate(), self._ppm(request)
        # Few drivers take a correction, and RTL-SDR's only whole ppm. Any can be tuned aside.
        fastness = 1 + 1e-6 * (ppm or 0)
        try:
            sample_rate, tuned_to = self.tune(wanted_rate, frequency / fastness)
            tuned_to *= fastness
            antenna, gain_db = self._antenna_and_gain(request)
            antenna = self.listen(antenna, gain_db)
        except SettingError:
            raise
        except (RuntimeError, ValueError) as error:
            raise SourceError(
                f"{self.identity}: {one_line(error)}; give a rate and a frequency that it has"
            ) from None
        # Drivers tune to the nearest end of their range without a word.
        if abs(tuned_to - frequency) > sample_rate / 100:
            raise SourceError(
                f"{self.identity}: it cannot tune to {hertz(frequency)}, only to {hertz(tuned_to)}"
            )
        receiver = replace(self.identity, antenna=antenna or None, gain_db=gain_db, ppm=ppm)
        log.info(
            "Receiving %s at %s with %s.",
            hertz(sample_rate, "S/s"),
            hertz(tuned_to),
            receiver.describe(),
        )
        if is_another(receiver, [*request.like.receivers]):
            log.warning("That is another receiver than before: %s.", request.like.receivers[-1])
        self.block.set_min_output_buffer(0, _BUFFER_SAMPLES)
        self.block.set_max_noutput_items(packet_samples(sample_rate))
        stream = [self.block, _without_frequency_tags()] if ppm else [self.block]
        return Source(str(receiver), stream, sample_rate, tuned_to, [receiver], is_radio=True)

    def _ppm(self, request: Request) -> float | None:
        """As asked, or else as this very radio was set: each has an error of its own."""
        remembered = [known.ppm for known in request.like.receivers if self.identity.may_be(known)]
        return (remembered[-1] if remembered and request.ppm is None else request.ppm) or None

    def _antenna_and_gain(self, request: Request) -> tuple[str | None, float]:
        """As asked; else as this radio, or one of its kind, was set; else the middle gain."""
        low, high = self.gain_range
        antenna, gain_db = None, (low + high) / 2
        for known in sorted(request.like.receivers, key=self.identity.may_be):
            if known.driver == self.identity.driver:
                antenna = known.antenna if known.antenna in self.antennas else None
                if known.gain_db is not None and low <= known.gain_db <= high:
                    gain_db = known.gain_db
        if request.antenna is not None and request.antenna not in self.antennas:
            raise SettingError(
                f"{self.identity} has no antenna '{request.antenna}'; "
                f"it has {', '.join(self.antennas) or 'no choice of one'}"
            )
        if request.gain_db is not None and not low <= request.gain_db <= high:
            raise SettingError(
                f"the gain is {request.gain_db:g} dB, but {self.identity} has {low:g} to {high:g}"
            )
        return request.antenna or antenna, gain_db if request.gain_db is None else request.gain_db


def _without_frequency_tags() -> gr.basic_block:
    """They have the frequency that the driver was given, which would undo the correction."""
    gate = blocks.tag_gate(gr.sizeof_gr_complex)
    gate.set_single_key("rx_freq")
    return gate


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())
