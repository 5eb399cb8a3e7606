# SPDX-License-Identifier: GPL-3.0-or-later
"""How well a survey groups bursts by transmitter, and how fast.

Usage: survey.py DATA_FOLDER [real] [lora] [simulated] [models] [saving] [speed] [FIRST_SEED]

Precision and recall are over pairs of transmissions. A real transmission is what one device sent in
one file, and its row is the one with most of its samples. One in no row counts against the recall.
"""

import csv
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
from figures import HEADINGS, cells, judged, trained
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.recordings import Recording
from gnuradio.rffi.simulation import Scene, simulate
from gnuradio.rffi.surveying import Findings
from household import halves, outcomes
from real_drift import dealt
from real_recordings import EDGE_TOLERANCE, boards

FIRST_SEED = int(sys.argv.pop()) if sys.argv[-1].isdigit() else 25
SEEDS = range(FIRST_SEED, FIRST_SEED + 5)
MIXED = Scene("fsk,ook,lora,gfsk", 20, 1, 30, keying_flaws=True, overlap=0.2)
# Like units share a channel, and so have only their flaws to tell them apart.
APART = replace(MIXED, channel_plan=(433.3e6, 433.6e6, 433.9e6, 434.2e6), hopping=False)
SCENES = {
    "four kinds, on a channel each": APART,
    "four kinds, all on one channel": MIXED,
    "the same, with no overlaps": replace(MIXED, overlap=0),
    "OOK with SAW resonators": replace(MIXED, waveform="ook", devices=5, oscillator="resonator"),
    "OOK in the hand": replace(MIXED, waveform="ook", devices=5, oscillator="handheld"),
    "OFDM": replace(MIXED, waveform="ofdm", devices=10),
}

Pairs = list[tuple[str, int | None]]  # each transmission's sender and row


