# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi demo"""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

from typer import Option

from ..blocks.replay import identify
from ..model import Model
from ..recordings import find_recordings
from . import options
from .simulate import simulate
from .terminal import note, results, table
from .train import train

_ENROLLED = 4
# Chosen because its five oscillators lie at least 2 ppm apart. Many draws hold look-alikes.
_SEED = 21


def demo(
    output: Annotated[
        Path | None, Option("-o", "--output", help="Keep the recordings and model here.")
    ] = None,
    seed: options.Seed = _SEED,
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = output or Path(scratch)
        note(f"1. Simulating {_ENROLLED + 1} Wi-Fi-like devices on two days.")
        simulate(folder, devices=_ENROLLED + 1, runs=2, bursts=200, seed=seed)

        note(f"2. Enrolling {_ENROLLED} of them from the first day.")
        enrolled = sorted((folder / "run1").iterdir())[:_ENROLLED]
        train(enrolled, folder / "model.onnx", seed=seed)

        note("3. Replaying the second day, with new channels, levels and drift.")
        _show_verdicts(Model.load(folder / "model.onnx"), folder / "run2")
    if seed == _SEED:
        note("These devices' oscillators lie well apart. For a harder draw, try --seed 0.")


def _show_verdicts(model: Model, day: Path) -> None:
    recordings = find_recordings(day)
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for verdict in identify(model, recordings):
        sender = recordings[verdict["recording"]].device
        tallies[sender][verdict["device"] or verdict["status"]] += 1

    outcomes, rows = [*model.card.devices, "unknown", "unsure"], []
    for sender, tally in tallies.items():
        label, right = (sender, sender) if sender in outcomes else ("stranger", "unknown")
        counts = [tally[outcome] or "." for outcome in outcomes]
        rows.append([label, *counts, f"{tally[right] / tally.total():.1%}"])
    results.print("\nVerdicts on the second day (simulated), by who really sent the burst:")
    results.print(table(["Sent by", *outcomes, "Right"], rows))
