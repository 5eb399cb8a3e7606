# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated devices, and what a receiver hears of them in one run.

The ranges are a judgement of cheap radios, not a measurement. They are fixed so that no
method can be helped by changing them.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..phasors import phasor
from . import impairments
from .impairments import Samples
from .waveforms import Keying, Waveform

Oscillator = Literal["crystal", "resonator", "handheld"]

# Of a SAW resonator: how far units lie apart, and the range of their wander.
_RESONATOR_PPM = 95
_WANDER_PPM = {"resonator": (0.5, 5), "handheld": (5, 10)}
_CLOCK_JITTER = 1e-4  # of an RC clock, from burst to burst


@dataclass(frozen=True)
class Device:
    """The flaws that stay with one transmitter."""

    oscillator_ppm: float
    iq_gain_db: float
    iq_skew: float
    leakage_dbc: float
    leakage_phase: float
    back_off_db: float
    phase_noise: float
    keying: Keying = field(default_factory=Keying)
    clock_jitter: float = 0.0
    wander_ppm: float = 0.0  # of the carrier, from burst to burst

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Device":
        return cls(
            oscillator_ppm=rng.uniform(-10, 10),
            iq_gain_db=rng.uniform(-0.5, 0.5),
            iq_skew=np.radians(rng.uniform(-3, 3)),
            leakage_dbc=rng.uniform(-40, -25),
            leakage_phase=rng.uniform(0, 2 * np.pi),
            back_off_db=rng.uniform(6, 10),
            phase_noise=np.radians(rng.uniform(1, 3)),
        )

    def with_keying_flaws(self, sample_rate: float, rng: np.random.Generator) -> "Device":
        """With an RC clock, and the spread of real FSK gauges and OOK thermometers of one model."""
        keying = Keying(
            symbol_period=1 + rng.uniform(-0.003, 0.003),
            deviation=1 + rng.uniform(-0.095, 0.095),
            pulse_width=1 + rng.uniform(-0.0075, 0.0075),
            pulse_chirp=rng.uniform(0, 120) / sample_rate,
        )
        return replace(self, keying=keying, clock_jitter=_CLOCK_JITTER)

    def with_oscillator(self, oscillator: Oscillator, rng: np.random.Generator) -> "Device":
        if oscillator == "crystal":
            return self
        wander = float(np.exp(rng.uniform(*np.log(_WANDER_PPM[oscillator]))))
        return replace(self, oscillator_ppm=rng.uniform(-1, 1) * _RESONATOR_PPM, wander_ppm=wander)


def draw_echoes(shape: tuple[int, ...], rng: np.random.Generator) -> Samples:
    """Channels of shape (*shape, 3), with echoes within 2 dB of -12, -18 and -25 dB."""
    levels = np.array([-12, -18, -25]) + rng.uniform(-2, 2, (*shape, 3))
    phases = rng.uniform(0, 2 * np.pi, levels.shape)
    return impairments.amplitude(levels) * phasor(phases)


@dataclass(frozen=True)
class Conditions:
    """What changes for a device from one run to the next."""

    drift_ppm: float
    power_db: float
    echoes: Samples

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Conditions":
        return cls(rng.normal(0, 0.15), rng.uniform(-3, 3), draw_echoes((), rng))


def transmit(
    waveform: Waveform, device: Device, conditions: Conditions, rng: np.random.Generator
) -> Samples:
    """One burst as it reaches the receiver, before noise, with a new payload and timing."""
    clock_error = (device.oscillator_ppm + conditions.drift_ppm) * 1e-6
    # Nothing is drawn for a flaw that the device lacks, so that the other draws stay as they are.
    jitter, wander = (
        rng.normal(0, each) if each else 0 for each in (device.clock_jitter, device.wander_ppm)
    )
    keying = replace(device.keying, symbol_period=device.keying.symbol_period + jitter)
    x = waveform.make_burst(rng, keying)
    x = impairments.unbalance_iq(x, device.iq_gain_db, device.iq_skew)
    x = impairments.add_carrier(x, device.leakage_dbc, device.leakage_phase)
    x = impairments.compress(x, device.back_off_db)
    x = impairments.add_phase_noise(x, device.phase_noise, rng)
    x = impairments.retime(x, rng.uniform(), clock_error)
    offset = (clock_error + wander * 1e-6) * waveform.frequency / waveform.sample_rate
    x = impairments.shift_frequency(x, offset, rng.uniform(0, 2 * np.pi))
    x = impairments.add_echoes(x, conditions.echoes)
    return x * impairments.amplitude(conditions.power_db)
