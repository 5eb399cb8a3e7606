# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole recordings of simulated devices."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..errors import SettingError
from ..files import atomically
from ..recordings.marks import Mark
from . import impairments, writing
from .air import Band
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

    With a `channel_plan` in Hz, each burst is sent on one of those channels: drawn afresh if the
    devices are `hopping`, and else taken in turn by the devices. `sample_rate` is the receiver's.
    With `overlap`, a run is one recording of all devices, in which that share of the bursts
    overlaps another, on another channel if there is one.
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
    channel_plan: tuple[float, ...] = ()
    hopping: bool = True
    sample_rate: float | None = None
    overlap: float | None = None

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
        if self.overlap is not None and not 0 <= self.overlap <= 1:
            raise SettingError(f"overlap is {self.overlap}, but must be a share from 0 to 1")
        _ = self.band

    @cached_property
    def band(self) -> Band:
        return Band.of(self.waveform_of(1), self.sample_rate, self.channel_plan)

    def waveform_of(self, number: int) -> Waveform:
        sent = [WAVEFORMS[name.strip()] for name in self.waveform.split(",")]
        own = sent[(number - 1) % len(sent)]
        return replace(own, sample_rate=sent[0].sample_rate, frequency=sent[0].frequency)

    def device(self, number: int) -> Device:
        rng = np.random.default_rng([self.seed, number])
        plain = Device.draw(rng)
        flawed = plain.with_keying_flaws(self.waveform_of(number).sample_rate, rng)
        return (flawed if self.keying_flaws else plain).with_oscillator(self.oscillator, rng)

    def receive(self, device: int, run: int) -> Iterator[tuple[Samples, bool]]:
        """One device's run as stretches of samples, each with whether it is a burst."""
        rng = np.random.default_rng([self.seed, device, run])
        send = self._sender(device, rng)
        for _ in range(self.bursts):
            yield from ((x, False) for x in self._gap(rng))
            yield self._heard(send(self._channel(device, rng)), rng), True
        yield from ((x, False) for x in self._gap(rng))

    def receive_all(self, run: int) -> Iterator[tuple[Samples, list[Mark]]]:
        """All devices by turns, as stretches of samples, each with the bursts that it holds."""
        rng, numbers = np.random.default_rng([self.seed, 0, run]), range(1, self.devices + 1)
        senders = {n: self._sender(n, np.random.default_rng([self.seed, n, run])) for n in numbers}
        # This share of the stretches holds two bursts.
        double = (self.overlap or 0) / (2 - (self.overlap or 0))
        waiting = deque(n for _ in range(self.bursts) for n in rng.permutation(numbers).tolist())
        while waiting:
            yield from ((x, []) for x in self._gap(rng))
            x, marks, taken = np.zeros(0, np.complex64), list[Mark](), None
            for _ in range(min(1 + (rng.random() < double), len(waiting))):
                if marks and marks[0].device == writing.device_name(waiting[0]):
                    break
                taken = self._channel(number := waiting.popleft(), rng, taken)
                burst, start = senders[number](taken), int(rng.uniform(0, 0.9) * len(x))
                x = np.pad(x, (0, max(start + len(burst) - len(x), 0)))
                x[start : start + len(burst)] += burst
                half = self.waveform_of(number).width * self.waveform_of(number).sample_rate / 2
                name = writing.device_name(number)
                marks.append(Mark(start, len(burst), name, taken - half, taken + half))
            yield self._heard(x, rng), marks
        yield from ((x, []) for x in self._gap(rng))

    def _sender(self, number: int, rng: np.random.Generator) -> Callable[[float], Samples]:
        """From a channel to the device's next burst on it, before noise."""
        waveform, device, conditions = (
            self.waveform_of(number),
            self.device(number),
            Conditions.draw(rng),
        )

        def send(channel: float) -> Samples:
            x = transmit(replace(waveform, frequency=channel), device, conditions, rng)
            return self.band.place(x, waveform.sample_rate, channel)

        return send

    def _channel(self, device: int, rng: np.random.Generator, taken: float | None = None) -> float:
        channels = self.band.channels
        if not self.hopping or len(channels) == 1:
            return channels[(device - 1) % len(channels)]
        return float(rng.choice([channel for channel in channels if channel != taken]))

    @property
    def _oversampling(self) -> float:
        return self.band.sample_rate / self.waveform_of(1).sample_rate

    def _heard(self, x: Samples, rng: np.random.Generator) -> Samples:
        """A wider band holds more noise, of the same density."""
        snr_db = self.snr_db - 10 * math.log10(self._oversampling)
        return impairments.add_noise(x, snr_db, rng) * impairments.amplitude(_LEVEL_DB)

    def _gap(self, rng: np.random.Generator) -> Iterator[Samples]:
        if not self.continuous:
            count = round(rng.integers(*_GAP_SAMPLES) * self._oversampling)
            yield self._heard(np.zeros(count, np.complex64), rng)


def simulate(
    folder: str | os.PathLike, scene: Scene, layout: Literal["sigmf", "oracle"] = "sigmf"
) -> None:
    """Write each run into a new or empty folder: a recording of each device, or one of all."""
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SettingError(f"{folder}: it exists, and is not an empty folder; choose another")
    if layout == "oracle" and scene.overlap is not None:
        raise SettingError("ORACLE's layout has one device in a file; leave out --overlap")
    write = writing.write_oracle if layout == "oracle" else writing.write_sigmf
    with atomically(folder) as scratch:
        for run in range(1, scene.runs + 1):
            if scene.overlap is not None:
                writing.write_marked(scratch / f"run{run}", scene.band, scene.receive_all(run))
                continue
            for device in range(1, scene.devices + 1):
                write(scratch, device, run, scene.band, scene.receive(device, run))
