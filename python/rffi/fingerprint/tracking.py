# SPDX-License-Identifier: GPL-3.0-or-later
"""The judge's state under the default method: each run's tracks, and the strangers' numbers."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from ..bursts import stated_times
from ..receiver import Receiver, Run, is_another
from ..rffi_python import MOST_TRACKS, Tracker
from .fleet import fleet_of
from .readings import NO_KIND, UNTRACKED, Family, Readings
from .rule import FingerprintRule
from .traits import Tuning

# Runs whose files come by turns keep their tracks, up to this many.
MOST_RUNS = 128


def with_carriers_in_ppm(
    values: np.ndarray, variances: np.ndarray, tuning: Tuning
) -> tuple[np.ndarray, np.ndarray]:
    """Readings of (bursts, traits), as a Tracker takes them."""
    units = np.ones(values.shape[1])
    units[0] = tuning.hertz(1)
    return values / units, variances / units**2


@dataclass
class _RunState:
    tracker: Tracker
    term: float  # the receiver's, at the last burst: how far it moves carriers, in ppm
    numbers: dict[int, int] = field(default_factory=dict)  # by track


class Tracking:
    """`runs` has that of each recording, or the one of a stream. Each is tracked afresh.

    `known` are the model's receivers.
    """

    def __init__(self, rule: FingerprintRule, known: list[Receiver], runs: Sequence[Run]) -> None:
        self._runs = list(dict.fromkeys(runs))
        places = {run: place for place, run in enumerate(self._runs)}
        self._run_of = np.array([places[run] for run in runs])
        self._states: dict[int, _RunState] = {}  # the last heard is last
        self._next_number = itertools.count(1)
        self.rule = rule
        self.enrol(rule, known)

    def enrol(self, rule: FingerprintRule, known: list[Receiver]) -> None:
        """Enrolling and revoking keep the kinds' readers, and so the tracks and their numbers."""
        old, new = ([kind.reader for kind in each.kinds] for each in (self.rule, rule))
        if old != new[: len(old)] or self.rule.tuning != rule.tuning:
            self._states = {}
        self.rule, self._known, self._fleet = rule, known, fleet_of(rule)
        for run, state in self._states.items():
            state.tracker.enrol(self._fleet, self._expected(run))

    @property
    def receiver_ppm(self) -> float | None:
        """At the latest burst. A fast oscillator lowers every carrier."""
        latest = next(reversed(list(self._states.values())), None)
        return 0.0 - latest.term if latest and math.isfinite(latest.term) else None

    def follow(self, readings: Readings, records: np.ndarray, is_fit: np.ndarray) -> np.ndarray:
        """What the tracks say of each burst, as TRACKED records. Only the fit ones join them."""
        tracked, runs = np.full(len(records), UNTRACKED), self._runs_of(records)
        kinds = np.where(readings.kinds == NO_KIND, readings.families, len(Family) + readings.kinds)
        values, errors = with_carriers_in_ppm(readings.values, readings.variances, self.rule.tuning)
        stated = stated_times(records)
        starts = np.where(
            np.isnan(stated), records["sample_start"] / records["sample_rate"], stated
        )
        # Bursts come in the order of their ends.
        seconds = starts + records["sample_count"] / records["sample_rate"]
        for run in dict.fromkeys(runs.tolist()):
            state = self._state(run)
            rows = np.flatnonzero(is_fit & (runs == run))
            heard = state.tracker.hear(kinds[rows], values[rows], errors[rows], seconds[rows])
            if len(rows):
                tracked[rows], state.term = heard, float(heard["receiver"][-1])
        return tracked

    def numbers(self, tracked: np.ndarray, records: np.ndarray) -> list[int]:
        """Of these bursts' tracks, which are strangers'. No number is given twice."""
        numbers = []
        for run, track in zip(
            self._runs_of(records).tolist(), tracked["track"].tolist(), strict=True
        ):
            given = self._states[run].numbers if run in self._states else {}
            if track not in given:
                given[track] = next(self._next_number)
            numbers.append(given[track])
        for state in self._states.values():
            if len(state.numbers) > 2 * MOST_TRACKS:
                kept = state.numbers.keys() & state.tracker.tracks()
                state.numbers = {track: state.numbers[track] for track in kept}
        return numbers

    def _runs_of(self, records: np.ndarray) -> np.ndarray:
        return self._run_of.take(records["recording"], mode="clip")

    def _state(self, run: int) -> _RunState:
        if not (state := self._states.pop(run, None)):
            state = _RunState(Tracker(self._fleet, self._expected(run)), math.nan)
        self._states[run] = state
        if len(self._states) > MOST_RUNS:
            del self._states[next(iter(self._states))]
        return state

    def _expected(self, run: int) -> list[float]:
        """In each frame, the term that the run's receiver had at enrolment, or NaN."""
        heard_in, places = self._runs[run], self.rule.places
        receiver = heard_in.receiver
        frames = range(1 + max(place.frame for place in places.values()))
        if is_another(receiver, self._known):
            return [math.nan for _ in frames]
        own = [r for r in places if receiver and r.receiver and receiver.may_be(r.receiver)]

        def usual_term(frame: int) -> float:
            """Of that very run, or else of those with the same correction, or else of any."""
            runs = [each for each in own or places if places[each].frame == frame]
            alike = [r for r in runs if r == heard_in] or [
                r for r in runs if r.receiver == receiver
            ]
            return median_low(places[each].ppm for each in alike or runs) if runs else math.nan

        return list(map(usual_term, frames))
