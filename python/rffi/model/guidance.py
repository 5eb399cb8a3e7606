# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model's card means for its user, in plain words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from .card import Card
from .rules import CalibratedRule, MahalanobisRule
from .rules.fingerprint import LEAKAGE, OFFSET

_ENOUGH_BURSTS = 50
_MOST_PAIRS = 10


def readable_traits(card: Card) -> dict[str, dict[str, float]]:
    """By device: its offset in Hz from the tuned frequency and, if it shows, its leakage in dBc."""
    if not isinstance(rule := card.rule, MahalanobisRule):
        return {}
    readable = {}
    for device, mean in rule.means.items():
        value = dict(zip((trait.name for trait in rule.traits), mean.tolist(), strict=True))
        readable[device] = {"Offset, Hz": value[OFFSET] * card.sample_rate}
        if LEAKAGE[0] in value:
            amplitude = math.hypot(*(value[name] for name in LEAKAGE))
            readable[device]["Leakage, dBc"] = 20 * math.log10(amplitude + 1e-9)
    return readable


def advice(card: Card) -> Iterator[str]:
    """A sentence or two for each thing to know or to do."""
    if isinstance(card.rule, MahalanobisRule):
        yield from _on_devices(card.rule)
    if isinstance(rule := card.rule, CalibratedRule) and rule.supported_rate > rule.false_reject:
        yield (
            f"{rule.calibration_bursts} held-out bursts support a false-reject rate of "
            f"{rule.supported_rate:.3g}, not {rule.false_reject:g}. For that, train on about "
            f"{5 / rule.false_reject:.0f} bursts in all."
        )
    for cue, (accuracy, chance) in card.training.checks.controls.items():
        if accuracy > (1 + chance) / 2:
            yield (
                f"A control that sees only the {cue} names {accuracy:.0%} of the held-out bursts, "
                f"where chance is {chance:.0%}. A test in this set-up proves little: swap the "
                "devices' places, and vary the gain."
            )
    if len(card.receivers) > 1:
        yield (
            f"The recordings are from {len(card.receivers)} receivers, whose oscillators differ. "
            "Unless each one heard every device, train a model for each."
        )
    if len(card.training.runs) == 1:
        yield (
            "All recordings are from one run, so what changes between days is assumed. Record "
            "every device again on another day: test on that, and then train on both."
        )


def _on_devices(rule: MahalanobisRule) -> Iterator[str]:
    pairs = rule.look_alikes()
    for first, second in pairs[:_MOST_PAIRS]:
        yield f"'{first}' and '{second}' are too alike to tell apart reliably: expect `unsure`."
    if len(pairs) > _MOST_PAIRS:
        yield f"So are {len(pairs) - _MOST_PAIRS} more pairs."
    if _runs_differ_more_than_devices(rule):
        yield (
            "Each device differs more from run to run than from the other devices. If the devices "
            "above are really runs, give --labels device/run; if not, the receiver has drifted."
        )
    counts: Counter[str] = Counter()
    for each in rule.enrolments:
        counts[each.device] += each.count
        if each.set_aside:
            yield (
                f"In run '{each.run}' of '{each.device}', {each.set_aside} of "
                f"{each.count + each.set_aside} bursts seem to be another transmitter's, and are "
                "set aside."
            )
    if few := [f"'{name}'" for name, count in counts.items() if count < _ENOUGH_BURSTS]:
        yield f"Record more of {', '.join(few)}: {_ENOUGH_BURSTS} bursts or more give a firm mean."
    weights = {trait.name: trait.weight for trait in rule.traits}
    if strong := [name for name, weight in weights.items() if weight >= 0.5]:
        if strong == [OFFSET]:
            yield "Little but the carrier offset tells these devices apart, and it can be copied."
    else:
        yield "No trait tells these devices apart well: expect many strangers to get a name."


def _runs_differ_more_than_devices(rule: MahalanobisRule) -> bool:
    by_device, by_run = defaultdict(list), defaultdict(list)
    for each in rule.enrolments:
        by_device[each.device].append(each.mean[0] or 0)
        by_run[each.run].append(each.mean[0] or 0)
    between_runs, between_devices = (
        max(max(offsets) - min(offsets) for offsets in groups.values())
        for groups in (by_device, by_run)
    )
    return between_runs > 2 * between_devices > 0
