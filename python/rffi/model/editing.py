# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to a trained model that need neither PyTorch nor its training recordings."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from ..decision import AdjustableRule
from ..errors import ModelError, RecordingError, SettingError
from ..fingerprint.heard import Heard
from ..fingerprint.kind import Enrolment, Kind, Profile
from ..fingerprint.rule import FingerprintRule
from ..fingerprint.runs import Places, places_of
from ..fingerprint.scatter import in_its_frame, with_profiles
from ..fingerprint.sorting import Sorter
from ..receiver import distinct
from ..recordings import Recording, at_model_rate, labelled
from ..recordings.collecting import Burst, collect
from ..recordings.finder_rate import require_fit, typical_bandwidth
from ..recordings.labels import as_one_device
from ..recordings.names import typed_name
from ..training.job import silent_devices
from ..training.spectra import occupied_band
from ..training.training_set import report
from .coverage import mismatches
from .file import Model

log = logging.getLogger(__name__)

# Another run of a device may lie this many deviations from it.
_FARTHEST_RUN = 6.0

_Named = TypeVar("_Named", Enrolment, Profile)


def enroll(
    model: str | os.PathLike | Model, recordings: Sequence[Recording], name: str | None = None
) -> Model:
    """Add each recording's device, or another run of one that the model has.

    With a `name`, all the recordings are that one device's, whatever their labels.
    A device that cannot be enrolled is logged and left out. If none can be, that is an error.
    """
    model = Model.load(model)
    card, rule = model.card, _default_rule(model)
    if name is not None:
        recordings = as_one_device(recordings, typed_name(name))
    fresh = _fresh_recordings(model, recordings)
    devices = collect(fresh, card.windowing, card.channel)
    troubles = silent_devices(devices, 1)
    bursts = {name: own.bursts for name, own in devices.items() if name not in troubles}
    for own in bursts.values():
        _require_tuning(model, own)
    report(troubles, is_fatal=not bursts)
    kinds, added, troubles = _with_bursts(model, rule, bursts)
    report(troubles, is_fatal=not added)

    names = [*rule.devices, *(name for name in bursts if name in added)]
    rule = rule.with_kinds(kinds, list(dict.fromkeys(names)))
    fresh = [each for each in fresh if each.device in added]
    training = replace(
        card.training,
        runs=sorted({*card.training.runs, *(each.run for each in fresh)}),
        recording_digests=sorted(
            {*card.training.recording_digests, *(each.digest() for each in fresh)} - {""}
        ),
    )
    edges = *card.band_edges, *occupied_band((bursts[name] for name in added), rule.tuning)
    band = min(edges), max(edges)
    receivers = distinct([*card.receivers, *(each.receiver for each in fresh)])
    return model.with_card(
        replace(
            card, devices=rule.devices, rule=rule, training=training, band=band, receivers=receivers
        )
    )


def revoke(model: str | os.PathLike | Model, devices: Iterable[str]) -> Model:
    """The devices' profiles stay, so that their bursts are unknown and not their neighbours'."""
    model, names = Model.load(model), {devices} if isinstance(devices, str) else {*devices}
    rule, training = _default_rule(model), model.card.training
    _require_devices(model, names)
    if names.issuperset(rule.devices):
        raise SettingError(f"that would leave {model.name} with no device; enrol another first")
    rule = replace(rule, devices=[name for name in rule.devices if name not in names])
    held_out = {name: own for name, own in training.checks.devices.items() if name not in names}
    training = replace(training, checks=replace(training.checks, devices=held_out))
    return model.with_card(replace(model.card, devices=rule.devices, rule=rule, training=training))


def rename(model: str | os.PathLike | Model, device: str, name: str) -> Model:
    """No score changes."""
    model, name = Model.load(model), typed_name(name)
    card, rule, checks = model.card, model.card.rule, model.card.training.checks
    _require_devices(model, {device})
    revoked = {each.device for kind in getattr(rule, "kinds", []) for each in kind.profiles}
    if name != device and name in {*card.devices, *revoked}:
        raise SettingError(f"{model.name} has or had a device '{name}'; choose another name")

    def new(old: str) -> str:
        return name if old == device else old

    def renamed(entries: list[_Named]) -> list[_Named]:
        return [replace(each, device=new(each.device)) for each in entries]

    devices = [*map(new, card.devices)]
    if isinstance(rule, FingerprintRule):
        kinds = [
            replace(kind, enrolments=renamed(kind.enrolments), profiles=renamed(kind.profiles))
            for kind in rule.kinds
        ]
        rule = replace(rule, devices=devices, kinds=kinds)
    checks = replace(checks, devices={new(old): own for old, own in checks.devices.items()})
    training = replace(card.training, checks=checks)
    return model.with_card(replace(card, devices=devices, rule=rule, training=training))


