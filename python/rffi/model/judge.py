# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole bursts in, a verdict for each out.

The flowgraph, `evaluate` and training's checks all pass these stages:

    screen the set-up -> kind and traits, or features -> decide -> number the strangers
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bursts import Bursts
from ..decision import Decision
from ..fingerprint.readings import NO_KIND
from ..fingerprint.rule import FingerprintRule
from ..receiver import Receiver, is_another
from ..tuning import frequencies_differ, rate_suffices, rates_agree
from .file import Model
from .strangers import Strangers
from .verdicts import Verdicts

Doubts = list[tuple[str, np.ndarray]]  # each reason for `unsure`, and the bursts that it holds for


class Judge:
    """`receivers` has that of each recording, or the one of a stream, where they are known."""

    def __init__(self, model: Model, receivers: Sequence[Receiver | None] = ()) -> None:
        self.model, self._receivers, self._strangers = model, receivers, Strangers()
        self.change_model(model)

    def change_model(self, model: Model) -> None:
        """Enrolling and revoking keep the kinds' readers, and so the strangers' numbers."""
        old, new = (
            [kind.reader for kind in getattr(m.card.rule, "kinds", [])] for m in (self.model, model)
        )
        if old != new[: len(old)]:
            self._strangers.forget()
        self.model = model
        others = [is_another(each, model.card.receivers) for each in self._receivers]
        self._from_another_receiver = np.array(others or [False])

    @property
    def hears_only_other_receivers(self) -> bool:
        return bool(self._from_another_receiver.all())

    def judge(self, bursts: Bursts) -> Verdicts:
        """There must be a burst or more."""
        card, records, decision = self.model.card, bursts.records, self.model.decide(bursts)
        scores = decision.device_scores
        unmeasurable = self._screen(records, scores)
        unfit = unmeasurable + self._unfit(records, decision)
        spoilt = list(decision.spoilt.items())
        accepted = scores.min(axis=1) <= card.rule.threshold
        in_doubt = [*spoilt, ("ambiguous", decision.is_close)]
        doubts = unfit + [(reason, accepted & mask) for reason, mask in in_doubt]

        holds = np.array([mask for _, mask in doubts])
        unsure, measured = holds.any(axis=0), ~holds[: len(unmeasurable)].any(axis=0)
        known, unknown = accepted & ~unsure, ~accepted & ~unsure
        scores = np.where(measured[:, None], scores, np.nan)
        columns: dict[str, list[Any]] = {
            "status": _names(["unsure", "known", "unknown"], known + 2 * unknown, True),
            "reason": _names([reason for reason, _ in doubts], holds.argmax(axis=0), unsure),
            "stranger": self._numbers_of(decision, unknown),
            "device": _names(card.devices, decision.nearest, known),
            "nearest": _names(card.devices, decision.nearest, measured),
            "score": _numbers(scores.min(axis=1)),
            "threshold": [card.rule.threshold] * len(bursts),
            **self._kinds_and_traits(decision, measured, ~holds[: len(unfit)].any(axis=0)),
            **_facts(records),
            "model_id": [self.model.id] * len(bursts),
        }
        is_sound = ~np.any([mask for _, mask in unfit + spoilt], axis=0)
        return Verdicts(columns, card.devices, scores, decision.fingerprints, is_sound)

    def _screen(self, records: np.ndarray, scores: np.ndarray) -> Doubts:
        """Faults of the set-up, which leave nothing to measure."""
        card, rates = self.model.card, records["window_rate"]
        tuned_to = math.nan if card.frequency is None else card.frequency
        mistuned = frequencies_differ(records["window_frequency"], tuned_to, card.sample_rate)
        # A stream that misses the band is not resampled, though its rate would do.
        rate_is_fine = rates_agree(rates, card.sample_rate) | (
            mistuned & rate_suffices(rates, card.sample_rate)
        )
        return [
            ("rate", np.logical_not(rate_is_fine)),
            ("frequency", np.asarray(mistuned)),
            ("retuning", records["retuning"] > 0),
            ("receiver", self._from_another_receiver.take(records["recording"], mode="clip")),
            ("damaged", np.isnan(records["power_db"]) | ~np.isfinite(scores).all(axis=1)),
        ]

    def _unfit(self, records: np.ndarray, decision: Decision) -> Doubts:
        card = self.model.card
        return [
            ("noise", np.isneginf(records["power_db"])),
            (
                "short",
                records["window_samples"] < max(card.min_samples, card.windowing.window_length),
            ),
            *decision.unfit.items(),
            (
                "weak",
                records["snr_db"] < (-math.inf if card.min_snr_db is None else card.min_snr_db),
            ),
        ]

    def _numbers_of(self, decision: Decision, unknown: np.ndarray) -> list[int | None]:
        """Only the default method's readings of two bursts can be compared."""
        numbers: list[int | None] = [None] * len(unknown)
        if (
            isinstance(rule := self.model.card.rule, FingerprintRule)
            and decision.readings
            and unknown.any()
        ):
            readings = decision.readings[rows := np.flatnonzero(unknown)]
            groups = np.where(readings.kinds == NO_KIND, -1 - readings.families, readings.kinds)
            given = self._strangers.number(groups, readings.values, rule.precisions(readings))
            for row, number in zip(rows.tolist(), given, strict=True):
                numbers[row] = number
        return numbers

    def _kinds_and_traits(
        self, decision: Decision, measured: np.ndarray, is_fit: np.ndarray
    ) -> dict[str, list[Any]]:
        if not (isinstance(rule := self.model.card.rule, FingerprintRule) and decision.readings):
            return {"kind": [None] * len(measured), "traits": [None] * len(measured)}
        traits = iter(decision.readings[is_fit].by_name())
        return {
            "kind": _names([kind.name for kind in rule.kinds], decision.readings.kinds, measured),
            "traits": [next(traits) if is_read else None for is_read in is_fit.tolist()],
        }


def _facts(records: np.ndarray) -> dict[str, list[Any]]:
    times = zip(records["time_seconds"].tolist(), records["time_fraction"].tolist(), strict=True)
    return {
        "sample_start": records["sample_start"].tolist(),
        "sample_count": records["sample_count"].tolist(),
        "rx_time": [None if math.isnan(time[1]) else time for time in times],
        "rx_freq": _numbers(records["frequency"]),
        "rx_rate": _numbers(records["sample_rate"]),
        "power_db": _numbers(records["power_db"]),
        "snr_db": _numbers(records["snr_db"]),
        "recording": [None if index < 0 else index for index in records["recording"].tolist()],
    }


def _names(names: list[str], indices: np.ndarray, given: np.ndarray | bool) -> list[str | None]:
    return [names[n] if n >= 0 else None for n in np.where(given, indices, -1).tolist()]


def _numbers(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
