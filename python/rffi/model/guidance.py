# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model's card means for its user, in plain words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..decision import AdjustableRule
from ..fingerprint import traits
from ..fingerprint.kind import Kind, Profile
from ..fingerprint.readings import wrapped
from ..fingerprint.rule import FingerprintRule
from .card import Card

_ENOUGH_TRANSMISSIONS = 5
_MOST_PAIRS = 10
_STRONG_WEIGHT = 0.25
_HEADINGS = {
    traits.SYMBOL_RATE.name: "Symbols, Bd",
    traits.DEVIATION.name: "Deviation, Hz",
    traits.PULSE_WIDTH.name: "Pulse, us",
    traits.PULSE_CHIRP.name: "Pulse chirp, Hz",
}


def readable_traits(card: Card) -> dict[str, dict[str, float]]:
    """By device, for the first kind that it sends: what `profile_in_words` gives."""
    readable: dict[str, dict[str, float]] = {}
    for kind, profile in enrolled_profiles(card):
        readable.setdefault(profile.device, profile_in_words(kind, profile, card.reading_rate))
    return {name: readable[name] for name in card.devices if name in readable}


def enrolled_profiles(card: Card) -> list[tuple[Kind, Profile]]:
    """Without those of revoked devices. Only the default method has any."""
    kinds, names = getattr(card.rule, "kinds", []), set(card.devices)
    return [(kind, each) for kind in kinds for each in kind.profiles if each.device in names]


def profile_in_words(kind: Kind, profile: Profile, sample_rate: float) -> dict[str, float]:
    """Its offset in Hz from the tuned frequency, and the other traits that a person can picture."""
    value = {
        name: mean
        for name, mean in zip(kind.reader.traits, profile.mean, strict=True)
        if mean is not None
    }
    period = kind.reader.carrier_period(sample_rate)
    words = {"Offset, Hz": float(wrapped(value[traits.CARRIER.name], period))}
    words |= {heading: value[name] for name, heading in _HEADINGS.items() if name in value}
    parts = [
        kind.reader.traits.index(name)
        for name in (traits.LEAKAGE_I.name, traits.LEAKAGE_Q.name)
        if name in value
    ]
    leakage = math.hypot(*(profile.mean[part] or 0 for part in parts))
    if parts and leakage > 2 * profile.error[parts[0]]:
        words["Leakage, dBc"] = 20 * math.log10(leakage)
    return words


def advice(card: Card) -> Iterator[str]:
    """A sentence or two for each thing to know or to do."""
    rule = card.rule
    if isinstance(rule, FingerprintRule):
        yield from _on_look_alikes(rule)
        yield from _on_enrolments(rule)
        for kind in rule.kinds:
            yield from _on_kind(kind, rule)
    if isinstance(rule, AdjustableRule) and rule.supported_rate > rule.false_reject:
        yield (
            f"{rule.calibration_bursts} bursts support a false-reject rate of "
            f"{rule.supported_rate:.3g}, not {rule.false_reject:g}. Record more, so that fewer of "
            "your devices' bursts are taken for a stranger's."
        )
    # A network or a template can learn these cues. Keyed and chirped traits do not follow them.
    if (
        any(kind.reader.family in ("wide", "any") for kind in getattr(rule, "kinds", []))
        or card.multiply_adds
    ):
        for cue, (accuracy, chance) in card.training.checks.controls.items():
            if accuracy > (1 + chance) / 2:
                yield (
                    f"A guess from only the {cue} names {accuracy:.0%} of the held-out bursts, so "
                    "the set-up gives the devices away. Before you trust a test, swap the "
                    "devices' places and vary the gain."
                )
    if isinstance(rule, FingerprintRule):
        if len({place.frame for place in rule.places.values()}) > 1:
            yield (
                "Some of the receivers heard no device in common, so their oscillators cannot be "
                "compared. Record one device with all of them, and `enroll` that."
            )
    elif len(card.receivers) > 1:
        yield (
            f"The recordings are from {len(card.receivers)} receivers, whose oscillators differ. "
            "Unless each one heard every device, train a model for each."
        )
    if len(card.training.runs) == 1:
        yield (
            "All recordings are from one run, so what changes between days is assumed. Record "
            "every device again on another day: test on that, and then train on both."
        )


def _on_look_alikes(rule: FingerprintRule) -> Iterator[str]:
    pairs = [pair for kind in rule.kinds for pair in kind.look_alikes(rule.sample_rate)]
    pairs = [pair for pair in pairs if {*pair} & {*rule.devices}]
    for first, second in pairs[:_MOST_PAIRS]:
        yield (
            f"'{first}' and '{second}' are too alike to tell apart reliably: expect `unsure`. "
            "Record more of both or, if they are one device, put them in one folder."
        )
    if len(pairs) > _MOST_PAIRS:
        yield f"So are {len(pairs) - _MOST_PAIRS} more pairs."


def _on_enrolments(rule: FingerprintRule) -> Iterator[str]:
    transmissions, kinds, names = Counter[str](), defaultdict(dict), set(rule.devices)  # type: ignore[var-annotated]
    for kind in rule.kinds:
        for each in (each for each in kind.enrolments if each.device in names):
            transmissions[each.device] += each.transmissions
            kinds[each.device][kind.name] = None
            if each.set_aside:
                yield (
                    f"In run '{each.run}' of '{each.device}', {each.set_aside} of "
                    f"{each.count + each.set_aside} bursts seem to be another transmitter's, and "
                    "are set aside. If they are its own, record them alone and `enroll` them or, "
                    "if it hops, train with --channel-plan."
                )
    for name, own in kinds.items():
        if len(own) > 1:
            yield (
                f"'{name}' is enrolled with several kinds of signal: {', '.join(own)}. If one of "
                "them is a neighbour's, train again on recordings without it."
            )
    if few := [
        f"'{name}'" for name, count in transmissions.items() if count < _ENOUGH_TRANSMISSIONS
    ]:
        yield (
            f"Record more of {', '.join(few)}: {_ENOUGH_TRANSMISSIONS} or more transmissions, "
            "minutes apart, show how far a device wanders."
        )


def _on_kind(kind: Kind, rule: FingerprintRule) -> Iterator[str]:
    if _runs_differ_more_than_devices(kind):
        yield (
            "Each device differs more from run to run than from the other devices. If the devices "
            "above are really runs, give --labels device/run. If not, the receiver has moved "
            "between the runs, which tracking allows for."
        )
    is_strong = [weight >= _STRONG_WEIGHT for weight in kind.weights]
    if not any(is_strong):
        yield (
            f"No trait tells the {kind.name} devices apart well, so many strangers will get a "
            "name. Train without --ignore-offset if you can."
        )
    elif not any(is_strong[1:]):
        yield (
            f"Little but the carrier offset tells the {kind.name} devices apart, and it can be "
            "copied. Do not rely on their names against an attacker."
        )
    if kind.reader.family == "any":
        yield "This model was made by an earlier gr-rffi. Train it again to read the newer traits."


def _runs_differ_more_than_devices(kind: Kind) -> bool:
    by_device, by_run = defaultdict(list), defaultdict(list)
    for each in kind.enrolments:
        by_device[each.device, each.receiver].append(each.mean[0] or 0)
        by_run[each.heard_in].append(each.mean[0] or 0)
    between_runs, between_devices = (
        max(max(offsets) - min(offsets) for offsets in groups.values())
        for groups in (by_device, by_run)
    )
    return between_runs > 2 * between_devices > 0
