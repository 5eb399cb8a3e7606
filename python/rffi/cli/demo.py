# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi demo"""

import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..blocks.replay import identify
from ..model import Model
from ..recordings import find_recordings
from . import options
from .simulate import simulate
from .terminal import note, results, table
from .train import train

_ENROLLED = 4
_CHANNELS = "867.85e6,868.1e6,868.35e6,868.6e6"
# Chosen because its five oscillators lie at least 2 ppm apart. Many draws hold look-alikes.
_SEED = 21


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="Keep the recordings and models here.")
    ] = None,
    seed: options.Seed = _SEED,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = output or Path(scratch)
        _one_signal(folder, seed)
        _crowded_band(folder / "band", seed)
    if seed == _SEED:
        note("These devices' oscillators lie well apart. For a harder draw, try --seed 0.")


def _one_signal(folder: Path, seed: int) -> None:
    note(f"1. Simulating {_ENROLLED + 1} Wi-Fi-like devices on two days.")
    simulate(folder, devices=_ENROLLED + 1, runs=2, bursts=200, seed=seed)

    note(f"2. Enrolling {_ENROLLED} of them from the first day.")
    train(sorted((folder / "run1").iterdir())[:_ENROLLED], folder / "model.onnx", seed=seed)

    note("3. Replaying the second day, with new channels, levels and drift.")
    model, recordings = Model.load(folder / "model.onnx"), find_recordings(folder / "run2")
    senders = [(recordings[each["recording"]].device, each) for each in identify(model, recordings)]
    _show_verdicts(model, senders, "the second day")


def _crowded_band(folder: Path, seed: int) -> None:
    note(
        f"\n4. Simulating {_ENROLLED + 1} LoRa, FSK and OOK devices that hop among four "
        "channels, where a fifth of the bursts overlap another in time."
    )
    simulate(
        folder,
        "lora,fsk,ook",
        devices=_ENROLLED + 1,
        bursts=30,
        seed=seed,
        keying_flaws=True,
        channel_plan=_CHANNELS,
        overlap=0.2,
    )

    note(f"5. Enrolling {_ENROLLED} of them from the first day's recording of the band.")
    enrolled = [f"device-{number + 1}" for number in range(_ENROLLED)]
    train(
        [folder / "run1"],
        folder / "model.onnx",
        seed=seed,
        channel_plan=_CHANNELS,
        devices=enrolled,
    )

    note("6. Replaying the second day's.")
    model, [recording, *_] = Model.load(folder / "model.onnx"), find_recordings(folder / "run2")
    assert recording.marks
    senders = [
        (
            recording.marks.sender(each["sample_start"], each["sample_count"], each["burst_freq"]),
            each,
        )
        for each in identify(model, [replace(recording, marks=None)])
    ]
    _show_verdicts(model, senders, "the whole band")


def _show_verdicts(model: Model, senders: list[tuple[str | None, dict[str, Any]]], of: str) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for sender, verdict in senders:
        tallies[sender or ""][verdict["device"] or verdict["status"]] += 1
    stray = tallies.pop("", None)

    outcomes, rows = [*model.card.devices, "unknown", "unsure"], []
    for sender, tally in sorted(tallies.items()):
        label, right = (sender, sender) if sender in outcomes else ("stranger", "unknown")
        counts = [tally[outcome] or "." for outcome in outcomes]
        rows.append([label, *counts, f"{tally[right] / tally.total():.1%}"])
    results.print(f"\nVerdicts on {of} (simulated), by who really sent the burst:")
    results.print(table(["Sent by", *outcomes, "Right"], rows))
    if stray:
        results.print(f"Verdicts that lie on no one device's burst: {stray.total()}")
