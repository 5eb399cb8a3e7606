# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model knows of its devices, as the commands show it."""

from ..model import Model
from ..model.guidance import advice, readable_traits
from ..text import printable
from .terminal import results, table


def show_devices(model: Model) -> None:
    checks, traits = model.card.training.checks, readable_traits(model.card)
    rows = []
    for name in model.card.devices:
        figures: list[object] = ["-"] * 3
        if own := checks.devices.get(name):
            figures = [
                own.bursts,
                *(f"{n / own.bursts:.1%}" for n in (own.nearest_right, own.known)),
            ]
        rows.append([name, *(f"{value:.0f}" for value in traits.get(name, {}).values()), *figures])
    headings = next(iter(traits.values()), {})
    results.print(table(["Device", *headings, "Held-out", "Nearest right", "Named rightly"], rows))
    results.print(
        "Held-out bursts are from the training runs, and say little about another day. Of "
        f"virtual strangers made from them, {checks.virtual_strangers_rejected:.1%} are rejected."
    )


def show_advice(model: Model) -> None:
    for sentence in advice(model.card):
        results.print(f"- {printable(sentence)}", soft_wrap=True)
