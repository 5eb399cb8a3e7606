# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, cut by the same front end as in a flowgraph."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import TrainingError
from ..model.membership import FEWEST_BURSTS
from ..recordings import Recording, common_tuning, labelled, read_windows
from ..windowing import Segment, Windowing

log = logging.getLogger(__name__)

_SAMPLES_KEPT = 1 << 26  # 512 MiB, shared between the devices


@dataclass(frozen=True)
class Burst:
    windows: np.ndarray  # complex64 (n, window_length), end to end
    record: np.ndarray  # the last window's, of shape (1,)
    run: str
    path: Path


@dataclass
class DeviceBursts:
    """The bursts in time order. Past a budget, an even sample of them is kept."""

    budget: int
    bursts: list[Burst] = field(default_factory=list)
    files: int = 0
    samples: int = 0
    found: int = 0
    ended: int = 0  # found, and not cut off by max_windows
    _stride: int = 1
    _samples_kept: int = 0

    def add(self, windows: np.ndarray, records: np.ndarray, run: str, path: Path) -> None:
        if self.found % self._stride == 0:
            self.bursts.append(Burst(windows.copy(), records[-1:].copy(), run, path))
            self._samples_kept += windows.size
        self.found += 1
        if self._samples_kept > self.budget and len(self.bursts) >= 4 * FEWEST_BURSTS:
            self.bursts = self.bursts[::2]
            self._stride *= 2
            self._samples_kept = sum(burst.windows.size for burst in self.bursts)


@dataclass(frozen=True)
class TrainingSet:
    devices: dict[str, DeviceBursts]
    sample_rate: float
    frequency: float | None
    windowing: Windowing
    recordings: Sequence[Recording]

    def require_enough_bursts(self) -> None:
        if len(self.devices) < 2:
            raise TrainingError(
                f"{self.recordings[0].path}: training needs two devices or more, but found only "
                f"{', '.join(self.devices)}; put each device's recordings in a folder of its own, "
                "or give --labels"
            )
        for name, device in self.devices.items():
            if device.found < FEWEST_BURSTS:
                raise TrainingError(
                    f"device '{name}' has {device.found} usable bursts, and needs {FEWEST_BURSTS}; "
                    "record more of it, or, if it never pauses, use --segment continuous"
                )


def cut_bursts(
    recordings: Sequence[Recording],
    segment: Segment | None,
    window_length: int,
    max_windows: int | None,
) -> TrainingSet:
    if not recordings:
        raise TrainingError("there are no recordings to train on")
    recordings = labelled(recordings)
    sample_rate, frequency = common_tuning(recordings)
    windowing = Windowing.of(segment or "bursts", window_length).changed(max_windows=max_windows)
    # Bursts that are split on purpose would hide whether the signal pauses.
    whole = windowing if segment else Windowing.of("bursts", window_length)
    devices, unpaused_share = _cut(recordings, whole)
    if passers_by := _passers_by(devices, recordings):
        log.warning(
            "Marked devices with too few bursts, and so left out: %s", ", ".join(passers_by)
        )
        recordings = [each for each in recordings if each.device not in passers_by]
        devices = {name: own for name, own in devices.items() if name not in passers_by}
    has_bursts = all(device.ended >= FEWEST_BURSTS for device in devices.values())
    if segment is None and not has_bursts and unpaused_share > 0.5:
        windowing = windowing.changed("continuous", max_windows=max_windows)
    if windowing != whole:
        devices.clear()
        devices, _ = _cut(recordings, windowing)
    return TrainingSet(devices, sample_rate, frequency, windowing, recordings)


def _passers_by(devices: dict[str, DeviceBursts], recordings: Sequence[Recording]) -> list[str]:
    """A decoder marks whoever it hears, not only the devices that were meant."""
    on_their_own = {each.device for each in recordings if not each.marks}
    few = [
        name
        for name, own in devices.items()
        if own.found < FEWEST_BURSTS and name not in on_their_own
    ]
    return few if len(devices) - len(few) >= 2 else []


def _cut(
    recordings: Sequence[Recording], windowing: Windowing
) -> tuple[dict[str, DeviceBursts], float]:
    """Also returns the share of the samples that lie in recordings which show no pauses."""
    names = dict.fromkeys(recording.device for recording in recordings)
    devices = {name: DeviceBursts(_SAMPLES_KEPT // len(names)) for name in names}
    covered, unusable = [0] * len(recordings), Counter[Path]()
    for windows, records in read_windows(recordings, windowing):
        index, last = records["recording"][-1], records[-1]
        recording = recordings[index]
        if math.isfinite(last["power_db"]):
            device = devices[recording.device]
            device.add(windows, records, recording.run, recording.path)
            device.ended += len(windows) < windowing.max_windows
            covered[index] += windows.size
        else:
            unusable[recording.path] += 1
    for path, count in unusable.items():
        log.warning("%s: bursts left out for NaN or constant samples: %d", path, count)
    unpaused = 0
    for recording, samples in zip(recordings, covered, strict=True):
        devices[recording.device].files += 1
        devices[recording.device].samples += (count := recording.sample_count)
        unpaused += 0 if 0 < samples < 0.9 * count else count
    return devices, unpaused / max(1, sum(device.samples for device in devices.values()))
