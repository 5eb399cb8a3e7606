# SPDX-License-Identifier: GPL-3.0-or-later
"""The radio that made a recording, and how it was set."""

from collections.abc import Iterable

from msgspec import Struct


class Receiver(Struct, frozen=True):
    driver: str
    serial: str | None = None
    antenna: str | None = None
    gain_db: float | None = None
    ppm: float | None = None  # the error of its oscillator that the tuning made up for

    def __str__(self) -> str:
        return " ".join(filter(None, [self.driver, self.serial]))

    def describe(self) -> str:
        antenna = f", antenna {self.antenna}" if self.antenna else ""
        gain = "" if self.gain_db is None else f", gain {self.gain_db:g} dB"
        ppm = f", corrected by {self.ppm:g} ppm" if self.ppm else ""
        return f"{self}{antenna}{gain}{ppm}"

    def may_be(self, other: "Receiver") -> bool:
        """Without both serial numbers, two radios of one kind cannot be told apart."""
        serials = {self.serial, other.serial} - {None}
        return self.driver == other.driver and len(serials) < 2

    def is_tuned_as(self, other: "Receiver") -> bool:
        return self.may_be(other) and (self.ppm or 0) == (other.ppm or 0)


class Run(Struct, frozen=True):
    """What one receiver heard at one time and place."""

    name: str = ""
    receiver: Receiver | None = None

    @classmethod
    def of(cls, name: str, receiver: Receiver | None) -> "Run":
        """The gain and the antenna move no carrier."""
        return cls(name, receiver and Receiver(receiver.driver, receiver.serial, ppm=receiver.ppm))


def distinct(receivers: Iterable[Receiver | None]) -> list[Receiver]:
    """Each radio once, with the last of its settings."""
    return list({str(each): each for each in receivers if each}.values())


def is_another(receiver: Receiver | None, known: list[Receiver]) -> bool:
    """Its oscillator would move every device's carrier offset."""
    return bool(receiver and known and not any(map(receiver.may_be, known)))
