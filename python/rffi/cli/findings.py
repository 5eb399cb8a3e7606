# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model knows of its devices, as the commands show it."""

from ..fingerprint.rule import FingerprintRule
from ..model import Model
from ..model.guidance import advice, enrolled_profiles, profile_in_words
from ..text import printable
from .terminal import results, table


def show_devices(model: Model) -> None:
    if isinstance(model.card.rule, FingerprintRule):
        _show_kinds(model, model.card.rule)
    checks = model.card.training.checks
    rows = [
        [
            name,
            own.bursts,
            *(f"{count / own.bursts:.1%}" for count in (own.nearest_right, own.known)),
        ]
        for name, own in checks.devices.items()
    ]
    if rows:
        results.print(table(["Device", "Held-out", "Nearest right", "Named rightly"], rows))
        results.print(
            "Held-out bursts are from the training runs, and say little about another day. Altered "
            f"to pass for strangers' bursts, {checks.virtual_strangers_rejected:.0%} are rejected.",
            soft_wrap=True,
        )


def _show_kinds(model: Model, rule: FingerprintRule) -> None:
    profiles = enrolled_profiles(model.card)
    for kind in rule.kinds:
        own = [profile for its, profile in profiles if its is kind]
        if not own:
            continue
        words = [profile_in_words(kind, profile, rule.sample_rate) for profile in own]
        headings = list(dict.fromkeys(heading for each in words for heading in each))
        rows = []
        for profile, each in zip(own, words, strict=True):
            offset, *others = (_figure(each.get(heading)) for heading in headings)
            rows.append([profile.device, f"{offset} ±{profile.deviation[0]:.0f}", *others])
        results.print(f"Kind {printable(kind.name)}: {kind.reader.describe()}", soft_wrap=True)
        results.print(table(["Device", *headings], rows))
    results.print(
        "After ± stands how far an offset is expected to move, as a standard deviation.",
        soft_wrap=True,
    )


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.0f}"


def show_advice(model: Model) -> None:
    for sentence in advice(model.card):
        results.print(f"- {printable(sentence)}", soft_wrap=True)
