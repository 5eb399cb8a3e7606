# SPDX-License-Identifier: GPL-3.0-or-later
"""Windows and their records in, a verdict for each burst out."""

import math
from typing import Any

import numpy as np

from ..tuning import frequencies_differ, rates_agree
from .file import Model
from .rules import Decision
from .verdicts import Verdicts


class Judge:
    """Windows may come in batches of any size: an unfinished burst is carried over."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._carried_sum: np.ndarray | float = 0.0
        self._carried_count = 0

    def feed(self, windows: np.ndarray, records: np.ndarray) -> Verdicts:
        """Judge the bursts that end among these windows, or these frames of them."""
        is_last = records["windows_left"] == 0
        # Damaged samples give NaN here, and then a verdict that says so.
        with np.errstate(invalid="ignore", over="ignore"):
            features = self._average(self._model.network.features(windows), is_last)
            decision = self._model.card.rule.decide(features)
        return self._verdicts(records[is_last], decision)

    def _average(self, features: np.ndarray, is_last: np.ndarray) -> np.ndarray:
        starts = np.concatenate([[0], np.flatnonzero(is_last[:-1]) + 1])
        sums = np.add.reduceat(features, starts, dtype=np.float64)
        counts = np.diff(starts, append=len(features))
        sums[0] += self._carried_sum
        counts[0] += self._carried_count
        finished = len(starts) if is_last[-1] else len(starts) - 1
        self._carried_sum = sums[finished:].sum(axis=0)
        self._carried_count = counts[finished:].sum()
        return sums[:finished] / counts[:finished, None]

    def _verdicts(self, bursts: np.ndarray, decision: Decision) -> Verdicts:
        card, scores = self._model.card, decision.device_scores
        accepted = scores.min(axis=1) <= card.rule.threshold
        tuned_to = math.nan if card.frequency is None else card.frequency
        unmeasurable = {
            "rate": np.logical_not(rates_agree(bursts["sample_rate"], card.sample_rate)),
            "frequency": frequencies_differ(bursts["frequency"], tuned_to, card.sample_rate),
            "damaged": np.isnan(bursts["power_db"]) | ~np.isfinite(scores).all(axis=1),
        }
        doubts = unmeasurable | {
            "noise": decision.is_noise | np.isneginf(bursts["power_db"]),
            "short": bursts["sample_count"] < card.min_samples,
            "weak": bursts["snr_db"] < card.min_snr_db,
            "ambiguous": accepted & decision.is_close,
        }
        holds = np.array(list(doubts.values()))
        unsure = np.logical_or.reduce(holds)
        measured = ~np.logical_or.reduce(holds[: len(unmeasurable)])
        scores = np.where(measured[:, None], scores, np.nan)
        score, nearest = scores.min(axis=1), decision.nearest
        known = accepted & ~unsure

        count = len(bursts)
        times = zip(bursts["time_seconds"].tolist(), bursts["time_fraction"].tolist(), strict=True)
        columns: dict[str, list[Any]] = {
            "status": np.where(known, "known", np.where(unsure, "unsure", "unknown")).tolist(),
            "reason": _names(list(doubts), holds.argmax(axis=0), unsure),
            "stranger": [None] * count,
            "device": _names(card.devices, nearest, known),
            "nearest": _names(card.devices, nearest, measured),
            "score": _numbers(score),
            "threshold": [card.rule.threshold] * count,
            "sample_start": bursts["sample_start"].tolist(),
            "sample_count": bursts["sample_count"].tolist(),
            "rx_time": [None if math.isnan(time[1]) else time for time in times],
            "rx_freq": _numbers(bursts["frequency"]),
            "rx_rate": _numbers(bursts["sample_rate"]),
            "power_db": _numbers(bursts["power_db"]),
            "snr_db": _numbers(bursts["snr_db"]),
            "recording": [None if index < 0 else index for index in bursts["recording"].tolist()],
            "model_id": [self._model.id] * count,
        }
        return Verdicts(columns, card.devices, scores, decision.fingerprints)


def _names(names: list[str], indices: np.ndarray, given: np.ndarray) -> list[str | None]:
    return [names[n] if n >= 0 else None for n in np.where(given, indices, -1).tolist()]


def _numbers(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
