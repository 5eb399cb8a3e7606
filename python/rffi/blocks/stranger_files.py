# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving each stranger's bursts, ready for `rffi enroll`."""

import logging
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import RffiError, SettingError
from ..files import require_writable
from ..model import Model, Verdicts
from ..model.rules import MahalanobisRule
from ..model.strangers import MOST_STRANGERS, REGULAR
from ..receiver import Receiver
from ..recordings.formats.sigmf import META
from ..recordings.sigmf_writer import SigmfWriter

log = logging.getLogger(__name__)

_MOST_BURSTS, _MOST_SAMPLES = 500, 1 << 24  # for each stranger
_MOST_SAVED = 50
# Zeros on each side, by which the detector finds the burst as it was cut, and keeps its carrier.
_QUIET_SAMPLES = 1280


class StrangerFiles:
    """Writes `folder/TIME/stranger-N/`: numbers start again from 1 in each flowgraph."""

    def __init__(self, folder: str | os.PathLike, model: Model, receiver: Receiver | None) -> None:
        if not isinstance(model.card.rule, MahalanobisRule):
            raise SettingError(f"{model.name}: only the default method tells strangers apart")
        moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        self.folder = Path(folder).expanduser() / f"{moment}_{os.urandom(2).hex()}"
        require_writable(self.folder / f"x{META}", META)
        self._card, self._receiver = model.card, receiver
        self._unfinished: list[np.ndarray] = []
        self._heard: Counter[int] = Counter()
        self._writers: dict[int, SigmfWriter] = {}
        self._has_failed = False

    def take(self, windows: np.ndarray, records: np.ndarray, verdicts: Verdicts) -> None:
        start, ends = 0, (np.flatnonzero(records["windows_left"] == 0) + 1).tolist()
        for row, end in enumerate(ends):
            if (number := verdicts.columns["stranger"][row]) and verdicts.is_sound[row]:
                self._save(number, [*self._unfinished, windows[start:end]], records[end - 1])
            self._unfinished, start = [], end
        if start < len(windows):
            self._unfinished.append(windows[start:].copy())

    def close(self) -> None:
        for writer in self._writers.values():
            with suppress(OSError):
                writer.close()
        if self._writers:
            log.info("Strangers whose bursts are saved in %s: %d", self.folder, len(self._writers))

    def _save(self, number: int, parts: list[np.ndarray], record: np.void) -> None:
        self._heard[number] += 1
        if len(self._heard) > 4 * MOST_STRANGERS:
            del self._heard[next(each for each in self._heard if each not in self._writers)]
        is_full = number not in self._writers and len(self._writers) >= _MOST_SAVED
        if (
            self._has_failed
            or is_full
            or not REGULAR <= self._heard[number] < REGULAR + _MOST_BURSTS
        ):
            return
        samples = np.concatenate(parts).view(np.complex64).ravel()
        if abs(len(samples) - int(record["window_samples"])) >= self._card.windowing.window_length:
            return  # Another hop than a window leaves gaps or repeats.
        if self._card.windowing.segment == "bursts":
            samples = np.pad(samples, _QUIET_SAMPLES)
        try:
            if number not in self._writers:
                self._writers[number] = SigmfWriter(
                    self.folder, f"stranger-{number}", self._card.sample_rate, self._receiver
                )
            if (writer := self._writers[number]).samples < _MOST_SAMPLES:
                writer.begin_capture(self._card.frequency, time.time())
                writer.write(samples)
        except (RffiError, OSError) as error:
            self._has_failed = True
            log.warning("No more strangers' bursts are saved. %s", error)
