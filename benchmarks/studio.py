# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated recordings for the accuracy benchmarks."""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import joblib
import numpy as np
from figures import HEADINGS, cells
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.recordings import Recording
from gnuradio.rffi.simulation import Scene, impairments, writing

ENROLLED, STRANGERS = range(1, 11), range(11, 17)
TEST_RUNS, TEST_BURSTS = (2, 3, 4), 20
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))

Rows = dict[str, np.ndarray]


def steady(share: float) -> float:
    return 0


@lru_cache(maxsize=64)
def _stretches(scene: Scene, device: int, run: int) -> list[np.ndarray]:
    return [samples for samples, _ in scene.receive(device, run)]


class Studio:
    """Writes one draw's recordings. `change` may put another burst in the place of each."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.scene, self.rng = folder, Scene(seed=seed), np.random.default_rng(seed)

    def record(self, scene, devices, runs=(1,), change=lambda burst: burst) -> list[Recording]:
        """Each device in a file of its own."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for device in devices:
            for run in runs:
                heard = ((change(x) if on else x, on) for x, on in scene.receive(device, run))
                writing.write_sigmf(folder, device, run, scene.waveform_of(device), heard)
        return rffi.find_recordings(folder)

    def later(
        self,
        scene: Scene,
        devices: Iterable[int] = (*ENROLLED, *STRANGERS),
        ppm: Callable[[float], float] = steady,
        bursts: int = TEST_BURSTS,
    ) -> list[Recording]:
        """A file for each test run, in which the devices take turns in a new order each round.

        `ppm` gives how far each burst's carrier is moved, from the share of the run that is past.
        """
        folder, scene = Path(tempfile.mkdtemp(dir=self.folder)), replace(scene, bursts=bursts)
        waveform, devices = scene.waveform_of(1), list(devices)
        for run in TEST_RUNS:
            rng = np.random.default_rng([scene.seed, run])
            turns = [(n, each) for n in range(bursts) for each in rng.permutation(devices).tolist()]
            sent, marks, start = {d: _stretches(scene, d, run) for d in devices}, [], 0
            # A file of one device is labelled by its folder, and not by its marks.
            own = writing.device_name(devices[0]) if len(devices) == 1 else ""
            (stem := folder / f"run{run}" / own / "all").parent.mkdir(parents=True)
            with stem.with_suffix(".sigmf-data").open("wb") as file:
                for place, (turn, device) in enumerate(turns):
                    gap, burst = sent[device][2 * turn : 2 * turn + 2]
                    shift = 1e-6 * ppm(place / len(turns)) * waveform.frequency
                    burst = impairments.shift_frequency(burst, shift / waveform.sample_rate)
                    np.concatenate([gap, burst]).astype(np.complex64).tofile(file)
                    marks.append((start + len(gap), len(burst), writing.device_name(device)))
                    start += len(gap) + len(burst)
                gap.astype(np.complex64).tofile(file)
            keys = "core:sample_start", "core:sample_count", "core:label"
            metadata = {
                "global": {"core:datatype": "cf32_le", "core:sample_rate": waveform.sample_rate},
                "captures": [{"core:sample_start": 0, "core:frequency": waveform.frequency}],
                "annotations": [dict(zip(keys, mark, strict=True)) for mark in marks],
            }
            stem.with_suffix(".sigmf-meta").write_text(json.dumps(metadata))
        return rffi.find_recordings(folder)


def over_draws(experiment: Callable[[Studio], Rows], draws: int) -> dict[str, list[np.ndarray]]:
    def one(seed: int) -> Rows:
        with tempfile.TemporaryDirectory() as scratch:
            return experiment(Studio(Path(scratch), seed))

    gathered, seeds = defaultdict(list), range(FIRST_SEED, FIRST_SEED + draws)
    for outcomes in joblib.Parallel(-1)(map(joblib.delayed(one), seeds)):
        for name, rows in outcomes.items():
            gathered[name].append(rows)
    return gathered


def show(outcomes: dict[str, list[np.ndarray]]) -> None:
    rows = [[name, len(draws), *cells(draws)] for name, draws in outcomes.items()]
    show_table(["Simulated", "Draws", *HEADINGS], rows)
