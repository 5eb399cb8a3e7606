# SPDX-License-Identifier: GPL-3.0-or-later
"""A USRP, through gr-uhd."""

from contextlib import suppress

from gnuradio import uhd

from ..errors import SourceError
from ..receiver import Receiver
from .radio import Radio, one_line


class UhdRadio(Radio):
    def __init__(self, arguments: str) -> None:
        try:
            self.block = uhd.usrp_source(uhd.device_addr(arguments), uhd.stream_args("fc32"))
        except (RuntimeError, ValueError) as error:
            found = "No devices found" not in str(error)
            cause = f"the USRP did not open ({one_line(error)})" if found else "no USRP was found"
            raise SourceError(
                f"{cause}; check its cable and power, and that `uhd_find_devices` lists it"
            ) from None
        self.identity = Receiver("uhd", self.block.get_usrp_info(0).get("mboard_serial") or None)
        self.antennas = list(self.block.get_antennas(0))
        gains = self.block.get_gain_range(0)
        self.gain_range = gains.start(), gains.stop()

    def tune(self, sample_rate: float, frequency: float) -> tuple[float, float]:
        self.block.set_samp_rate(sample_rate)
        self.block.set_center_freq(frequency, 0)
        return self.block.get_samp_rate(), self.block.get_center_freq(0)

    def listen(self, antenna: str | None, gain_db: float) -> str:
        if antenna:
            self.block.set_antenna(antenna, 0)
        with suppress(RuntimeError):  # A USRP that has no automatic gain may refuse even this.
            self.block.set_rx_agc(False, 0)
        self.block.set_gain(gain_db, 0)
        return self.block.get_antenna(0)
