# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts on simulated bursts that collide, or lie under a steady interferer.

crowded_band.py [WAVEFORM [FIRST_SEED]]
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.simulation.impairments import add_noise, amplitude, unit_power
from gnuradio.rffi.simulation.radio import Conditions, transmit
from gnuradio.rffi.simulation.waveforms import WAVEFORMS

DRAWS, ENROLLED, EVENTS = 5, 6, 120
SNR_DB, LEVEL_DB = 20, -20
OUTCOMES = ["a sender named", "another named", "unknown", "unsure", "not found"]

# By name: the later burst's share of overlap and its level in dB, or the interferer's level.
COLLISIONS = {
    f"Collision: {overlap:.0%} overlap, {level} dB": (overlap, level)
    for overlap in (0.1, 1)
    for level in (0, -10, -20)
}
INTERFERERS = {
    f"Steady {kind}: {level} dB": (kind, level)
    for kind in ("tone", "noise")
    for level in (-20, -15, -10, 0)
}


def events(scene, rng, overlap=None, level_db=0):
    """A stream of bursts from enrolled devices on another day, and each one's span and senders."""
    conditions = [Conditions.draw(rng) for _ in range(ENROLLED)]

    def burst(index):
        device = scene.device(index + 1)
        return unit_power(transmit(WAVEFORMS[scene.waveform], device, conditions[index], rng))

    parts, truth, place = [], [], 0
    for _ in range(EVENTS):
        senders = rng.choice(ENROLLED, 1 if overlap is None else 2, replace=False)
        x = burst(senders[0])
        if overlap is not None:
            delay, later = round(len(x) * (1 - overlap)), burst(senders[1]) * amplitude(level_db)
            x = np.pad(x, (0, max(delay + len(later) - len(x), 0)))
            x[delay : delay + len(later)] += later
        parts += [np.zeros(4000), x]
        place += 4000 + len(x)
        truth.append((place - len(x), place, {f"device-{index + 1}" for index in senders}))
    return np.concatenate([*parts, np.zeros(4000)]).astype(np.complex64), truth


def with_interferer(x, kind, level_db, rng):
    if kind == "noise":
        return add_noise(x, -level_db, rng)
    return x + amplitude(level_db) * np.exp(2j * np.pi * rng.uniform(-0.4, 0.4) * np.arange(len(x)))


def outcomes(model, path, x, truth, rng):
    """For each event, the worst of the verdicts that touch it."""
    (add_noise(x, SNR_DB, rng) * amplitude(LEVEL_DB)).astype(np.complex64).tofile(path)
    verdicts = list(rffi.identify(model, rffi.find_recordings(path)))
    for start, end, senders in truth:
        own = [
            v
            for v in verdicts
            if v["sample_start"] < end and v["sample_start"] + v["sample_count"] > start
        ]
        names = {verdict["device"] for verdict in own} - {None}
        if names:
            yield "a sender named" if names <= senders else "another named"
        else:
            yield min((verdict["status"] for verdict in own), default="not found")


def main(folder, waveform="ofdm", first_seed=0):
    tallies = defaultdict(Counter)
    for seed in range(int(first_seed), int(first_seed) + DRAWS):
        scene = simulation.Scene(waveform, devices=ENROLLED, runs=1, seed=seed)
        simulation.simulate(folder / str(seed), scene)
        model = training.train(training.collect_bursts(rffi.find_recordings(folder / str(seed))))
        rng = np.random.default_rng(seed)
        alone, truth = events(scene, rng)
        cases = {"Alone": (alone, truth)}
        cases |= {name: events(scene, rng, *case) for name, case in COLLISIONS.items()}
        cases |= {
            name: (with_interferer(alone, *case, rng), truth) for name, case in INTERFERERS.items()
        }
        for name, case in cases.items():
            tallies[name].update(outcomes(model, folder / "air.cf32", *case, rng))
    rows = [
        [name, *(f"{tally[outcome] / tally.total():.1%}" for outcome in OUTCOMES)]
        for name, tally in tallies.items()
    ]
    show_table([f"Simulated {waveform}", *OUTCOMES], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
