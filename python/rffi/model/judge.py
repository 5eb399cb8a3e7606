# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole bursts in, a verdict for each out.

The flowgraph, `evaluate` and training's checks all pass these stages:

    screen the set-up -> kind and traits, or features -> track -> decide -> number the strangers
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bursts import Bursts
from ..decision import Decision
from ..fingerprint.collisions import are_collisions, suspects
from ..fingerprint.readings import UNTRACKED, Attribution, Family
from ..fingerprint.rule import FingerprintRule
from ..fingerprint.tracking import Tracking
from ..narrowing import narrowed
from ..receiver import Run, is_another
from .coverage import mismatches
from .file import Model
from .verdicts import Verdicts

Doubts = list[tuple[str, np.ndarray]]  # each reason for `unsure`, and the bursts that it holds for


class Judge:
    """`runs` has that of each recording, or the one of a stream. Each is judged afresh."""

    def __init__(self, model: Model, runs: Sequence[Run] = ()) -> None:
        self._runs = runs or [Run()]
        self._tracking: Tracking | None = None
        self.change_model(model)

    def change_model(self, model: Model) -> None:
        rule, known = model.card.rule, model.card.receivers
        if not isinstance(rule, FingerprintRule):
            self._tracking = None
        elif self._tracking:
            self._tracking.enrol(rule, known)
        else:
            self._tracking = Tracking(rule, known, self._runs)
        self.model = model
        self._is_another_receiver = np.array([is_another(r.receiver, known) for r in self._runs])

    @property
    def receiver_ppm(self) -> float | None:
        """The error of the receiver's oscillator that the latest burst was corrected for."""
        return self._tracking.receiver_ppm if self._tracking else None

    @property
    def hears_only_other_receivers(self) -> bool:
        """Whose offsets have not been found."""
        return bool(self._is_another_receiver.all()) and self.receiver_ppm is None

    def judge(self, bursts: Bursts) -> Verdicts:
        """There must be a burst or more."""
        card = self.model.card
        bursts = narrowed(bursts, card.windowing.finder_rate)
        records = bursts.records
        is_elsewhere = self._is_another_receiver.take(records["recording"], mode="clip")
        unmeasurable, unfit = self._screen(records, is_elsewhere), self._unfit(bursts)
        decision = self._decide(bursts, unmeasurable + unfit)
        scores = decision.device_scores
        unmeasurable.append(("damaged", ~np.isfinite(scores).all(axis=1)))
        unfit = [*unmeasurable, *unfit, *decision.unfit.items()]
        spoilt = list(decision.spoilt.items())
        accepted = scores.min(axis=1) <= card.rule.threshold
        in_doubt = [*spoilt, ("ambiguous", decision.is_close)]
        tracked = np.full(len(bursts), UNTRACKED) if decision.tracked is None else decision.tracked
        is_adrift = tracked["outcome"] == Attribution.ADRIFT
        doubts = [
            *unfit,
            *((reason, accepted & mask) for reason, mask in in_doubt),
            ("receiver", is_adrift & is_elsewhere & np.isnan(tracked["receiver"])),
            ("drift", is_adrift),
        ]

        holds = np.array([mask for _, mask in doubts])
        unsure, measured = holds.any(axis=0), ~holds[: len(unmeasurable)].any(axis=0)
        known, unknown = accepted & ~unsure, ~accepted & ~unsure
        scores = np.where(measured[:, None], scores, np.nan)
        columns: dict[str, list[Any]] = {
            "status": _names(["unsure", "known", "unknown"], known + 2 * unknown, True),
            "reason": _names([reason for reason, _ in doubts], holds.argmax(axis=0), unsure),
            "stranger": self._numbers_of(tracked, records, unknown),
            "device": _names(card.devices, decision.nearest, known),
            "nearest": _names(card.devices, decision.nearest, measured),
            "score": _numbers(scores.min(axis=1)),
            "threshold": [card.rule.threshold] * len(bursts),
            **self._kinds_and_traits(decision, measured, ~holds[: len(unfit)].any(axis=0)),
            "receiver_ppm": _numbers(0.0 - tracked["receiver"]),
            **_facts(records, card.frequency),
            "model_id": [self.model.id] * len(bursts),
        }
        is_sound = ~np.any([mask for _, mask in unfit + spoilt], axis=0)
        return Verdicts(columns, card.devices, scores, decision.fingerprints, is_sound)

    def _decide(self, bursts: Bursts, doubts: Doubts) -> Decision:
        """A burst that is not fit to judge must not move a track."""
        if not self._tracking:
            return self.model.decide(bursts)
        # Damaged samples give NaN here, and then a verdict that says so.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            rule = self._tracking.rule
            found = rule.sort(bursts)
            is_unfit = np.any([*(mask for _, mask in doubts), *found.unfit.values()], axis=0)
            tracked = self._tracking.follow(found.readings, bursts.records, ~is_unfit)
            decision = rule.decide_with(found, tracked)

            rows = suspects(rule, bursts, found, decision)
            if len(rows):
                receiver = tracked["receiver"][rows]
                decision.unfit["collision"][rows] = are_collisions(rule, bursts[rows], receiver)
            return decision

    def _screen(self, records: np.ndarray, is_elsewhere: np.ndarray) -> Doubts:
        """Faults of the set-up, which leave nothing to measure."""
        wrong_rate, mistuned = mismatches(self.model.card, records)
        return [
            ("rate", wrong_rate),
            ("frequency", mistuned),
            ("retuning", records["retuning"] > 0),
            # Only tracking can find another receiver's offset.
            ("receiver", is_elsewhere & (self._tracking is None)),
            ("damaged", np.isnan(records["power_db"])),
        ]

    def _unfit(self, bursts: Bursts) -> Doubts:
        card, records = self.model.card, bursts.records
        return [
            ("noise", np.isneginf(records["power_db"])),
            (
                "short",
                bursts.lengths < max(card.min_samples, card.windowing.window_length),
            ),
            (
                "weak",
                records["snr_db"] < (-math.inf if card.min_snr_db is None else card.min_snr_db),
            ),
        ]

    def _numbers_of(
        self, tracked: np.ndarray, records: np.ndarray, unknown: np.ndarray
    ) -> list[int | None]:
        """A stranger's number is that of its track."""
        numbers: list[int | None] = [None] * len(unknown)
        if self._tracking and len(rows := np.flatnonzero(unknown)):
            given = self._tracking.numbers(tracked[rows], records[rows])
            for row, number in zip(rows.tolist(), given, strict=True):
                numbers[row] = number
        return numbers

    def _kinds_and_traits(
        self, decision: Decision, measured: np.ndarray, is_fit: np.ndarray
    ) -> dict[str, list[Any]]:
        if not (isinstance(rule := self.model.card.rule, FingerprintRule) and decision.readings):
            return {key: [None] * len(measured) for key in ("family", "kind", "traits")}
        traits = iter(decision.readings[is_fit].by_name())
        return {
            "family": _names([f.name.lower() for f in Family], decision.readings.families, is_fit),
            "kind": _names([kind.name for kind in rule.kinds], decision.readings.kinds, measured),
            "traits": [next(traits) if is_read else None for is_read in is_fit.tolist()],
        }


def _facts(records: np.ndarray, usual_frequency: float | None) -> dict[str, list[Any]]:
    tuned_to = np.nan_to_num(records["frequency"], nan=usual_frequency or 0)
    times = zip(records["time_seconds"].tolist(), records["time_fraction"].tolist(), strict=True)
    return {
        "sample_start": records["sample_start"].tolist(),
        "sample_count": records["sample_count"].tolist(),
        "rx_time": [None if math.isnan(time[1]) else time for time in times],
        "rx_freq": _numbers(records["frequency"]),
        "rx_rate": _numbers(records["sample_rate"]),
        "burst_freq": _numbers(np.rint(tuned_to + records["burst_shift"])),
        "bandwidth": _numbers(np.rint(records["bandwidth"])),
        "power_db": _numbers(records["power_db"]),
        "snr_db": _numbers(records["snr_db"]),
        "recording": [None if index < 0 else index for index in records["recording"].tolist()],
    }


def _names(names: list[str], indices: np.ndarray, given: np.ndarray | bool) -> list[str | None]:
    return [names[n] if n >= 0 else None for n in np.where(given, indices, -1).tolist()]


def _numbers(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
