# SPDX-License-Identifier: GPL-3.0-or-later
"""The kind of each burst in a batch, and its traits as that kind reads them."""

import numpy as np

from .kind import Kind
from .readings import KindReadings, Readings

# In the order in which a verdict gives them.
_UNFIT = "gaps", "noise", "short", "weak", "collision", "unfamiliar"
_SPOILT = "clipped", "collision", "unfamiliar", "unread", "weak"


class Findings:
    """What the kinds that have been tried so far make of the bursts."""

    def __init__(self, blind: Readings) -> None:
        count = len(blind.values)
        self.readings = blind[np.arange(count)]
        self.misfit = np.full(count, np.inf)  # to its kind's best device, which accepts up to 1
        self.has_rival = np.zeros(count, bool)  # a device of another kind accepts it too
        self.unfit = dict(zip(_UNFIT, np.zeros((len(_UNFIT), count), bool), strict=True))
        self.spoilt = dict(zip(_SPOILT, np.zeros((len(_SPOILT), count), bool), strict=True))
        self._device, self._is_spoilt = np.full(count, -1), np.zeros(count, bool)

    def offer(
        self,
        rows: np.ndarray,
        number: int,
        kind: Kind,
        read: KindReadings,
        misfit: np.ndarray,
        device: np.ndarray,
    ) -> None:
        """Give the kind those `rows` that fit it best so far."""
        is_spoilt, was_spoilt = np.zeros(len(rows), bool), self._is_spoilt[rows]
        for mask in read.spoilt.values():
            is_spoilt |= mask
        fits_both = (np.maximum(misfit, self.misfit[rows]) <= 1) & ~is_spoilt & ~was_spoilt
        has_rival = read.is_member & fits_both & (device != self._device[rows])
        self.has_rival[rows] |= has_rival
        # A kind that reads a burst in full has more right to it than one that cannot.
        is_better = np.where(is_spoilt == was_spoilt, misfit < self.misfit[rows], was_spoilt)
        wins = read.is_member & (is_better | np.isinf(self.misfit[rows]))

        won = rows[wins]
        self.misfit[won], self._device[won] = misfit[wins], device[wins]
        self._is_spoilt[won], self.has_rival[won] = is_spoilt[wins], has_rival[wins]
        for masks, own in (self.unfit, read.unfit), (self.spoilt, read.spoilt):
            for reason, mask in masks.items():
                mask[won] = own[reason][wins] if reason in own else False
        self.readings.kinds[won], self.readings.values[won] = number, np.nan
        self.readings.values[won[:, None], kind.columns] = read.values[wins]
        self.readings.variances[won[:, None], kind.columns] = read.variances[wins]
