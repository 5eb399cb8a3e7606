# SPDX-License-Identifier: GPL-3.0-or-later
"""Putting the carriers of several runs, and several receivers, in the terms of the first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..receiver import Run
from .kind import Kind
from .readings import wrapped
from .traits import Tuning

# One receiver is taken to have moved between runs only if devices agree on this many ppm,
# which is more than they drift by themselves, and on this many times their disagreement.
_LEAST_MOVE, _AGREEMENT = 0.5, 3.0


class Place(NamedTuple):
    frame: int  # shared by runs that have a receiver or a device in common
    ppm: float  # how far the run's carriers lie above those of the frame's first run


Places = dict[Run, Place]
_Sender = tuple[int, str]  # a kind's number, and a device


def places_of(kinds: Sequence[Kind], tuning: Tuning) -> Places:
    """Each run is placed by the devices that it shares with earlier ones, or by its receiver."""
    waiting: dict[Run, dict[_Sender, float]] = defaultdict(dict)
    for number, kind in enumerate(kinds):
        for each in kind.enrolments:
            waiting[each.heard_in][number, each.device] = (each.mean[0] or 0) / tuning.hertz(1)
    periods = [kind.reader.carrier_period(tuning.sample_rate) / tuning.hertz(1) for kind in kinds]
    # A recording that names no receiver is taken to be from the first that is named.
    usual = next((run.receiver for run in waiting if run.receiver), None)
    places, frame = Places(), 0
    carriers: dict[_Sender, float] = {}  # of the present frame, in its terms

    def by_receiver(run: Run) -> float | None:
        own = run.receiver or usual
        for other, place in places.items():
            theirs = other.receiver or usual
            if place.frame == frame and (not own or not theirs or own.is_tuned_as(theirs)):
                return place.ppm
        return None

    while waiting:
        linked = (r for r in waiting if waiting[r].keys() & carriers or by_receiver(r) is not None)
        if (run := next(linked, None)) is None:
            run, frame, carriers = next(iter(waiting)), frame + bool(places), {}
        heard = waiting.pop(run)
        gaps = [wrapped(heard[s] - carriers[s], periods[s[0]]) for s in heard.keys() & carriers]
        places[run] = Place(frame, ppm := _term(np.array(gaps), by_receiver(run)))
        carriers = {sender: carrier - ppm for sender, carrier in heard.items()} | carriers
    return places


def _term(gaps: np.ndarray, as_before: float | None) -> float:
    if len(gaps) < (1 if as_before is None else 2):
        return as_before or 0.0
    move = float(np.median(gaps))
    if as_before is None:
        return move
    least = max(_LEAST_MOVE, _AGREEMENT * float(np.median(np.abs(gaps - move))))
    return move if abs(move - as_before) > least else as_before
