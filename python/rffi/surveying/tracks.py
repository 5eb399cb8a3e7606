# SPDX-License-Identifier: GPL-3.0-or-later
"""Joining bursts into tracks that are too narrow to hold two transmitters."""

import numpy as np

from ..fingerprint.tracking import MOST_RUNS, with_carriers_in_ppm
from ..fingerprint.traits import Tuning
from ..rffi_python import MOST_TRACKS, Fleet, KindModel, Tracker, TraitModel
from .kinds import Reader
from .priors import TraitSet

# Of a trait's usual wander: the carrier's, and the others'.
_CARRIER_SHARE, _OTHER_SHARE = 1 / 16, 1 / 2
_CARRIER_CONTRAST, _OTHER_CONTRAST = 30.0, 3.0


class Tracks:
    """Each run is tracked afresh. A transmitter that wanders makes many tracks."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning, self._kinds = tuning, 0
        # For each run: its tracker, and the serial of each track's first burst.
        self._runs: dict[int, tuple[Tracker, dict[int, int]]] = {}

    def follow(self, sightings: np.ndarray, readers: list[Reader]) -> None:
        """Fill in their tracks."""
        if self._kinds < len(readers):
            # Among such narrow tracks, one wandering transmitter would pass for a moving receiver.
            self._fleet = Fleet([*map(self._kind_model, readers)], follows_receiver=False)
            self._kinds = len(readers)
            for tracker, _ in self._runs.values():
                tracker.enrol(self._fleet, [0])
        values, errors = with_carriers_in_ppm(
            sightings["values"], sightings["variances"], self._tuning
        )
        for run in dict.fromkeys(sightings["run"].tolist()):
            own = sightings["run"] == run
            tracker, serials = (
                self._runs.pop(run) if run in self._runs else (Tracker(self._fleet, [0]), {})
            )
            heard = tracker.hear(
                sightings["kind"][own], values[own], errors[own], sightings["end"][own]
            )
            pairs = zip(heard["track"].tolist(), sightings["serial"][own].tolist(), strict=True)
            sightings["track"][own] = [serials.setdefault(*pair) for pair in pairs]
            if len(serials) > 2 * MOST_TRACKS:
                serials = {track: serials[track] for track in serials.keys() & tracker.tracks()}
            self._runs[run] = tracker, serials
            if len(self._runs) > MOST_RUNS:
                del self._runs[next(iter(self._runs))]

    def _kind_model(self, reader: Reader) -> KindModel:
        own, ppm = TraitSet(reader, self._tuning), self._tuning.hertz(1)
        wander, drift = own.fixed
        carrier = _CARRIER_SHARE * wander[0] / ppm, 0, drift[0] / ppm
        traits = [TraitModel(0, 1, *carrier, 0, 1, _CARRIER_CONTRAST)]
        for n, trait in enumerate(own.traits[1:], 1):
            scatter = _OTHER_SHARE * wander[n], _OTHER_SHARE * trait.wander.relative
            traits.append(TraitModel(n, own.weights[n], *scatter, 0, 0, 1, _OTHER_CONTRAST))
        return KindModel(traits, [], own.period / ppm)
