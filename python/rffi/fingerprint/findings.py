# SPDX-License-Identifier: GPL-3.0-or-later
"""What the kinds that have been tried so far make of each burst in a batch."""

import numpy as np

from .kind import Kind, Match
from .readings import KindReadings, Readings
from .traits import TRAITS

# In the order in which a verdict gives them.
_UNFIT = "gaps", "noise", "short", "weak", "unfamiliar"
_SPOILT = "clipped", "unfamiliar", "unread", "weak"
_REVOKED = 2.0  # limits of acceptance, added to every score of a revoked device's burst


class Findings:
    """Scores are in limits of acceptance. Revoked devices share a last column."""

    def __init__(self, blind: Readings, devices: int) -> None:
        count = len(blind.values)
        self.readings = blind[np.arange(count)]
        self.scores = np.full((count, devices + 1), np.inf)
        self.best = np.full(count, np.inf)
        self.is_close = np.zeros(count, bool)
        self.unfit = dict(zip(_UNFIT, np.zeros((len(_UNFIT), count), bool), strict=True))
        self.spoilt = dict(zip(_SPOILT, np.zeros((len(_SPOILT), count), bool), strict=True))
        self.fingerprints = np.zeros((count, len(TRAITS) + 1))
        self._device, self._is_spoilt = np.full(count, -1), np.zeros(count, bool)

    def offer(
        self,
        rows: np.ndarray,
        number: int,
        kind: Kind,
        places: np.ndarray,
        read: KindReadings,
        match: Match,
    ) -> None:
        """Give the kind those `rows` that fit it best so far. `places` are its devices'."""
        best, device = match.scores[np.arange(len(rows)), match.best], places[match.best]
        is_spoilt, was_spoilt = np.zeros(len(rows), bool), self._is_spoilt[rows]
        for mask in read.spoilt.values():
            is_spoilt |= mask
        fits_both = (np.maximum(best, self.best[rows]) <= 1) & ~is_spoilt & ~was_spoilt
        has_rival = read.is_member & fits_both & (device != self._device[rows])
        self.is_close[rows] |= has_rival
        # A kind that reads a burst in full has more right to it than one that cannot.
        is_better = np.where(is_spoilt == was_spoilt, best < self.best[rows], was_spoilt)
        wins = read.is_member & (is_better | np.isinf(self.best[rows]))

        won, is_revoked = rows[wins], device == self.scores.shape[1] - 1
        self.scores[won] = np.inf
        self.scores[won[:, None], places] = (match.scores + _REVOKED * is_revoked[:, None])[wins]
        self.best[won], self._device[won], self._is_spoilt[won] = (
            best[wins],
            device[wins],
            is_spoilt[wins],
        )
        self.is_close[won] = (match.is_close | has_rival)[wins]
        spoilt = {"unread": match.is_unread, "weak": match.is_blurred} | read.spoilt
        for masks, own in (self.unfit, read.unfit), (self.spoilt, spoilt):
            for reason, mask in masks.items():
                mask[won] = own[reason][wins] if reason in own else False
        self.readings.kinds[won], self.readings.values[won] = number, np.nan
        self.readings.values[won[:, None], kind.columns] = read.values[wins]
        self.readings.variances[won[:, None], kind.columns] = read.variances[wins]
        self.fingerprints[won] = kind.fingerprints(read.values[wins], number)
