# SPDX-License-Identifier: GPL-3.0-or-later
"""An RTL-SDR, a HackRF or another radio, through gr-soapy."""

from collections.abc import Sequence

import SoapySDR  # gr-soapy's Python side cannot list radios, or give a serial number.
from gnuradio import soapy

from ..errors import SourceError
from ..receiver import Receiver
from .radio import Radio, one_line


class SoapyRadio(Radio):
    def __init__(self, arguments: str, remembered: Sequence[Receiver]) -> None:
        self.identity = _choose(arguments, remembered)
        try:
            self.block = soapy.source(_address(self.identity), "fc32", 1, arguments, "", [""], [""])
        except (RuntimeError, ValueError) as error:
            raise SourceError(
                f"{self.identity} did not open ({one_line(error)}); is another program using it?"
            ) from None
        self.antennas = list(self.block.list_antennas(0))
        gains = self.block.get_gain_range(0)
        self.gain_range = gains.minimum(), gains.maximum()

    def tune(self, sample_rate: float, frequency: float) -> tuple[float, float]:
        self.block.set_sample_rate(0, sample_rate)
        self.block.set_frequency(0, frequency)
        return self.block.get_sample_rate(0), self.block.get_frequency(0)

    def listen(self, antenna: str | None, gain_db: float) -> str:
        if antenna:
            self.block.set_antenna(0, antenna)
        self.block.set_gain_mode(0, False)
        self.block.set_gain(0, gain_db)
        return self.block.get_antenna(0)


def _choose(arguments: str, remembered: Sequence[Receiver]) -> Receiver:
    listed = map(dict, SoapySDR.Device.enumerate(arguments))
    found = [Receiver(facts["driver"], facts.get("serial") or None) for facts in listed]
    if not found:
        raise SourceError(
            "SoapySDR found no such radio; check its cable, and that its module (such as "
            "soapysdr-module-rtlsdr) is installed and `SoapySDRUtil --find` lists it"
        )
    choices = [radio for radio in found if any(map(radio.may_be, remembered))] or found
    if len(addresses := dict.fromkeys(f"soapy:{_address(radio)}" for radio in choices)) > 1:
        raise SourceError(f"there are several radios; choose {' or '.join(addresses)}")
    return choices[0]


def _address(radio: Receiver) -> str:
    return f"driver={radio.driver}" + (f",serial={radio.serial}" if radio.serial else "")
