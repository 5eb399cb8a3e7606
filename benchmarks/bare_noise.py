# SPDX-License-Identifier: GPL-3.0-or-later
"""Ten minutes of each simulated noise, as the real household's model and a survey hear it.

Usage: bare_noise.py DATA_FOLDER
"""

import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.watching import AlertRules, Watch
from household import RATE, halves, model_of
from scipy import signal

SECONDS, PIECE = 600, 2_500_000


def pulsing(x, times, rng):
    """As a PortaPack's rises by 6 dB every 29 ms."""
    return x * np.where(times % 0.029 < 0.006, 2, 1)


def clicking(x, times, rng):
    """Twenty sparks a second, each of which dies away in 40 us."""
    sparks = np.zeros(len(x))
    sparks[rng.integers(len(x), size=round(20 * len(x) / RATE))] = 30
    return x * (1 + signal.lfilter([1], [1, -0.9], sparks))


def coloured(x, times, rng):
    return x + signal.lfilter([0.5], [1, -0.99], x)


def swinging_dc(x, times, rng):
    return x + 30 * np.exp(-(times % 2) / 0.02) * np.cos(2 * np.pi * 20 * (times % 2))


def wandering_spur(x, times, rng):
    return x + 3 * np.exp(2j * np.pi * (40e3 * times + 1e4 * np.sin(times / 5)))


def flickering_8_bit(x, times, rng):
    return np.rint(0.2 * x + 0.3)


def white(x, times, rng):
    return x


def heard(model, noise, path):
    rng = np.random.default_rng(0)
    with path.open("wb") as file:
        for first in range(0, round(SECONDS * RATE), PIECE):
            x = rng.standard_normal(2 * PIECE, np.float32).view("c8")
            (noise(x, (first + np.arange(PIECE)) / RATE, rng) / 128).astype("c8").tofile(file)
    tally, now = Counter(), 0
    watch = Watch(AlertRules(), model.card.devices, clock=lambda: now)
    for verdict in rffi.identify(model, rffi.find_recordings(path)):
        now = verdict["sample_start"] / RATE
        tally.update([verdict["status"]], alerts=len(watch.hear(verdict)))
    rows = len(rffi.survey(path).transmitters)
    return [*(tally[key] for key in ("known", "alerts", "unknown", "unsure")), rows]


def main(data, path):
    first, _ = halves(data / "ism-433")
    model = model_of(first, first)
    noises = white, pulsing, clicking, coloured, swinging_dc, wandering_spur, flickering_8_bit
    rows = [[each.__name__.replace("_", " "), *heard(model, each, path)] for each in noises]
    show_table(["Simulated noise", "Names", "Alerts", "Unknown", "Unsure", "Surveyed"], rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch, "noise_433.92M_250k.cf32"))
