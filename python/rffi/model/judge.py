# SPDX-License-Identifier: GPL-3.0-or-later
"""Windows and their records in, a verdict for each burst out."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..receiver import Receiver, is_another
from ..tuning import frequencies_differ, rate_suffices, rates_agree
from .file import Model
from .rules.decision import Context, Decision
from .verdicts import Verdicts


class Judge:
    """Windows may come in batches of any size: an unfinished burst is carried over.

    `receivers` has that of each recording, or the one of a stream, where they are known.
    """

    def __init__(self, model: Model, receivers: Sequence[Receiver | None] = ()) -> None:
        self.model = model
        others = [is_another(each, model.card.receivers) for each in receivers]
        self._from_another_receiver = np.array(others or [False])
        self._carried_sum: np.ndarray | float = 0.0
        self._carried_count = 0
        self._carried_head = np.empty(0, np.complex64)

    @property
    def is_between_bursts(self) -> bool:
        return not self._carried_count

    @property
    def hears_only_other_receivers(self) -> bool:
        return bool(self._from_another_receiver.all())

    def feed(self, windows: np.ndarray, records: np.ndarray) -> Verdicts:
        """Judge the bursts that end among these windows, or these frames of them."""
        is_last = records["windows_left"] == 0
        starts = np.concatenate([[0], np.flatnonzero(is_last[:-1]) + 1])
        counts = np.diff(starts, append=len(windows))
        counts[0] += self._carried_count
        bursts = records[is_last]
        # Damaged samples give NaN here, and then a verdict that says so.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            features = self._average(self.model.network.sums(windows, starts), counts, len(bursts))
            heads = self._heads(windows, starts, counts, bursts["window_samples"])
            context = Context(bursts["window_samples"], 10 ** (-bursts["snr_db"] / 10), *heads)
            decision = self.model.card.rule.decide_with(features, context)
        self._carried_count = counts[len(bursts) :].sum()
        return self._verdicts(bursts, decision)

    def _average(self, sums: np.ndarray, counts: np.ndarray, finished: int) -> np.ndarray:
        sums[0] += self._carried_sum
        self._carried_sum = sums[finished:].sum(axis=0)
        return sums[:finished] / counts[:finished, None]

    def _heads(
        self, windows: np.ndarray, starts: np.ndarray, counts: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which finished bursts are long enough for the rule, and their first samples."""
        card, finished = self.model.card, len(lengths)
        if not (span := card.rule.head_samples):
            return np.ones(finished, bool), np.empty((finished, 0), np.complex64)
        length = card.windowing.window_length
        samples = windows.view(np.complex64).ravel()
        carried, self._carried_head = self._carried_head, self._carried_head[:0]

        def head(burst: int) -> np.ndarray:
            own = samples[starts[burst] * length :][:span]
            return own if burst else np.concatenate([carried, own])[:span]

        if finished < len(starts):
            self._carried_head = head(finished).copy()
        # With another hop than a window, the windows are not the burst's samples in order.
        held = counts[:finished] * length
        has_head = (held >= span) & (np.abs(held - lengths.astype(np.int64)) < length)
        heads = [head(burst) for burst in np.flatnonzero(has_head).tolist()]
        return has_head, np.array(heads, np.complex64).reshape(-1, span)

    def _verdicts(self, bursts: np.ndarray, decision: Decision) -> Verdicts:
        card, scores = self.model.card, decision.device_scores
        accepted = scores.min(axis=1) <= card.rule.threshold
        tuned_to = math.nan if card.frequency is None else card.frequency
        rates = bursts["window_rate"]
        mistuned = frequencies_differ(bursts["window_frequency"], tuned_to, card.sample_rate)
        # A stream that misses the band is not resampled, though its rate would do.
        rate_is_fine = rates_agree(rates, card.sample_rate) | (
            mistuned & rate_suffices(rates, card.sample_rate)
        )
        unmeasurable = {
            "rate": np.logical_not(rate_is_fine),
            "frequency": mistuned,
            "retuning": bursts["retuning"] > 0,
            "receiver": self._from_another_receiver.take(bursts["recording"], mode="clip"),
            "damaged": np.isnan(bursts["power_db"]) | ~np.isfinite(scores).all(axis=1),
        }
        unfit = unmeasurable | {
            "noise": decision.is_noise | np.isneginf(bursts["power_db"]),
            "short": bursts["window_samples"] < max(card.min_samples, card.windowing.window_length),
            "weak": bursts["snr_db"] < card.min_snr_db,
        }
        doubts = unfit | {
            "unfamiliar": accepted & decision.is_unfamiliar,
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
            "model_id": [self.model.id] * count,
        }
        is_sound = ~(np.logical_or.reduce(holds[: len(unfit)]) | decision.is_unfamiliar)
        return Verdicts(
            columns, card.devices, scores, decision.fingerprints, is_sound, decision.trust
        )


def _names(names: list[str], indices: np.ndarray, given: np.ndarray) -> list[str | None]:
    return [names[n] if n >= 0 else None for n in np.where(given, indices, -1).tolist()]


def _numbers(values: np.ndarray) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
