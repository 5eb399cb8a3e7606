# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether samples, as they are recorded, are good enough to train on."""

import math
from collections.abc import Iterator

import numpy as np

from .. import rffi_python
from ..bursts import Bursts
from ..windowing import Windowing
from .finder_rate import fill_the_band, typical_bandwidth

_WEAK_DB = 15
_BACKGROUND_DB = 8.0  # bursts under this SNR, and this far under others, are not the device's
_MUCH_CLIPPING = 0.001  # of the samples in bursts
_ENOUGH_BURSTS, _BURSTS_TO_CHOOSE, _LATEST_BURSTS = 50, 20, 101


def is_background(snr_db: np.ndarray, strongest_db: np.ndarray | float) -> np.ndarray:
    """The finder hears distant neighbours too. A device that is recorded on purpose stands out."""
    return snr_db < np.minimum(strongest_db - _BACKGROUND_DB, _BACKGROUND_DB)


class _Tally:
    """What one front end has found."""

    def __init__(self, windowing: Windowing, sample_rate: float) -> None:
        self.front_end = rffi_python.FrontEnd(windowing.at_rate(sample_rate))
        self.bursts = self.samples = 0
        self.latest = np.zeros(0, rffi_python.RECORD)  # of the bursts that show a floor

    def count(self) -> None:
        if len(records := Bursts.ending_in(*self.front_end.pull()).records):
            strongest = np.fmax.reduce([*self.latest["snr_db"], *records["snr_db"]])
            records = records[~is_background(records["snr_db"], strongest)]
            self.bursts += len(records)
            self.samples += int(records["sample_count"].sum())
            measured = records[np.isfinite(records["snr_db"])]
            self.latest = np.append(self.latest, measured)[-_LATEST_BURSTS:]


class BurstMeter:
    """Counts bursts as training will. One thread may push while another reads.

    Both front ends listen until the first bursts have shown whether the signal is narrow.
    """

    def __init__(self, sample_rate: float) -> None:
        self.bursts = 0
        self.snr_db: float | None = None  # the median of the latest bursts
        self._sample_rate, self._samples = sample_rate, 0
        self._whole_band = self._heeded = _Tally(Windowing(), sample_rate)
        self._finder = _Tally(Windowing(finder_rate=sample_rate), sample_rate)
        self._listening = [self._whole_band, self._finder]

    @property
    def clipping(self) -> float:
        """The share of the bursts' samples, or of all if there is no burst."""
        return min(
            self._heeded.front_end.clipped() / (self._heeded.samples or self._samples or 1), 1
        )

    def begin_capture(self) -> None:
        for each in self._listening:
            each.front_end.begin(0, self._sample_rate, math.nan, 0)

    def push(self, samples: np.ndarray) -> None:
        for each in self._listening:
            each.front_end.push(samples)
        self._samples += len(samples)
        self._count()

    def end_capture(self) -> None:
        for each in self._listening:
            each.front_end.end(whole_file=False)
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
        before = sum(each.bursts for each in self._listening)
        for each in self._listening:
            each.count()
        if sum(each.bursts for each in self._listening) == before:
            return
        rate = self._sample_rate
        width = typical_bandwidth(self._finder.latest) if len(self._finder.latest) else rate
        if len(self._listening) > 1:
            is_wide = fill_the_band(np.array([width / rate]))
            self._heeded = self._whole_band if is_wide else self._finder
            if self._heeded.bursts >= _BURSTS_TO_CHOOSE:
                self._listening = [self._heeded]
        self.bursts = self._heeded.bursts
        if len(self._heeded.latest):
            # Training reads a narrow burst at a lower rate, which holds less of the noise.
            read_at = (
                Windowing.finder_rate_for(width, rate) if self._heeded is self._finder else rate
            )
            self.snr_db = float(
                np.median(self._heeded.latest["snr_db"]) + 10 * math.log10(rate / read_at)
            )
