# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method on two public data sets. docs/results.md says how to lay them out.

Usage: real_recordings.py DATA_FOLDER [lora] [payload] [tpms]
"""

import csv
import itertools
import sys
from pathlib import Path

import numpy as np
from figures import HEADINGS, cells, judged, trained
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.recordings import Recording
from gnuradio.rffi.recordings.finder_rate import found_as_in_training

# The share of each board's `room` files that come before its payload changes, to within 1%.
SWITCH = {"A": 0.93, "B": 0.94, "C": 0.73, "D": 0.10, "E": 0.85, "F": 0.85}
PACKET_SAMPLES, EDGE_TOLERANCE = 2570, 256

ByBoard = dict[str, list[Recording]]


def boards(data: Path, run: str) -> ByBoard:
    folder = data / "lora-heltec6" / run
    return {b: rffi.find_recordings(folder / f"esp32{b}", sample_rate=250e3) for b in SWITCH}


def show_enrolments(title: str, train: ByBoard, test: ByBoard) -> None:
    tested, outcomes = [each for own in test.values() for each in own], {}
    for names in map("".join, itertools.combinations(SWITCH, 4)):
        recordings = [each for name in names for each in train[name]]
        outcomes[names] = [judged(trained(recordings), tested)]
    outcomes["Mean"] = [rows for own in outcomes.values() for rows in own]
    show_table([title, *HEADINGS], [[names, *cells(own)] for names, own in outcomes.items()])


def lora(data: Path) -> None:
    show_enrolments("Cabled to room", boards(data, "cabled"), boards(data, "room"))


def payload(data: Path) -> None:
    room = boards(data, "room")
    before = {b: own[: int(len(own) * (SWITCH[b] - 0.01))] for b, own in room.items()}
    after = {b: own[int(len(own) * (SWITCH[b] + 0.01)) :] for b, own in room.items()}
    show_enrolments("Across the new payload", before, after)


def tpms(data: Path) -> None:
    results.print(packets_found(data / "tpms-vdo"))
    models, later = tpms_division(data / "tpms-vdo")
    tested = [each for own in later for each in own]
    outcomes = {
        name: [decoded_packets(judged(model, tested), tested)] for name, model in models.items()
    }
    outcomes["Mean"] = [rows for [rows] in outcomes.values()]
    rows = [[name, *cells(own), len(own[0])] for name, own in outcomes.items()]
    show_table(["Left out", *HEADINGS, "Packets"], rows)


def tpms_division(folder: Path) -> tuple[dict[str, rffi.Model], list[list[Recording]]]:
    """A model without each sensor, from the first 60% of the files; and each one's later files."""
    sensors = {p.name: rffi.find_recordings(p) for p in sorted((folder / "by-sensor").iterdir())}
    first = {name: own[: round(0.6 * len(own))] for name, own in sensors.items()}
    models = {
        left_out: trained([each for name in first if name != left_out for each in first[name]])
        for left_out in sensors
    }
    return models, [own[len(first[name]) :] for name, own in sensors.items()]


def packets_of(folder: Path) -> list[tuple[Path, int]]:
    with (folder / "packets.csv").open(newline="") as file:
        return [(folder / row["file"], int(row["sample_start"])) for row in csv.DictReader(file)]


def decoded_packets(rows: np.ndarray, tested: list[Recording]) -> np.ndarray:
    """The files hold the neighbours' bursts too, whose senders are not known."""
    packets = packets_of(tested[0].path.parents[2])
    is_decoded = [
        any(
            path == tested[n].path and abs(start - own) <= EDGE_TOLERANCE for path, start in packets
        )
        for n, own in rows[["recording", "sample_start"]].tolist()
    ]
    return rows[is_decoded]


def packets_found(folder: Path) -> str:
    """A packet counts if one burst alone overlaps it, and both of its edges are close."""
    bursts = {
        recording.path: found_as_in_training(recording)[["sample_start", "sample_count"]].tolist()
        for recording in rffi.find_recordings(folder)
    }
    packets, found = packets_of(folder), 0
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


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for experiment in lora, payload, tpms:
        if experiment.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            experiment(Path(sys.argv[1]))
