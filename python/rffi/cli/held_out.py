# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's held-out figures, as `train` and `inspect` show them."""

from ..model import Model
from .terminal import results, table


def show_held_out(model: Model) -> None:
    checks = model.card.training.checks
    results.print("Held-out bursts, from the same runs as the training bursts:")
    rows = [
        (name, own.bursts, f"{own.nearest_right / own.bursts:.1%}", f"{own.known / own.bursts:.1%}")
        for name, own in checks.devices.items()
    ]
    results.print(table(["Device", "Bursts", "Nearest right", "Named rightly"], rows))
    results.print(
        f"Of virtual strangers made from them, {checks.virtual_strangers_rejected:.1%} are "
        "rejected.\nThese figures say little about another day: run `rffi evaluate` on another run."
    )
