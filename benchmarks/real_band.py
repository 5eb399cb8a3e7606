# SPDX-License-Identifier: GPL-3.0-or-later
"""The finder on real recordings that overlap, lie beside a tone, or are buried in noise.

Usage: real_band.py DATA_FOLDER [pairs] [tones] [weak] [frames]

The model and the later transmissions are those of household.py.
"""

import csv
import itertools
import logging
import os
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.recordings import read_bursts
from gnuradio.rffi.simulation.impairments import amplitude
from gnuradio.rffi.windowing import Windowing
from household import FSK, RATE, WIFI_RATE, halves, model_of, samples_of
from scipy import ndimage, signal

PAIRS, LEAD = 400, 20_000
SEED = int(os.environ.get("SEED", 1))


class Transmission(NamedTuple):
    """Measured without the product: `samples` has unit power while the transmitter is on."""

    device: str
    samples: np.ndarray
    start: int
    end: int
    low: float  # the edges of 98% of its power, in Hz
    high: float


def measured(device: str, x: np.ndarray) -> Transmission:
    x = x - np.median(x.real) - 1j * np.median(x.imag)
    power = ndimage.uniform_filter1d(np.abs(x) ** 2, 32)
    is_on = power > power.max() / 3
    start, end = np.flatnonzero(is_on)[[0, -1]]
    is_near = ndimage.maximum_filter1d(is_on, 64)
    spectrum = np.fft.fftshift(
        signal.welch(x * is_near, nperseg=256, detrend=False, return_onesided=False)[1]
    )
    # Clipping's harmonics and the noise are not its band.
    spectrum[spectrum < spectrum.max() / 20] = 0
    edges = np.searchsorted(np.cumsum(spectrum) / spectrum.sum(), [0.01, 0.99]) + np.array([-1, 1])
    return Transmission(
        device, x / power[is_on].mean() ** 0.5, start, end, *(edges / 256 - 0.5) * RATE
    )


@cache
def household(data: Path) -> tuple[rffi.Model, list[Transmission]]:
    first, later = halves(data / "ism-433")
    sent = [measured(name, samples_of(each)) for name, own in later.items() for each in own]
    return model_of(first, first), sent


def verdicts_on(model: rffi.Model, scenes: list[np.ndarray], runs) -> list[list[dict]]:
    """`runs` has a number for each scene. Those of one run are tracked together, in order."""
    with tempfile.TemporaryDirectory() as scratch:
        for number, x in enumerate(scenes):
            (0.02 * x).astype("c8").tofile(Path(scratch, f"{number:04}_433.92M_250k.cf32"))
        files = zip(rffi.find_recordings(scratch), runs, strict=True)
        found = [[] for _ in scenes]
        for verdict in rffi.identify(model, [replace(each, run=str(run)) for each, run in files]):
            found[verdict["recording"]].append(verdict)
    return found


def outcome_of(sent: Transmission, verdicts: list[dict], delay: int = 0) -> str:
    """The verdict that covers most of it, among those in its band."""
    covered = Counter({"missed": 0})
    for each in verdicts:
        start, offset = each["sample_start"] - delay, each["burst_freq"] - each["rx_freq"]
        overlap = min(start + each["sample_count"], sent.end) - max(start, sent.start)
        if overlap > 0 and abs(offset - (sent.low + sent.high) / 2) < (
            (sent.high - sent.low + each["bandwidth"]) / 2
        ):
            covered[each["device"] or each["reason"] or each["status"]] += overlap
    outcome = covered.most_common(1)[0][0]
    return "named" if outcome == sent.device else outcome


def noise_of(each: Transmission) -> np.ndarray:
    return each.samples[: max(min(each.start - 1000, LEAD), 500)]


def summed(one: Transmission, other: Transmission, gain_db: float, rng) -> tuple:
    """The shorter is sent wholly or partly during the longer.

    Returns both delays, the sum, and as a control each alone in the same noise.
    """
    length = min(one.end - one.start, other.end - other.start)
    middle = rng.uniform(one.start + length / 4, one.end - length / 4)
    delay = round(middle - (other.start + other.end) / 2)
    delays = max(-delay, 0), max(delay, 0)
    total = max(d + len(each.samples) for d, each in zip(delays, (one, other), strict=True))
    noises, signals = [], []
    for place, each, gain in zip(delays, (one, other), (1, amplitude(gain_db)), strict=True):
        # The receiver's noise goes on for as long as the other recording does.
        quiet = noise_of(each)
        noises.append(gain * np.resize(np.append(quiet, quiet[::-1].conj()), total))
        signals.append(noises[-1].copy())
        signals[-1][place : place + len(each.samples)] = gain * each.samples
    return delays, sum(signals), signals[0] + noises[1], signals[1] + noises[0]