def calibrate(model: str | os.PathLike | Model, false_reject: float) -> Model:
    """Set the threshold for another rate, from what the model holds."""
    model = Model.load(model)
    if not 0 < false_reject < 1:
        raise SettingError(f"false reject is {false_reject}, but must be between 0 and 1")
    if not isinstance(rule := model.card.rule, AdjustableRule):
        raise ModelError(f"{model.name}: {model.card.training.method} has no threshold to set")
    return model.with_card(replace(model.card, rule=replace(rule, false_reject=false_reject)))


def _require_devices(model: Model, names: set[str]) -> None:
    if absent := names.difference(devices := model.card.devices):
        raise SettingError(
            f"{model.name} has no device '{min(absent)}'; it has {', '.join(devices)}"
        )


def _default_rule(model: Model) -> FingerprintRule:
    if not isinstance(model.card.rule, FingerprintRule):
        raise ModelError(
            f"{model.name}: the devices of a {model.card.training.method} model are fixed; train "
            "again, or use the default method"
        )
    return model.card.rule


def _fresh_recordings(model: Model, recordings: Sequence[Recording]) -> list[Recording]:
    card, fresh = model.card, []
    known = set(card.training.recording_digests)
    for recording in at_model_rate(labelled(recordings), card, model.name):
        if recording.device in card.devices and recording.digest() in known:
            log.info("%s is in the model already, and is passed over.", recording.path)
        else:
            fresh.append(recording)
    if not fresh:
        raise RecordingError(f"{model.name} holds these recordings already; give new ones")
    return fresh


def _require_tuning(model: Model, bursts: list[Burst]) -> None:
    card, records = model.card, np.concatenate([burst.record for burst in bursts])
    if card.windowing.finder_rate:
        require_fit(bursts[0].path, typical_bandwidth(records), card.reading_rate)
    elif (is_off := np.logical_or(*mismatches(card, records))).any():
        raise RecordingError(
            f"{bursts[is_off.argmax()].path}: it does not cover the frequency band of "
            f"{model.name}; record it tuned as the model was"
        )


def _with_bursts(
    model: Model, rule: FingerprintRule, bursts: dict[str, list[Burst]]
) -> tuple[list[Kind], set[str], dict[str, str]]:
    """The kinds after these devices' enrolment, those that were enrolled, and the troubles."""
    options = model.card.training.options
    sorter = Sorter(
        rule.tuning,
        list(rule.kinds),
        bool(options.get("ignore_offset")),
        options.get("drift_hz") or None,
        model.card.training.seed,
    )
    sorter.enrol(Heard.of(bursts, rule.tuning))
    olds = {kind.name: kind for kind in rule.kinds}
    added = {
        kind.name: kind.enrolments[len(olds[kind.name].enrolments) if kind.name in olds else 0 :]
        for kind in sorter.kinds
    }
    places = places_of(sorter.kinds, rule.tuning)
    strays = {
        name: f"{bursts[name][0].path}: these bursts lie {distance:.0f} deviations from the "
        f"enrolled '{name}'; check the folder's name or, if the device has changed, revoke it first"
        for kind in rule.kinds
        for name, distance in _distances_from_themselves(kind, added[kind.name], places, rule)
        if distance > _FARTHEST_RUN
    }
    # A revoked name that is enrolled again starts afresh.
    returning = {each.device for own in added.values() for each in own}.difference(rule.devices)
    kinds = []
    for kind in sorter.kinds:
        old = olds[kind.name].enrolments if kind.name in olds else []
        enrolments = [each for each in old if each.device not in returning]
        enrolments += [each for each in added[kind.name] if each.device not in strays]
        if enrolments:
            kinds.append(replace(olds.get(kind.name, kind), enrolments=enrolments))
    places = places_of(kinds, rule.tuning)

    def is_as_it_was(kind: Kind) -> bool:
        runs = {each.heard_in for each in kind.enrolments}
        return kind == olds.get(kind.name) and all(places[r] == rule.places[r] for r in runs)

    kinds = [k if is_as_it_was(k) else with_profiles(k, places, rule.tuning) for k in kinds]
    enrolled = {each.device for own in added.values() for each in own}.difference(strays)
    return kinds, enrolled, sorter.troubles | strays


def _distances_from_themselves(
    kind: Kind, added: list[Enrolment], places: Places, rule: FingerprintRule
) -> Iterator[tuple[str, float]]:
    """Of each new run of a device that the kind has, in deviations."""
    enrolled = set(rule.devices)
    profiles = {p.device: place for place, p in enumerate(kind.profiles) if p.device in enrolled}
    for each in added:
        if each.device in profiles:
            mean = np.array(in_its_frame(each, places, rule.tuning).mean, float)
            distance = kind.deviations_from(profiles[each.device], mean, rule.sample_rate)
            yield each.device, float(distance)
