# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether samples, as they are recorded, are good enough to train on."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from .. import rffi_python
from ..bursts import Bursts
from ..windowing import Windowing

_WEAK_DB = 15
_MUCH_CLIPPING = 0.001  # of the samples in bursts
_ENOUGH_BURSTS = 50


class BurstMeter:
    """Counts bursts as training will. One thread may push while another reads."""

    def __init__(self, sample_rate: float) -> None:
        self.bursts = 0
        self.snr_db: float | None = None  # the median of the latest bursts
        self._front_end = rffi_python.FrontEnd(Windowing().at_rate(sample_rate))
        self._sample_rate = sample_rate
        self._heights: deque[float] = deque(maxlen=101)
        self._samples = self._burst_samples = 0

    @property
    def clipping(self) -> float:
        """The share of the bursts' samples, or of all if there is no burst."""
        return min(self._front_end.clipped() / (self._burst_samples or self._samples or 1), 1)

    def begin_capture(self) -> None:
        self._front_end.begin(0, self._sample_rate, math.nan, 0)

    def push(self, samples: np.ndarray) -> None:
        self._front_end.push(samples)
        self._samples += len(samples)
        self._count()

    def end_capture(self) -> None:
        self._front_end.end(whole_file=False)
        self._count()

    def level_advice(self) -> Iterator[str]:
        if self.clipping > _MUCH_CLIPPING:
            yield "The signal is clipping: lower the gain, or move the device away."
        if self.snr_db is not None and self.snr_db < _WEAK_DB:
            yield "The signal is weak: for 20 dB SNR, raise the gain, or move the device closer."

    def advice(self) -> Iterator[str]:
        yield from self.level_advice()
        if not self.bursts:
            yield (
                "No bursts were found. Unless the device sends without a pause, check the "
                "frequency and the gain."
            )
        elif self.bursts < _ENOUGH_BURSTS:
            yield f"Record more: {_ENOUGH_BURSTS} bursts or more give a firm fingerprint."

    def _count(self) -> None:
        if len(bursts := Bursts.ending_in(*self._front_end.pull()).records):
            self._burst_samples += int(bursts["sample_count"].sum())
            self._heights.extend(bursts["snr_db"][np.isfinite(bursts["snr_db"])].tolist())
            self.snr_db = sorted(self._heights)[len(self._heights) // 2] if self._heights else None
            self.bursts += len(bursts)
