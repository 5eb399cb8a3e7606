# SPDX-License-Identifier: GPL-3.0-or-later
"""Changes to a trained model that need neither PyTorch nor its training recordings."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from ..errors import ModelError, RecordingError, SettingError
from ..receiver import is_another
from ..recordings import Recording, at_model_rate, labelled, read_batches
from .file import Model
from .judge import Judge
from .membership import FEWEST_BURSTS, enrolment_of, own_bursts
from .rules import CalibratedRule, MahalanobisRule
from .rules.mahalanobis import Enrolment

log = logging.getLogger(__name__)

# Another run of a device may lie this many deviations from it.
_FARTHEST_RUN = 6.0


def enroll(model: str | os.PathLike | Model, recordings: Sequence[Recording]) -> Model:
    """Add each recording's device, or another run of one that the model has."""
    model = Model.load(model)
    rule, training = _default_rule(model), model.card.training
    groups, digests = defaultdict(list), {*training.recording_digests}
    for recording in at_model_rate(labelled(recordings), model.card.sample_rate, model.name):
        digest = recording.digest()
        if digest in training.recording_digests and recording.device in rule.means:
            log.info("%s is in the model already, and is passed over.", recording.path)
        else:
            groups[recording.device, recording.run].append(recording)
            digests.add(digest)
    if not groups:
        raise RecordingError(f"{model.name} holds these recordings already; give new ones")

    added = [_enrolment(model, rule, *key, group) for key, group in groups.items()]
    names = {enrolment.device for enrolment in added}
    revoked = [enrolment for enrolment in rule.revoked if enrolment.device not in names]
    rule = replace(rule, enrolments=rule.enrolments + added, revoked=revoked)
    runs = sorted({*training.runs, *(run for _, run in groups)})
    training = replace(training, runs=runs, recording_digests=sorted(digests - {""}))
    return model.with_card(replace(model.card, devices=[*rule.means], rule=rule, training=training))


def revoke(model: str | os.PathLike | Model, devices: Iterable[str]) -> Model:
    """The devices' means stay, so that their bursts are unknown and not their neighbours'."""
    model, names = Model.load(model), {devices} if isinstance(devices, str) else {*devices}
    rule, training = _default_rule(model), model.card.training
    if absent := names.difference(rule.means):
        raise SettingError(
            f"{model.name} has no device '{min(absent)}'; it has {', '.join(rule.means)}"
        )
    if names.issuperset(rule.means):
        raise SettingError(f"that would leave {model.name} with no device; enrol another first")
    rule = replace(
        rule,
        enrolments=[each for each in rule.enrolments if each.device not in names],
        revoked=rule.revoked + [each for each in rule.enrolments if each.device in names],
    )
    held_out = {name: own for name, own in training.checks.devices.items() if name not in names}
    training = replace(training, checks=replace(training.checks, devices=held_out))
    return model.with_card(replace(model.card, devices=[*rule.means], rule=rule, training=training))


def calibrate(model: str | os.PathLike | Model, false_reject: float) -> Model:
    """Set the threshold for another rate, from the scores that the model holds."""
    model = Model.load(model)
    if not 0 < false_reject < 1:
        raise SettingError(f"false reject is {false_reject}, but must be between 0 and 1")
    if not isinstance(rule := model.card.rule, CalibratedRule):
        raise ModelError(f"{model.name}: {model.card.training.method} has no threshold to set")
    return model.with_card(replace(model.card, rule=replace(rule, false_reject=false_reject)))


def _default_rule(model: Model) -> MahalanobisRule:
    if not isinstance(model.card.rule, MahalanobisRule):
        raise ModelError(
            f"{model.name}: the devices of a {model.card.training.method} model are fixed; train "
            "again, or use the default method"
        )
    return model.card.rule


def _enrolment(
    model: Model, rule: MahalanobisRule, device: str, run: str, recordings: list[Recording]
) -> Enrolment:
    judge, parts, reasons = Judge(model), [np.empty((0, len(rule.traits)))], []
    for recording in recordings:
        if is_another(recording.receiver, model.card.receivers):
            raise RecordingError(
                f"{recording.path}: its receiver is {recording.receiver}, but that of "
                f"{model.name} is {model.card.receivers[-1]}; record with that one"
            )
    for batch in read_batches(recordings, model.card.windowing, model.card.channel):
        verdicts = judge.feed(*batch)
        parts.append(verdicts.fingerprints[verdicts.is_sound])
        doubts = zip(verdicts.columns["reason"], verdicts.is_sound, strict=True)
        reasons += [reason or "unfamiliar" for reason, is_sound in doubts if not is_sound]
    fingerprints = np.concatenate(parts)
    unfit = f"{len(reasons)} ({', '.join(sorted({*reasons}))})" if reasons else "0"
    if len(fingerprints) < max(FEWEST_BURSTS, len(reasons)):
        raise RecordingError(
            f"{recordings[0].path}: device '{device}' has {len(fingerprints)} usable bursts and "
            f"needs {FEWEST_BURSTS} or more, and most of those found; unusable: {unfit}. Record "
            "more, tuned as the model was; for another kind of signal, train again"
        )
    if reasons:
        log.warning(
            "Bursts of '%s' that are not fit to judge, and are left out: %s.", device, unfit
        )
    enrolment = enrolment_of(device, run, fingerprints / rule.scales, own_bursts(fingerprints))
    if device in rule.means:
        gaps = (np.array(enrolment.mean, float) - rule.means[device]) * rule.scales
        if (distance := np.linalg.norm(np.nan_to_num(gaps))) > _FARTHEST_RUN:
            raise RecordingError(
                f"{recordings[0].path}: these bursts lie {distance:.0f} deviations from the "
                f"enrolled '{device}'; check the folder's name or, if the device has changed, "
                "revoke it first"
            )
    return enrolment
