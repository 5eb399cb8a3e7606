# SPDX-License-Identifier: GPL-3.0-or-later
"""Memory and time on large inputs of simulated OFDM. It needs 21 GB of scratch space.

large_inputs.py [tree] [file] [files]
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.simulation.waveforms import WAVEFORMS
from gnuradio.rffi.simulation.writing import write_oracle

SCENE = simulation.Scene(devices=16, runs=4, bursts=200, seed=1)
ORACLE_SAMPLES = 20_006_400
MOST_GROWTH = 12

# A child starts out as large as its parent, so a small one starts the command.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost(*arguments):
    """A command's seconds, and its peak resident megabytes."""
    command = [sys.executable, "-c", LAUNCHER, "rffi", *map(str, arguments)]
    started = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return time.perf_counter() - started, json.loads(result.stdout) * 1024 / 1e6


def heard(device, run):
    return np.concatenate([stretch for stretch, _ in SCENE.receive(device, run)])


def tree(folder, model):
    for device in range(1, SCENE.devices + 1):
        for run in range(1, SCENE.runs + 1):
            samples = np.resize(heard(device, run), ORACLE_SAMPLES)
            write_oracle(folder, device, run, WAVEFORMS["ofdm"], [(samples, False)])
    size = sum(path.stat().st_size for path in folder.rglob("*-data"))
    seconds, megabytes = cost("train", folder, "-o", folder / "tree.onnx")

    found = training.collect_bursts(rffi.find_recordings(folder))
    bursts = [burst for device in found.devices.values() for burst in device.bursts]
    tenths = Counter(
        int(burst.record["sample_start"][0]) * 10 // ORACLE_SAMPLES for burst in bursts
    )
    shares = [tenths[tenth] / len(bursts) for tenth in range(10)]
    files = len({burst.path for burst in bursts})
    results.print(
        f"train on {size / 1e9:.1f} GB: {seconds:.0f} s, {megabytes:.0f} MB. It keeps "
        f"{len(bursts)} bursts from {files} of {len(found.recordings)} files, with "
        f"{min(shares):.1%} to {max(shares):.1%} of them in each tenth of a file."
    )
    return megabytes < 2000 and files == len(found.recordings) and min(shares) > 0.08


def show_growth(title, commands, inputs):
    costs = {name: [cost(*command(path)) for path in inputs] for name, command in commands.items()}
    rows = [
        [
            name,
            f"{small[0]:.1f}",
            f"{large[0]:.1f}",
            f"{large[0] / small[0]:.1f}",
            f"{large[1]:.0f}",
        ]
        for name, (small, large) in costs.items()
    ]
    show_table([title, "A tenth, s", "All, s", "Ratio", "All, MB"], rows)
    return costs, all(large[0] <= MOST_GROWTH * small[0] for small, large in costs.values())


def file(folder, model):
    samples, paths = heard(1, 2), []
    for size in 4e8, 4e9:
        paths.append(folder / f"{size:.0f}" / "device-1" / "x_2450M_5000k.cf32")
        paths[-1].parent.mkdir(parents=True)
        with paths[-1].open("wb") as out:
            for _ in range(round(size / samples.nbytes)):
                samples.tofile(out)
    commands = {
        "identify": lambda path: ("identify", model, path, "--json"),
        "evaluate": lambda path: ("evaluate", model, path),
        "inspect --plot": lambda path: ("inspect", path, "--plot", folder / "x.png"),
    }
    costs, is_linear = show_growth("One file of 4 GB", commands, paths)
    return is_linear and costs["identify"][1][1] < 400


def files(folder, model):
    @cache
    def bursts(device):
        return [x[:1024] for x, is_burst in SCENE.receive(device, 2) if is_burst]

    for count in 5_000, 50_000:
        for number in range(count):
            device = number % 5 + 1
            path = folder / str(count) / f"device-{device}" / f"{number}_2450M_5000k.cf32"
            path.parent.mkdir(parents=True, exist_ok=True)
            bursts(device)[number // 5 % SCENE.bursts].astype(np.complex64).tofile(path)
    commands = {
        "identify": lambda path: ("identify", model, path, "--json"),
        "evaluate": lambda path: ("evaluate", model, path),
        "train": lambda path: ("train", path, "-o", folder / "files.onnx"),
        "inspect": lambda path: ("inspect", path),
    }
    return show_growth("50,000 files", commands, [folder / "5000", folder / "50000"])[1]


def main(folder):
    simulation.simulate(folder / "scene", simulation.Scene(devices=5, runs=1, seed=SCENE.seed))
    cost("train", folder / "scene", "-o", model := folder / "model.onnx")
    met = []
    for experiment in tree, file, files:
        if experiment.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory(dir=folder) as own:
                met.append(experiment(Path(own), model))
    return all(met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(None if main(Path(scratch)) else "A figure falls short.")
