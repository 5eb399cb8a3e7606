# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving each stranger's bursts, ready for `rffi enroll`."""

import logging
import os
import time
from collections import Counter
from pathlib import Path

import numpy as np

from ..bursts import Bursts
from ..errors import SettingError
from ..files import require_writable
from ..fingerprint.rule import FingerprintRule
from ..model import Model, Verdicts
from ..receiver import Receiver
from ..recordings.burst_files import BurstFiles
from ..recordings.formats.sigmf import META
from ..recordings.recording import BandTuning
from ..rffi_python import MOST_TRACKS, REGULAR

log = logging.getLogger(__name__)

_WRITE_SECONDS = 5


class StrangerFiles:
    """Writes `folder/TIME/stranger-N/`: numbers start again from 1 in each flowgraph."""

    def __init__(self, folder: str | os.PathLike, model: Model, receiver: Receiver | None) -> None:
        card = model.card
        if not isinstance(card.rule, FingerprintRule):
            raise SettingError(f"{model.name}: only the default method tells strangers apart")
        moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        self.folder = Path(folder).expanduser() / f"{moment}_{os.urandom(2).hex()}"
        require_writable(self.folder / f"x{META}", META)
        self._tuning = card.rule.tuning
        self._files = BurstFiles(
            lambda number, run: (self.folder / f"stranger-{number}", receiver),
            BandTuning(card.sample_rate, card.frequency),
            card.windowing,
            self._tuning,
        )
        self._heard: Counter[int] = Counter()
        self._written_at = time.monotonic()

    def take(self, bursts: Bursts, verdicts: Verdicts) -> None:
        """They are shifted to where the model's receiver would have heard them."""
        numbers = verdicts.columns["stranger"]
        ppm = np.array(verdicts.columns["receiver_ppm"], float)
        sound = np.flatnonzero(np.array(numbers, bool) & verdicts.is_sound & ~np.isnan(ppm))
        rows = np.array([row for row in sound if self._is_regular(numbers[row])], int)
        owners, shifts = [numbers[row] for row in rows], self._tuning.hertz(1) * ppm[rows]
        self._files.keep(bursts[rows], time.time(), owners=owners, shifts=shifts)
        self.write_if_due()

    def write_if_due(self) -> None:
        if self._files.is_due or time.monotonic() > self._written_at + _WRITE_SECONDS:
            self._files.write()
            self._written_at = time.monotonic()

    def close(self) -> None:
        self._files.write()
        if count := len(self._files.owners):
            log.info("Strangers whose bursts are saved in %s: %d", self.folder, count)

    def _is_regular(self, number: int) -> bool:
        """Counts one more of its bursts. The longest silent is forgotten first."""
        self._heard[number] = self._heard.pop(number, 0) + 1
        if len(self._heard) > MOST_TRACKS:
            del self._heard[next(iter(self._heard))]
        return self._heard[number] >= REGULAR
