# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's figures on test recordings."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from ..errors import RecordingError
from ..fingerprint.rule import FingerprintRule
from ..model import Model
from ..receiver import distinct, is_another
from ..recordings import Recording, at_model_rate, labelled
from ..windowing import Segment
from .metrics import Figures, measure
from .outcomes import MISSED, Outcomes, judge_recordings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    outcomes: Outcomes
    overall: Figures
    by_run: dict[str, Figures]
    by_device: dict[tuple[str, str], Figures]  # by device and run
    cautions: list[str]  # what a reader of the figures must know

    @property
    def strangers(self) -> list[str]:
        senders = dict.fromkeys(device for device, _ in self.by_device)
        return [name for name in senders if name not in self.outcomes.model.card.devices]

    def as_dict(self) -> dict[str, Any]:
        """Of plain types, ready for JSON."""
        model = self.outcomes.model
        devices = [
            {"device": device, "run": run, "enrolled": device in model.card.devices, **figures}
            for (device, run), figures in self.by_device.items()
        ]
        return msgspec.to_builtins(
            {
                "model_id": model.id,
                "threshold": model.card.rule.threshold,
                "enrolled": model.card.devices,
                "strangers": self.strangers,
                **self.overall,
                "runs": [{"run": run, **figures} for run, figures in self.by_run.items()],
                "devices": devices,
                "cautions": self.cautions,
            }
        )


def evaluate(
    model: str | os.PathLike | Model,
    recordings: Sequence[Recording],
    segment: Segment | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Evaluation:
    """Devices that are not in the model are strangers. Its training recordings are left out."""
    model = Model.load(model)
    recordings = labelled(recordings)
    fresh = _untrained(model, at_model_rate(recordings, model.card, model.name))
    outcomes = judge_recordings(model, fresh, segment, on_progress)
    cautions = list(_cautions(outcomes, left_out=len(recordings) - len(fresh)))
    for caution in cautions:
        log.warning("%s", caution)
    return Evaluation(
        outcomes,
        measure(outcomes.rows),
        _measure_groups(outcomes, [each.run for each in fresh]),
        _measure_groups(outcomes, [(each.device, each.run) for each in fresh]),
        cautions,
    )


def _untrained(model: Model, recordings: Sequence[Recording]) -> list[Recording]:
    if not recordings:
        raise RecordingError("there are no recordings to test on")
    trained_on = set(model.card.training.recording_digests)
    fresh = [each for each in recordings if each.digest() not in trained_on]
    if len(fresh) < len(recordings) and not any(r.device in model.card.devices for r in fresh):
        example = next(each for each in recordings if each.digest() in trained_on)
        raise RecordingError(
            f"{example.path}: {model.name} was trained on these samples, and no other recording "
            "of its devices was given; test on another run, or split this one with `rffi compare`"
        )
    return fresh


def _measure_groups(outcomes: Outcomes, keys: Sequence[Any]) -> dict[Any, Figures]:
    """`keys` has a group's key for each recording."""
    edges = np.searchsorted(outcomes.rows["recording"], np.arange(1, len(keys)))
    groups = defaultdict(list)
    for key, rows in zip(keys, np.split(outcomes.rows, edges), strict=True):
        groups[key].append(rows)
    return {key: measure(np.concatenate(parts)) for key, parts in groups.items()}


def _cautions(outcomes: Outcomes, left_out: int) -> Iterator[str]:
    card, rows = outcomes.model.card, outcomes.rows
    labels = {(each.device, each.run) for each in outcomes.recordings}
    senders = {device for device, _ in labels}
    if left_out:
        yield f"Recordings that the model was trained on, and so are left out: {left_out}."
    if outcomes.background:
        yield (
            "Faint bursts beside far stronger ones, which are taken for neighbours' and left out: "
            f"{outcomes.background}."
        )
    if same := {run for device, run in labels if device in card.devices} & {*card.training.runs}:
        yield (
            f"The model was trained on a run named {', '.join(sorted(same))} too. If it is the "
            "same run, these figures are better than another day's will be."
        )
    others = distinct(
        each.receiver for each in outcomes.recordings if is_another(each.receiver, card.receivers)
    )
    if others and not isinstance(card.rule, FingerprintRule):
        yield (
            f"Some recordings are from another receiver than the model's: {others[0]}. They are "
            "judged here, but `identify` and `monitor` name no device in them."
        )
    if absent := [name for name in card.devices if name not in senders]:
        yield f"No recording is labelled with these enrolled devices: {', '.join(absent)}."
    if senders <= {*card.devices}:
        yield "No stranger was tested, so nothing here shows that strangers are rejected."
    if len(missed := rows["recording"][rows["status"] == MISSED]):
        yield (
            f"Recordings or marks with no verdict, each counted as a wrong burst: {len(missed)}, "
            f"such as {outcomes.recordings[missed[0]].path.name}."
        )
    reasons, counts = np.unique(rows["reason"][rows["status"] == "unsure"], return_counts=True)
    if counts.sum() > len(rows) / 10:
        listed = ", ".join(f"{count} {word}" for word, count in zip(reasons, counts, strict=True))
        yield f"Many verdicts are unsure, and count as wrong: {listed}."