def pairs(data: Path) -> None:
    """Each pair is a run, since shuffled recordings would make the transmitters seem to jump."""
    (model, sent), rng = household(data), np.random.default_rng(SEED)
    gaps = {
        (one, other): max(sent[one].low - sent[other].high, sent[other].low - sent[one].high)
        for one, other in itertools.combinations(range(len(sent)), 2)
        if sent[one].device != sent[other].device
    }
    rows = []
    for title in "Apart", "Touching":
        choice = [pair for pair, gap in gaps.items() if (gap > 0) == (title == "Apart")]
        tallies = defaultdict(Counter)
        for some in rng.choice(choice, PAIRS, replace=False).reshape(-1, 50, 2):
            drawn = [(sent[one], sent[other]) for one, other in some]
            made = [summed(*pair, rng.uniform(-20, 20), rng) for pair in drawn]
            scenes = [x for _, *own in made for x in own]
            heard = verdicts_on(model, scenes, range(len(scenes)))
            for n, pair in enumerate(drawn):
                (both, *alone), delays = heard[3 * n : 3 * n + 3], made[n][0]
                is_named = [*map(is_named_in, pair, [both] * 2, delays)]
                is_audible = all(map(is_named_in, pair, alone, delays))
                names = {each["device"] for each in both} - {None, *(t.device for t in pair)}
                groups = ["all", *["each named alone in that noise"] * is_audible]
                if is_audible and gaps[tuple(some[n])] >= 10e3:
                    groups.append("and 10 kHz apart")
                for group in groups:
                    tallies[group].update(
                        pairs=1, both=all(is_named), some=any(is_named), third=bool(names)
                    )
        for group, own in tallies.items():
            shares = (f"{own[key] / own['pairs']:.1%}" for key in ("both", "some", "third"))
            rows.append([title, group, own["pairs"], *shares])
    show_table(["Bands", "Of them", "Pairs", "Both named", "One or both", "A third name"], rows)


def is_named_in(sent: Transmission, verdicts: list[dict], delay: int) -> bool:
    """The other's verdict may cover it too, and is no verdict on it."""
    own = [each for each in verdicts if each["device"] in (None, sent.device)]
    return outcome_of(sent, own, delay) == "named"


def tally_row(title: str, sent: list[Transmission], heard: list[list[dict]]) -> list:
    tally = Counter(map(outcome_of, sent, heard))
    found, named = 1 - tally.pop("missed", 0) / len(sent), tally.pop("named", 0) / len(sent)
    rest = ", ".join(f"{count} {outcome}" for outcome, count in tally.most_common())
    return [title, len(sent), f"{found:.1%}", f"{named:.1%}", rest]


def tones(data: Path) -> None:
    """Each tone lies at a random place, 10 kHz or more outside the burst's band."""
    (model, sent), rng = household(data), np.random.default_rng(SEED)
    rows = []
    for level_db in -np.inf, -10, 0, 10:
        scenes = []
        for each in sent * 3:
            places = rng.uniform(-0.48, 0.48, 100) * RATE
            place = places[(places < each.low - 10e3) | (places > each.high + 10e3)][0]
            turns = place / RATE * np.arange(len(each.samples))
            scenes.append(each.samples + amplitude(level_db) * np.exp(2j * np.pi * turns))
        heard = verdicts_on(model, scenes, np.repeat(range(3), len(sent)))
        rows.append(tally_row(f"{level_db} dB", sent * 3, heard))
    show_table(["Tone", "Transmissions", "Found", "Named", "The rest"], rows)


def weak(data: Path) -> None:
    (model, sent), rng = household(data), np.random.default_rng(SEED)
    keyed, rows = [each for each in sent if not each.device.startswith(FSK)], []
    for snr_db in 10, 5, 0, -3:
        scenes = [
            each.samples
            + rng.normal(0, amplitude(-snr_db) / 2**0.5, 2 * len(each.samples)).view("c16")
            for each in keyed
        ]
        rows.append(tally_row(f"{snr_db} dB", keyed, verdicts_on(model, scenes, [0] * len(keyed))))
    show_table(["Pulse over the band's noise", "Transmissions", "Found", "Named", "The rest"], rows)


def frames(data: Path) -> None:
    """A Wi-Fi frame counts if one burst alone overlaps it, with both edges within 64 samples."""
    folder = data / "wifi-openofdm"
    with (folder / "frames.csv").open(newline="") as file:
        listed = list(csv.DictReader(file))
    found = 0
    for name, own in itertools.groupby(listed, lambda row: row["file"]):
        recordings = rffi.find_recordings(folder / name, sample_rate=WIFI_RATE)
        records = np.concatenate([each.records for each in read_bursts(recordings, Windowing())])
        starts = records["sample_start"].astype(int)
        ends = starts + records["sample_count"].astype(int)
        for row in own:
            start, end = (
                int(row["sample_start"]),
                int(row["sample_start"]) + int(row["sample_count"]),
            )
            errors = np.maximum(abs(starts - start), abs(ends - end))[
                (starts < end) & (ends > start)
            ]
            found += len(errors) == 1 and errors[0] <= 64
    results.print(f"Wi-Fi: {found} of {len(listed)} frames are found as one burst")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.ERROR)
    for experiment in pairs, tones, weak, frames:
        if experiment.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            experiment(Path(sys.argv[1]))
