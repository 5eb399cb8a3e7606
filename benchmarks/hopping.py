# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated devices that hop and overlap, beside the same devices by turns on one channel.

hopping.py [FIRST_SEED]
"""

import logging
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from figures import HEADINGS, cells, judged, trained
from gnuradio import rffi
from gnuradio.rffi import simulation
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.evaluation.outcomes import MISSED

DRAWS, ENROLLED, STRANGERS, BURSTS = 5, 5, 3, 40
PLANS = {
    "lora": (tuple(867.1e6 + 200e3 * np.arange(8)), 2e6),
    "gfsk": ((2420e6, 2426e6, 2432e6), 20e6),
}


def on_another_day(scene):
    """The outcomes of the marked bursts, and the number of verdicts with the marks hidden."""
    with tempfile.TemporaryDirectory() as scratch:
        simulation.simulate(scratch, scene)
        devices = [f"device-{number + 1}" for number in range(ENROLLED)]
        first = rffi.find_recordings(Path(scratch, "run1"))
        model = trained(
            [each for each in first if each.device in devices], channel_plan=scene.channel_plan
        )
        later = rffi.find_recordings(Path(scratch, "run2"))
        rows = judged(model, later)
        verdicts = sum(1 for _ in rffi.identify(model, [replace(later[0], marks=None)]))
    return rows, verdicts


def main(first_seed=0):
    table = []
    for waveform, (channels, rate) in PLANS.items():
        one = simulation.Scene(
            waveform, ENROLLED + STRANGERS, bursts=BURSTS, keying_flaws=True, overlap=0
        )
        hopping = replace(one, channel_plan=channels, sample_rate=rate, overlap=0.2)
        for title, scene in ("one channel", one), (f"{len(channels)} channels", hopping):
            seeds = range(int(first_seed), int(first_seed) + DRAWS)
            draws, counts = zip(
                *(on_another_day(replace(scene, seed=s)) for s in seeds), strict=True
            )
            sent = DRAWS * scene.devices * BURSTS
            found = sum(np.count_nonzero(rows["status"] != MISSED) for rows in draws)
            table.append([f"{waveform}, {title}", sent, found, sum(counts) - found, *cells(draws)])
    show_table(["Simulated", "Sent", "Found", "Other verdicts", *HEADINGS], table)


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    main(*sys.argv[1:])
