# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures on two public data sets. docs/results.md says where they are and how to lay them out.

Usage: real_recordings.py DATA_FOLDER [SEED...]
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, table
from gnuradio.rffi.recordings import read_windows
from gnuradio.rffi.windowing import Windowing

PACKET_SAMPLES, EDGE_TOLERANCE = 2570, 256


def run_rffi(*arguments: object) -> str:
    command = ["rffi", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def lora_figures(folder: Path, boards: str, seed: str, model: Path) -> list[object]:
    """Enrol from the cabled run, and test over the air."""
    names = [f"esp32{board}" for board in boards]
    cabled = [folder / "cabled" / name for name in names]
    started = time.perf_counter()
    run_rffi("train", *cabled, "-o", model, "--sample-rate", "250e3", "--seed", seed)
    seconds = time.perf_counter() - started

    lines = run_rffi("identify", model, folder / "room", "--json").splitlines()
    verdicts = [(verdict, Path(verdict["file"]).parent.name) for verdict in map(json.loads, lines)]
    enrolled = [(verdict, sender) for verdict, sender in verdicts if sender in names]
    shares = (
        fmean(verdict["nearest"] == sender for verdict, sender in enrolled),
        fmean(verdict["device"] == sender for verdict, sender in enrolled),
        fmean(
            verdict["status"] == "unknown" for verdict, sender in verdicts if sender not in names
        ),
    )
    judged_once = list(Counter(verdict["file"] for verdict, _ in verdicts).values()).count(1)
    files = len(list((folder / "room").rglob("*.cfile")))
    return [boards, seed, f"{judged_once}/{files}", *(f"{s:.3f}" for s in shares), f"{seconds:.0f}"]


def tpms_figures(folder: Path) -> str:
    """A packet counts if one burst alone overlaps it, and both of its edges are close."""
    bursts = {
        recording.path: [
            (int(records["sample_start"][0]), int(records["sample_count"][0]))
            for _, records in read_windows(recording, Windowing())
        ]
        for recording in rffi.find_recordings(folder)
    }
    with (folder / "packets.csv").open(newline="") as file:
        packets = [(folder / row["file"], int(row["sample_start"])) for row in csv.DictReader(file)]
    found = 0
    for path, start in packets:
        end = start + PACKET_SAMPLES
        errors = [
            max(abs(first - start), abs(first + count - end))
            for first, count in bursts[path]
            if first < end and first + count > start
        ]
        found += len(errors) == 1 and errors[0] <= EDGE_TOLERANCE
    total = sum(map(len, bursts.values()))
    return f"TPMS: {found} of {len(packets)} packets found as one burst, of {total} bursts in all"


def main(data: Path, seeds: list[str]) -> None:
    results.print(tpms_figures(data / "tpms-vdo"))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            lora_figures(data / "lora-heltec6", boards, seed, Path(scratch, "model.onnx"))
            for boards in ("ABCD", "CDEF", "ABEF")
            for seed in seeds
        ]
    headings = "Enrolled", "Seed", "One verdict", "Closed-set", "AKS", "AUS", "Training, s"
    results.print(table(headings, rows))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or ["0"])
