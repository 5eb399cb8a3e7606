# SPDX-License-Identifier: GPL-3.0-or-later
"""What is read of a transmitter, and how far each reading is expected to move.

A trait that `measure_modulation` gives needs only its entry here. The figures are a judgement of
cheap radios; a device's own recordings can only be judged less steady than these allow.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# The period of a carrier that never looks like another, in Hz.
NO_PERIOD = 1e12


class Tuning(NamedTuple):
    sample_rate: float  # at which bursts are read
    frequency: float  # in Hz; it turns parts per million into offsets
    is_stated: bool = False  # whether the recordings gave that frequency
    channels: tuple[float, ...] = ()  # among which devices hop, in rising order

    @classmethod
    def of(
        cls, sample_rate: float, frequency: float | None, channels: tuple[float, ...] = ()
    ) -> "Tuning":
        """Where recordings state no frequency, the ISM band that such a rate is used in."""
        usual = 2.45e9 if sample_rate >= 4e6 else 868e6
        return cls(sample_rate, frequency or usual, bool(frequency), channels)

    def stream_offsets(self, records: np.ndarray) -> np.ndarray:
        """From the model's frequency to each burst's stream's, which is 0 if either is unknown."""
        return np.nan_to_num(records["frequency"] - self.frequency) * self.is_stated

    def origins(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A carrier f in a burst's windows has the offset (origin + f) * scale, in Hz.

        With channels, it counts from the nearest. An oscillator's error is a share of that
        channel's frequency, and the scale makes it the same share of the model's.
        """
        streams = self.stream_offsets(records)
        if not self.channels:
            return streams + records["window_shift"], np.ones(len(records))
        channels, tuned_to = np.array(self.channels), self.frequency + streams
        borders = (channels[1:] + channels[:-1]) / 2
        nearest = channels[np.searchsorted(borders, tuned_to + records["burst_shift"])]
        return tuned_to - nearest + records["window_shift"], self.frequency / nearest

    def hertz(self, ppm: float) -> float:
        return ppm * 1e-6 * self.frequency


class Deviation(NamedTuple):
    """A standard deviation, made of independent parts."""

    absolute: float = 0  # in the trait's unit
    relative: float = 0  # of the trait's value
    ppm: float = 0  # of the radio frequency, for a trait in Hz
    samples: float = 0  # for a trait in microseconds

    def at(self, value: np.ndarray, tuning: Tuning) -> np.ndarray:
        fixed = self.absolute + tuning.hertz(self.ppm) + 1e6 * self.samples / tuning.sample_rate
        return np.hypot(fixed, self.relative * np.nan_to_num(value))


@dataclass(frozen=True)
class Trait:
    name: str
    unit: str
    drift: Deviation  # of a device's mean, from one run to the next
    wander: Deviation  # from one transmission to the next, until a device's own is known
    # What it counts for where the enrolled devices agree on it, since strangers may not.
    least_weight: float = 0.03
    measured_as: str | None = None  # its field in a burst's `modulation`
    # The share of its measuring error's variance that a channel makes, and averaging leaves.
    lasting_error: float = 0

    def scale(self, sample_rate: float) -> float:
        """From samples, or cycles per sample, to its unit."""
        return {"Hz": sample_rate, "Bd": sample_rate, "us": 1e6 / sample_rate}.get(self.unit, 1)


def _relative_to_template(name: str) -> Trait:
    return Trait(name, "deviations", Deviation(0.2), Deviation(1), lasting_error=0.5)


# Its drift is a plain crystal's: oscillators.py has the other classes.
CARRIER = Trait("carrier_offset", "Hz", Deviation(ppm=0.15), Deviation(ppm=0.75), 1, "carrier")
# Many clocks are RC oscillators in a microcontroller.
SYMBOL_RATE = Trait(
    "symbol_rate", "Bd", Deviation(relative=1e-3), Deviation(relative=1e-3), 0.3, "symbol_rate"
)
DEVIATION = Trait(
    "deviation", "Hz", Deviation(relative=8e-4), Deviation(relative=1.2e-3), 0.3, "deviation"
)
TURN_ON = Trait("turn_on", "Hz", Deviation(50, 0.25), Deviation(200, 0.25), 0.03, "turn_on")
# Echoes and the receiver's filter move an edge by a part of a sample.
PULSE_WIDTH = Trait(
    "pulse_width",
    "us",
    Deviation(relative=4e-3, samples=0.3),
    Deviation(relative=5e-3),
    0.3,
    "pulse_width",
)
EDGE_TIME = Trait(
    "edge_time",
    "us",
    Deviation(relative=0.2, samples=1.5),
    Deviation(relative=0.2),
    0.03,
    "edge_time",
)
PULSE_CHIRP = Trait(
    "pulse_chirp", "Hz", Deviation(10, 0.12), Deviation(10, 0.1), 0.3, "pulse_chirp"
)
# Against the pulses or the preamble, which pass the same channel.
LEAKAGE_I = Trait("leakage_i", "ratio", Deviation(0.0015), Deviation(0.005), 0.03, "leakage_i")
LEAKAGE_Q = Trait("leakage_q", "ratio", Deviation(0.0015), Deviation(0.005), 0.03, "leakage_q")
# Against FSK's tones, which a channel gives other gains than it gives the carrier.
LEAKAGE = Trait("leakage", "ratio", Deviation(0.001, 0.13), Deviation(0.01), 0.03, "leakage")
IMAGE = Trait("image", "ratio", Deviation(0.001, 0.07), Deviation(0.01), 0.03, "image")
# Echoes turn the leakage and the image by as many radians as they change their sizes.
IMAGE_COS = Trait("image_cos", "ratio", Deviation(0.19), Deviation(0.2), 0.03, "image_cos")
IMAGE_SIN = Trait("image_sin", "ratio", Deviation(0.19), Deviation(0.2), 0.03, "image_sin")
# Of wide signals. Only migrated models have the learned ones.
FLAWS = [_relative_to_template(name) for name in ("leakage_power", "compression", "iq_imbalance")]
LEARNED = [_relative_to_template(f"learned_{number}") for number in (1, 2, 3)]

TRAITS = [
    *(CARRIER, SYMBOL_RATE, DEVIATION, TURN_ON, PULSE_WIDTH, EDGE_TIME, PULSE_CHIRP),
    *(LEAKAGE_I, LEAKAGE_Q, LEAKAGE, IMAGE, IMAGE_COS, IMAGE_SIN, *FLAWS, *LEARNED),
]
# Each trait's place in a row of readings. The carrier's is 0, there and in every kind.
COLUMN = {trait.name: column for column, trait in enumerate(TRAITS)}
