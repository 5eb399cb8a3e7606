# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving each stranger's bursts, ready for `rffi enroll`."""

import logging
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy

from ..bursts import Bursts
from ..errors import RffiError, SettingError
from ..files import require_writable
from ..fingerprint.rule import FingerprintRule
from ..model import Model, Verdicts
from ..phasors import phasor
from ..receiver import Receiver
from ..recordings.formats.sigmf import META
from ..recordings.sigmf_writer import SigmfWriter
from ..rffi_python import MOST_TRACKS, REGULAR

log = logging.getLogger(__name__)

_MOST_BURSTS, _MOST_SAMPLES = 500, 1 << 24  # for each stranger
_MOST_SAVED = 50
# Zeros on each side, by which the detector finds the burst as it was cut, and keeps its carrier.
_QUIET_SAMPLES = 2560


class StrangerFiles:
    """Writes `folder/TIME/stranger-N/`: numbers start again from 1 in each flowgraph."""

    def __init__(self, folder: str | os.PathLike, model: Model, receiver: Receiver | None) -> None:
        if not isinstance(model.card.rule, FingerprintRule):
            raise SettingError(f"{model.name}: only the default method tells strangers apart")
        moment = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        self.folder = Path(folder).expanduser() / f"{moment}_{os.urandom(2).hex()}"
        require_writable(self.folder / f"x{META}", META)
        self._card, self._tuning, self._receiver = model.card, model.card.rule.tuning, receiver
        self._heard: Counter[int] = Counter()
        self._writers: dict[int, SigmfWriter] = {}
        self._has_failed = False

    def take(self, bursts: Bursts, verdicts: Verdicts) -> None:
        """They are shifted to where the model's receiver would have heard them."""
        numbers, ppm = (
            verdicts.columns["stranger"],
            np.array(verdicts.columns["receiver_ppm"], float),
        )
        rows = np.flatnonzero(np.array(numbers, bool) & verdicts.is_sound & ~np.isnan(ppm))
        centres = self._tuning.stream_offsets(bursts.records) + bursts.records["window_shift"]
        for row, windows in zip(rows.tolist(), bursts[rows].end_to_end(), strict=True):
            self._save(numbers[row], windows.ravel(), centres[row], ppm[row])

    def close(self) -> None:
        for writer in self._writers.values():
            with suppress(OSError):
                writer.close()
        if self._writers:
            log.info("Strangers whose bursts are saved in %s: %d", self.folder, len(self._writers))

    def _save(self, number: int, samples: np.ndarray, centre: float, ppm: float) -> None:
        """`centre` is that of the samples, in Hz from the model's frequency."""
        self._heard[number] += 1
        if len(self._heard) > MOST_TRACKS:
            del self._heard[next(each for each in self._heard if each not in self._writers)]
        is_full = number not in self._writers and len(self._writers) >= _MOST_SAVED
        if (
            self._has_failed
            or is_full
            or not REGULAR <= self._heard[number] < REGULAR + _MOST_BURSTS
        ):
            return
        rate, frequency = self._tuning.sample_rate, self._card.frequency
        if frequency and self._card.windowing.finder_rate:
            frequency, centre = frequency + centre, 0
        elif rate != self._card.sample_rate:
            # With no frequency to state, only its place in the whole band can keep the offset.
            rate, ratio = self._card.sample_rate, self._card.sample_rate / rate
            samples = scipy.signal.resample(samples, round(len(samples) * ratio))
        shift = (centre + self._tuning.hertz(ppm)) / rate  # cycles per sample
        samples = samples * phasor(2 * np.pi * shift * np.arange(len(samples)))
        if self._card.windowing.segment == "bursts":
            samples = np.pad(samples, round(_QUIET_SAMPLES * rate / self._tuning.sample_rate))
        try:
            if number not in self._writers:
                self._writers[number] = SigmfWriter(
                    self.folder, f"stranger-{number}", rate, self._receiver
                )
            if (writer := self._writers[number]).samples < _MOST_SAMPLES:
                writer.begin_capture(frequency, time.time())
                writer.write(samples)
        except (RffiError, OSError) as error:
            self._has_failed = True
            log.warning("No more strangers' bursts are saved. %s", error)