def precision_and_recall(pairs: Pairs) -> tuple[float, float]:
    def together(keys: Iterable) -> int:
        return sum(count * (count - 1) // 2 for count in Counter(keys).values())

    listed = [pair for pair in pairs if pair[1]]
    right = together(listed)
    claimed = together(row for _, row in listed)
    return right / max(claimed, 1), right / together(sender for sender, _ in pairs)


@contextmanager
def hidden(recordings: list[Recording]) -> Iterator[Path]:
    """Links in one folder, whose names give only the order."""
    with tempfile.TemporaryDirectory() as scratch:
        for place, each in enumerate(recordings):
            Path(scratch, f"g{place:05}_433.92M_250k.cu8").symlink_to(each.path.absolute())
        yield Path(scratch)


def rows_of_files(findings: Findings, recordings: list[Recording], data: Path) -> Pairs:
    """The VDO files hold neighbours too, and some hold two sensors, so packets.csv decides."""
    lines, packets, pairs = defaultdict(list), defaultdict(lambda: defaultdict(list)), Pairs()
    for line in findings.bursts:
        lines[int(Path(line["file"]).name[1:6])].append(line)
    with (data / "tpms-vdo" / "packets.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["sensor"].startswith("sensor"):
                own = packets[data / "tpms-vdo" / row["file"]][row["sensor"]]
                own.append(int(row["sample_start"]))
    for place, each in enumerate(recordings):
        whole = {} if each.device == "mixed" else {each.device: []}
        for sender, starts in packets.get(each.path, whole).items():
            samples = Counter({None: 0})
            for line in filter(lambda line: line["transmitter"], lines[place]):
                gaps = [abs(line["sample_start"] - start) for start in starts]
                if min(gaps, default=0) <= EDGE_TOLERANCE:
                    samples[line["transmitter"]] += line["sample_count"]
            pairs.append((sender, samples.most_common(1)[0][0]))
    return pairs


def real_devices(data: Path) -> list[list[Recording]]:
    folders = *sorted(data.glob("ism-433/*")), *sorted(data.glob("tpms-vdo/by-sensor/*"))
    return [rffi.find_recordings(folder) for folder in folders]


def real(data: Path) -> None:
    devices = real_devices(data)
    # The mixed files are among the last that were recorded.
    mixed = rffi.find_recordings(data / "tpms-vdo" / "mixed")
    household, sensors = [*chain(*devices[:-4])], [*chain(*devices[-4:], mixed)]
    orders = {
        "dealt evenly": dealt(devices) + mixed,
        "dealt one each": [*filter(None, chain(*zip_longest(*devices))), *mixed],
        "as recorded": household + sorted(sensors, key=lambda each: each.path.name),
        "folder after folder": household + sensors,
    }
    figures, rows_of = [], defaultdict(list)
    for name, recordings in orders.items():
        with hidden(recordings) as folder:
            findings = rffi.survey(folder)
        pairs = rows_of_files(findings, recordings, data)
        shares = (f"{share:.3f}" for share in precision_and_recall(pairs))
        figures.append([name, *shares, len(findings.transmitters), findings.unlisted])
        for sender in dict(pairs):
            own = Counter(row or "none" for each, row in pairs if each == sender)
            rows_of[sender].append(", ".join(f"{row}: {n}" for row, n in own.most_common()))
    show_table(["Files", "Precision", "Recall", "Rows", "Unlisted bursts"], figures)
    show_table(["Row: files", *orders], [[name, *own] for name, own in sorted(rows_of.items())])


def lora(data: Path) -> None:
    """Each file is one burst."""
    recordings = dealt(boards(data, "cabled").values())
    findings = rffi.survey(recordings)
    senders = {str(each.path): each.device for each in recordings}
    pairs = [(senders[line["file"]], line["transmitter"]) for line in findings.bursts]
    shares = (f"{share:.3f}" for share in precision_and_recall(pairs))
    show_table(
        ["LoRa boards", "Precision", "Recall", "Rows"], [[6, *shares, len(findings.transmitters)]]
    )


def rows_of_marks(findings: Findings, folder: Path) -> Pairs:
    """A burst that was sent gets the row of the found one that has most of its time and band."""
    found = np.array(
        [
            [
                line[key] or 0
                for key in ("sample_start", "sample_count", "burst_freq", "transmitter")
            ]
            for line in findings.bursts
        ]
    )
    starts, ends, pairs = found[:, 0], found[:, 0] + found[:, 1], Pairs()
    for mark in rffi.find_recordings(folder)[0].marks.in_order:
        shared = np.minimum(ends, mark.end) - np.maximum(starts, mark.start)
        fit = shared / (np.maximum(ends, mark.end) - np.minimum(starts, mark.start))
        fit *= abs(found[:, 2] - (mark.low + mark.high) / 2) < 0.7 * (mark.high - mark.low) + 6e4
        pairs.append((mark.device, int(found[fit.argmax(), 3]) if fit.max() > 0.8 else None))
    return pairs


def simulated(data: Path) -> None:
    rows = []
    for name, scene in SCENES.items():
        figures = []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as scratch:
                simulate(scratch, replace(scene, seed=seed))
                findings = rffi.survey(scratch)
                pairs = rows_of_marks(findings, Path(scratch))
            kinds = defaultdict(set)
            for sender, row in pairs:
                kinds[row].add(scene.waveform_of(int(sender.split("-")[1])).make_burst)
            mixed = sum(len(own) > 1 for row, own in kinds.items() if row)
            figures.append([*precision_and_recall(pairs), len(findings.transmitters), mixed])
        precision, recall, count, mixed = np.transpose(figures)
        shares = (f"{each.mean():.3f} ({each.min():.3f})" for each in (precision, recall))
        rows.append([name, *shares, scene.devices, f"{count.mean():.1f}", int(mixed.sum())])
    show_table(["Simulated: mean (worst)", "Precision", "Recall", "Devices", "Rows", "Mixed"], rows)


def surveyed_model(folder: Path, pairs: Pairs) -> rffi.Model:
    """Each row is named after its commonest sender, as a user who presses buttons would."""
    usual = {row: sender for (sender, row), _ in reversed(Counter(pairs).most_common()) if row}
    return trained(rffi.name_transmitters(rffi.find_recordings(folder), usual))


def models(data: Path) -> None:
    """From a survey of the first files or run, against a model from their true labels."""
    first, later = (
        a | b
        for a, b in zip(halves(data / "ism-433"), halves(data / "tpms-vdo/by-sensor"), strict=True)
    )
    recordings, tested = dealt(first.values()), dealt(later.values())
    with hidden(recordings) as folder, tempfile.TemporaryDirectory() as output:
        pairs = rows_of_files(rffi.survey(folder, output), recordings, data)
        both = {"survey": surveyed_model(Path(output), pairs), "labels": trained(recordings)}
    rows = []
    for name, model in both.items():
        found = [*zip((each.device for each in tested), outcomes(model, tested), strict=True)]
        right = sum(sender == outcome for sender, outcome in found)
        wrong = sum(outcome in first for _, outcome in found) - right
        rows.append([name, len(tested), right, wrong, f"{right / len(tested):.1%}"])
    show_table(["Real, model from", "Later transmissions", "Named", "Misnamed", "Share"], rows)

    results = defaultdict(list)
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as scratch:
            simulate(folder := Path(scratch, "scene"), replace(APART, seed=seed, runs=2))
            findings = rffi.survey(folder / "run1", output := Path(scratch, "survey"))
            model = surveyed_model(output, rows_of_marks(findings, folder / "run1"))
            labelled, tested = (rffi.find_recordings(folder / run) for run in ("run1", "run2"))
            results["survey"].append(judged(model, tested))
            results["labels"].append(judged(trained(labelled), tested))
    show_table(["Simulated, model from", *HEADINGS], [[k, *cells(v)] for k, v in results.items()])


def cost(*arguments: object) -> tuple[float, float]:
    """The command's seconds, and its peak memory in MB."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(["rffi", *map(str, arguments)], stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"rffi {arguments[0]} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1e3


def command_seconds(*arguments: object) -> float:
    return min(cost(*arguments)[0] for _ in range(2))


def saving(data: Path) -> None:
    """With -o. Its memory must level off, and its folder must stay under the limits."""
    rows = []
    for times in 1, 10, 40:
        with hidden(times * dealt(real_devices(data))) as air, tempfile.TemporaryDirectory() as out:
            figures = cost("survey", air, "-o", out)
            saved = sum(each.stat().st_size for each in Path(out).rglob("*")) / 1e6
        rows.append([times, *(f"{each:.1f}" for each in (*figures, saved))])
    show_table(["Times the real files", "Seconds", "Peak MB", "Saved MB"], rows)


def speed(data: Path) -> None:
    """Through the commands, with --json."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        model, output = Path(scratch, "model.onnx"), Path(scratch, "survey")

        def compare(name: str, labelled: list[Recording], short: Path, long: Path) -> None:
            trained(labelled).save(model)
            surveys = [command_seconds("survey", path, "--json") for path in (short, long)]
            ratios = [
                command_seconds("identify", model, path, "--json") / seconds
                for path, seconds in zip((short, long), surveys, strict=True)
            ]
            figures = *surveys, surveys[1] / surveys[0], *ratios
            rows.append([name, *(f"{each:.2f}" for each in figures)])

        recordings = dealt(real_devices(data))
        with hidden(recordings) as short, hidden(10 * recordings) as long:
            compare("real", recordings, short, long)
        for name in "the same, with no overlaps", "OOK in the hand", "OFDM":
            scene = replace(SCENES[name], seed=FIRST_SEED, overlap=0)
            short, long = (output / name / size for size in ("short", "long"))
            for folder, bursts in (short, 2000), (long, 20_000):
                simulate(folder, replace(scene, bursts=bursts // scene.devices))
            compare(scene.waveform, rffi.find_recordings(short), short, long)
    headings = "Seconds", "Ten times as many", "Growth", "Speed over identify's", "With ten times"
    show_table(["Bursts", *headings], rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.ERROR)
    for experiment in real, lora, simulated, models, saving, speed:
        if experiment.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            experiment(Path(sys.argv[1]))
