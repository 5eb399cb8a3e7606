# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method on real household transmitters. docs/results.md says how to lay them out.

Usage: household.py DATA_FOLDER [naming] [kinds] [clones] [offsets] [wifi]

A transmission is a file, and its outcome is that of the verdicts with most of its energy.
"""

import csv
import itertools
import logging
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from figures import trained
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.model.guidance import readable_traits
from gnuradio.rffi.recordings import Recording
from scipy import ndimage, signal

RATE, WIFI_RATE = 250e3, 20e6
LIKE_UNITS = "thermometer-xc-", "tyre-steelmate-", "sensor-"
FSK = "meter-", "tyre-steelmate-"

ByDevice = dict[str, list[Recording]]


@cache
def halves(folder: Path) -> tuple[ByDevice, ByDevice]:
    """Each device's first half of the files, rounded down, and the later ones."""
    devices = {each.name: rffi.find_recordings(each) for each in sorted(folder.iterdir())}
    first = {name: own[: len(own) // 2] for name, own in devices.items()}
    return first, {name: own[len(own) // 2 :] for name, own in devices.items()}


def model_of(first: ByDevice, names) -> rffi.Model:
    return trained([each for name in names for each in first[name]])


def outcomes(model: rffi.Model, recordings: list[Recording]) -> list[str]:
    covered = [Counter({"missed": 0}) for _ in recordings]
    for verdict in rffi.identify(model, recordings):
        outcome = verdict["device"] or verdict["status"]
        power = 10 ** ((verdict["power_db"] or -np.inf) / 10)
        covered[verdict["recording"]][outcome] += verdict["sample_count"] * power
    return [own.most_common(1)[0][0] for own in covered]


def samples_of(recording: Recording) -> np.ndarray:
    return np.concatenate([chunk for _, chunks in recording.read() for chunk in chunks])


def naming(data: Path) -> None:
    first, later = halves(data / "ism-433")
    model, rows = model_of(first, first), []
    for name, own in later.items():
        found = Counter(outcomes(model, own))
        wrong = sum(count for outcome, count in found.items() if outcome in first) - found[name]
        everything = first[name] + own
        left_out = outcomes(model_of(first, first.keys() - {name}), everything)
        unknown = left_out.count("unknown"), left_out[len(first[name]) :].count("unknown")
        rows.append([name, len(own), found[name], wrong, unknown[1], len(everything), unknown[0]])
    rows.append(["All", *np.sum([row[1:] for row in rows], axis=0).tolist()])
    show_table(
        ["Device", "Later", "Named", "Misnamed", "Unknown if left out", "All", "Unknown"], rows
    )


def kinds(data: Path) -> None:
    """Each model of device is left out in turn, and the others' outcomes are compared."""
    first, later = halves(data / "ism-433")
    makes = {name: name.rstrip("-123") for name in first}
    whole = model_of(first, first)
    before, changed, compared = {name: outcomes(whole, own) for name, own in later.items()}, [], 0
    for make in dict.fromkeys(makes.values()):
        others = [name for name in first if makes[name] != make]
        model = model_of(first, others)
        for name in others:
            pairs = list(zip(before[name], outcomes(model, later[name]), strict=True))
            changed += [f"{name} without {make}: {a} to {b}" for a, b in pairs if a != b]
            compared += len(pairs)
    results.print(
        f"Outcomes that another kind changes: {len(changed)} of {compared}", *changed, sep="\n"
    )


def clones(data: Path) -> None:
    """Each later burst of one unit is shifted exactly onto a like unit's enrolled carrier."""
    rows = []
    for first, later in halves(data / "ism-433"), halves(data / "tpms-vdo" / "by-sensor"):
        whole = model_of(first, first)
        for make in LIKE_UNITS:
            for mover, victim in itertools.permutations([n for n in first if make in n], 2):
                target = readable_traits(whole.card)[victim]["Offset, Hz"]
                without = model_of(first, first.keys() - {mover})
                with tempfile.TemporaryDirectory() as scratch:
                    moved = moved_onto(whole, later[mover], target, Path(scratch))
                    named = [
                        [v["device"] for v in rffi.identify(m, moved)] for m in (whole, without)
                    ]
                rows.append([mover, victim, len(named[0]), *(own.count(victim) for own in named)])
    show_table(["Moved", "Onto", "Bursts", "Get that name", "As a stranger"], rows)


def moved_onto(model: rffi.Model, recordings, target: float, folder: Path) -> list[Recording]:
    for number, recording in enumerate(recordings):
        read = [
            v["traits"]["carrier_offset"] for v in rffi.identify(model, [recording]) if v["kind"]
        ]
        x = samples_of(recording)
        turns = (target - np.median(read)) / RATE * np.arange(len(x))
        ((x - x.mean()) * np.exp(2j * np.pi * turns)).astype("c8").tofile(folder / f"{number}.cf32")
    return rffi.find_recordings(folder, sample_rate=RATE)


def independent_offset(name: str, recording: Recording) -> float:
    """From the loud samples: OOK's spectral peak, or the middle of FSK's two commonest tones."""
    x = samples_of(recording)
    power = ndimage.uniform_filter1d(np.abs(x) ** 2, 32)
    is_loud = power > power.max() / 3
    if not name.startswith(FSK):
        frequencies, _, levels = signal.stft(
            x * is_loud, RATE, nperseg=256, nfft=4096, return_onesided=False
        )
        peaks = np.abs(levels).max(axis=0)
        return np.median(frequencies[np.abs(levels).argmax(axis=0)][peaks > peaks.max() / 2])
    products = np.convolve(x[1:] * x[:-1].conj(), np.ones(5), "same")
    tones = np.angle(products[is_loud[1:]]) * RATE / (2 * np.pi)
    middle = np.mean(np.quantile(tones, [0.08, 0.92]))
    return (np.median(tones[tones < middle]) + np.median(tones[tones > middle])) / 2


def offsets(data: Path) -> None:
    first, _ = halves(data / "ism-433")
    rows = []
    for name, traits in readable_traits(model_of(first, first).card).items():
        printed = traits["Offset, Hz"]
        other = np.median([independent_offset(name, each) for each in first[name]])
        rows.append([name, *(f"{value:.0f}" for value in (printed, other, printed - other))])
    show_table(["Device", "Printed, Hz", "Independent, Hz", "Difference"], rows)


def wifi(data: Path) -> None:
    """Frames lie back to back, so each is cut out as frames.csv gives it."""
    folder, listed = data / "wifi-openofdm", {}
    with tempfile.TemporaryDirectory() as scratch, (folder / "frames.csv").open(newline="") as file:
        for number, row in enumerate(csv.DictReader(file)):
            start, count = int(row["sample_start"]), int(row["sample_count"])
            parts = np.fromfile(folder / row["file"], "<i2", 2 * count, offset=4 * start)
            (place := Path(scratch, row["run"], row["device"])).mkdir(parents=True, exist_ok=True)
            parts.tofile(place / f"{number}.cs16")
            listed.setdefault((row["run"], row["device"]), []).append(float(row["offset_hz"]))
        frames = {
            key: rffi.find_recordings(Path(scratch, *key), sample_rate=WIFI_RATE) for key in listed
        }
        uncut = rffi.find_recordings(folder / "conducted", sample_rate=WIFI_RATE)
        models = trained(frames["conducted", "access-point"]), trained(uncut)
        rows = []
        for key, own in frames.items():
            of_run = [each for (run, _), some in frames.items() if run == key[0] for each in some]
            traits = readable_traits(trained(of_run).card)[key[1]]
            verdicts = [
                Counter(v["reason"] or v["status"] for v in rffi.identify(m, own)) for m in models
            ]
            tallies = [
                ", ".join(f"{n} {word}" for word, n in each.most_common()) for each in verdicts
            ]
            rows.append(
                [*key, f"{traits['Offset, Hz']:.0f}", f"{np.median(listed[key]):.0f}", *tallies]
            )
    headings = "Printed, Hz", "frames.csv", "Enrolled from conducted frames", "From the uncut files"
    show_table(["Run", "Device", *headings], rows)
    [traits] = readable_traits(models[1].card).values()
    results.print(f"The offset from the uncut files: {traits['Offset, Hz']:.0f} Hz")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.ERROR)
    for experiment in naming, kinds, clones, offsets, wifi:
        if experiment.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            experiment(Path(sys.argv[1]))
