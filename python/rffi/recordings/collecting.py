# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, cut by the same front end as in a flowgraph, in bounded memory."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..narrowing import narrowed
from ..receiver import Run
from ..rffi_python import CLIPPING_UNIT, Channel
from ..windowing import Windowing
from .recording import Recording
from .windows import read_bursts

log = logging.getLogger(__name__)

_SAMPLES_KEPT = 1 << 26  # 512 MiB, shared between the devices
_FEWEST_THINNED = 40  # bursts


@dataclass(frozen=True)
class Burst:
    windows: np.ndarray  # complex64 (n, window_length), end to end
    record: np.ndarray  # of shape (1,)
    run: Run
    path: Path


@dataclass
class DeviceBursts:
    """The bursts in time order. Past a budget, an even sample of them is kept."""

    budget: int
    bursts: list[Burst] = field(default_factory=list)
    files: int = 0
    samples: int = 0
    unpaused_samples: int = 0  # those in recordings that show no pauses
    found: int = 0
    ended: int = 0  # found, and not cut off by max_windows
    _stride: int = 1
    _samples_kept: int = 0

    def add(self, windows: np.ndarray, record: np.ndarray, run: Run, path: Path) -> None:
        if self.found % self._stride == 0:
            self.bursts.append(Burst(windows.copy(), record.copy(), run, path))
            self._samples_kept += windows.size
        self.found += 1
        if self._samples_kept > self.budget and len(self.bursts) >= _FEWEST_THINNED:
            self.bursts = self.bursts[::2]
            self._stride *= 2
            self._samples_kept = sum(burst.windows.size for burst in self.bursts)


def collect(
    recordings: Sequence[Recording], windowing: Windowing, target: Channel | None = None
) -> dict[str, DeviceBursts]:
    names = dict.fromkeys(recording.device for recording in recordings)
    devices = {name: DeviceBursts(_SAMPLES_KEPT // len(names)) for name in names}
    covered, unusable = [0] * len(recordings), Counter[Path]()
    for found in read_bursts(recordings, windowing, target):
        for record in found.records:
            if (recording := recordings[record["recording"]]).cut_from:
                _restore(record, recording)
        bursts = narrowed(found, windowing.finder_rate)
        for windows, record in zip(bursts, bursts.records[:, None], strict=True):
            recording = recordings[index := record["recording"][0]]
            if math.isfinite(record["power_db"][0]):
                device = devices[recording.device]
                device.add(windows, record, recording.heard_in, recording.path)
                device.ended += len(windows) < windowing.max_windows
                covered[index] += int(record["sample_count"][0])
            else:
                unusable[recording.path] += 1
    for path, count in unusable.items():
        log.warning("%s: bursts left out for NaN or constant samples: %d", path, count)
    for recording, samples in zip(recordings, covered, strict=True):
        device = devices[recording.device]
        device.files += 1
        device.samples += (count := recording.sample_count)
        device.unpaused_samples += 0 if 0 < samples < 0.9 * count else count
    return devices


def _restore(record: np.void, recording: Recording) -> None:
    """A saved burst is read as it was when it was heard, or a model would expect too much."""
    capture = recording.capture_at(record["sample_start"])
    if capture.time:
        record["time_seconds"], record["time_fraction"] = capture.time
    if heard := capture.reception:
        narrowing = recording.stated_rate() / record["window_rate"]
        record["clipping"] = min(round(heard.clipping / CLIPPING_UNIT), 255)
        record["passband"] = min(record["passband"], heard.passband * narrowing)
        if heard.snr_db is not None:
            record["snr_db"] = heard.snr_db + 10 * math.log10(narrowing)
