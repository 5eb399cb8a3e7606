# SPDX-License-Identifier: GPL-3.0-or-later
"""How far the receiver has moved since an earlier survey, by the rows that both have heard."""

import numpy as np

from ..fingerprint.heard import places_by
from ..fingerprint.readings import wrapped
from ..fingerprint.robust import deviation, median
from ..fingerprint.sorting import FEWEST_BURSTS
from ..fingerprint.traits import Tuning
from .kinds import Reader
from .priors import TraitSet

# In ppm: how near a track must come to its row, how far a row may wander and still be a witness,
# and how far receivers differ.
_NEAR, _STEADY, _FARTHEST = 0.6, 1.0, 110.0
_REACH = 4.0  # deviations, within which a track's other traits are a row's
_LEAST_GAIN = 2  # rows that a move must explain, beyond those that are where they were
_MOST_TRACKS = 64


class Witnesses:
    """The steady rows among an earlier survey's bursts."""

    def __init__(self, sightings: np.ndarray, readers: list[Reader], tuning: Tuning) -> None:
        self._ppm, self._rows = tuning.hertz(1), []
        for number, places in places_by(sightings["number"].tolist()).items():
            own = TraitSet(readers[kind := sightings["kind"][places[0]]], tuning)
            values = sightings["values"][places, : len(own.traits)]
            means = median(values)
            scatter = deviation(values - means)
            if number and scatter[0] < _STEADY * self._ppm:
                variances = scatter**2 + np.square(own.wander_and_drift(means)).sum(axis=0)
                self._rows.append((kind, means, own.weights / variances, own.period))

    def move_of(self, sightings: np.ndarray) -> float:
        """How far these bursts' carriers lie above their rows', in Hz, or 0 if that is in doubt."""
        if not self._rows:
            return 0
        tracks = sorted(places_by(sightings["track"].tolist()).values(), key=len)[-_MOST_TRACKS:]
        tracks = [places for places in tracks if len(places) >= FEWEST_BURSTS]
        if not tracks:
            return 0
        centres = np.array([median(sightings["values"][places]) for places in tracks])
        kinds = sightings["kind"][[places[0] for places in tracks]]
        gaps = np.full((len(self._rows), len(tracks)), np.nan)  # in ppm, where the two may be one
        for row, (kind, means, precisions, period) in zip(gaps, self._rows, strict=True):
            differences = centres[:, : len(means)] - means
            is_like = np.nansum((precisions * differences**2)[:, 1:], axis=1) < _REACH**2
            is_like &= (kinds == kind) & (abs(differences[:, 0]) < _FARTHEST * self._ppm)
            row[is_like] = wrapped(differences[is_like, 0], period) / self._ppm

        def explained(move: float) -> int:
            fits = np.abs(gaps - move) < _NEAR
            return int(min(fits.any(axis=0).sum(), fits.any(axis=1).sum()))

        moves = np.unique(np.round(gaps[np.isfinite(gaps)] / _NEAR * 2)) * _NEAR / 2
        best = max(sorted(moves, key=abs), key=explained, default=0)
        possible = min(np.isfinite(gaps).any(axis=axis).sum() for axis in (0, 1))
        if explained(best) < max(explained(0) + _LEAST_GAIN, (possible + 1) / 2):
            return 0
        return float(np.median(gaps[np.abs(gaps - best) < _NEAR])) * self._ppm
