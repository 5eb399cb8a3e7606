# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole recordings of simulated devices."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..errors import SettingError
from ..files import atomically
from . import impairments, writing
from .impairments import Samples
from .radio import Conditions, Device, Oscillator, transmit
from .waveforms import WAVEFORMS, Waveform

_GAP_SAMPLES = (2000, 6000)
_LEVEL_DB = -20


@dataclass(frozen=True)
class Scene:
    """Devices and runs are numbered from 1, and each depends only on its number and the seed.

    `waveform` may list several, as in "fsk,ook". The devices then take them in turn, and all are
    heard at the first one's rate and frequency.
    """

    waveform: str = "ofdm"
    devices: int = 6
    runs: int = 2
    bursts: int = 100  # for each device in each run
    snr_db: float = 20.0
    continuous: bool = False
    seed: int = 0
    keying_flaws: bool = False  # whether FSK and OOK devices differ in their clocks and keying
    oscillator: Oscillator = "crystal"

    def __post_init__(self) -> None:
        for name, values, choices in (
            ("waveform", self.waveform.split(","), WAVEFORMS),
            ("oscillator", [self.oscillator], get_args(Oscillator)),
        ):
            if not {value.strip() for value in values} <= {*choices}:
                given, allowed = ",".join(values), ", ".join(choices)
                raise SettingError(f"the {name} is '{given}', but must be one of {allowed}")
        for name, lowest in ("devices", 1), ("runs", 1), ("bursts", 1), ("seed", 0):
            if (value := getattr(self, name)) < lowest:
                raise SettingError(f"{name} is {value}, but must be at least {lowest}")
        if not -100 <= self.snr_db <= math.inf:
            raise SettingError(f"the SNR is {self.snr_db} dB, but must be at least -100")

    def waveform_of(self, number: int) -> Waveform:
        sent = [WAVEFORMS[name.strip()] for name in self.waveform.split(",")]
        return replace(sent[0], make_burst=sent[(number - 1) % len(sent)].make_burst)

    def device(self, number: int) -> Device:
        rng = np.random.default_rng([self.seed, number])
        plain = Device.draw(rng)
        flawed = plain.with_keying_flaws(self.waveform_of(number).sample_rate, rng)
        return (flawed if self.keying_flaws else plain).with_oscillator(self.oscillator, rng)

    def receive(self, device: int, run: int) -> Iterator[tuple[Samples, bool]]:
        """One device's run as stretches of samples, each with whether it is a burst."""
        rng = np.random.default_rng([self.seed, device, run])
        transmitter, conditions = self.device(device), Conditions.draw(rng)

        def heard(x: Samples) -> Samples:
            return impairments.add_noise(x, self.snr_db, rng) * impairments.amplitude(_LEVEL_DB)

        def gap() -> Iterator[tuple[Samples, bool]]:
            if not self.continuous:
                yield heard(np.zeros(rng.integers(*_GAP_SAMPLES), np.complex64)), False

        for _ in range(self.bursts):
            yield from gap()
            yield heard(transmit(self.waveform_of(device), transmitter, conditions, rng)), True
        yield from gap()


def simulate(
    folder: str | os.PathLike, scene: Scene, layout: Literal["sigmf", "oracle"] = "sigmf"
) -> None:
    """Write a recording for each device and run into a new or empty folder."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingError(f"{folder}: it exists, and is not an empty folder; choose another")
    write = writing.write_oracle if layout == "oracle" else writing.write_sigmf
    with atomically(folder) as scratch:
        for run in range(1, scene.runs + 1):
            for device in range(1, scene.devices + 1):
                write(scratch, device, run, scene.waveform_of(device), scene.receive(device, run))
