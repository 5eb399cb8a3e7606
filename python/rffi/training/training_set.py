# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, cut by the same front end as in a flowgraph."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import TrainingError
from ..model.membership import FEWEST_BURSTS
from ..recordings import Recording, common_tuning, read_windows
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
                f"training needs two devices or more, but found only {', '.join(self.devices)}; "
                "put each device's recordings in a folder of its own"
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
    sample_rate, frequency = common_tuning(recordings)
    windowing = Windowing.of(segment or "bursts", window_length).changed(max_windows=max_windows)
    # Bursts that are split on purpose would hide whether the signal pauses.
    whole = windowing if segment else Windowing.of("bursts", window_length)
    devices, unpaused_share = _cut(recordings, whole)
    has_bursts = all(device.ended >= FEWEST_BURSTS for device in devices.values())
    if segment is None and not has_bursts and unpaused_share > 0.5:
        windowing = windowing.changed("continuous", max_windows=max_windows)
    if windowing != whole:
        devices.clear()
        devices, _ = _cut(recordings, windowing)
    return TrainingSet(devices, sample_rate, frequency, windowing, recordings)


def _cut(
    recordings: Sequence[Recording], windowing: Windowing
) -> tuple[dict[str, DeviceBursts], float]:
    """Also returns the share of the samples that lie in recordings which show no pauses."""
    names = dict.fromkeys(recording.device for recording in recordings)
    devices = {name: DeviceBursts(_SAMPLES_KEPT // len(names)) for name in names}
    unpaused = 0
    for recording in recordings:
        device, run = devices[recording.device], recording.run
        device.files += 1
        device.samples += recording.sample_count
        covered = unusable = 0
        for windows, records in read_windows(recording, windowing):
            if np.isfinite(records["power_db"][-1]):
                device.add(windows, records, run, recording.path)
                device.ended += len(windows) < windowing.max_windows
                covered += windows.size
            else:
                unusable += 1
        if unusable:
            log.warning(
                "%s: bursts left out for NaN or constant samples: %d", recording.path, unusable
            )
        if not 0 < covered < 0.9 * recording.sample_count:
            unpaused += recording.sample_count
    return devices, unpaused / max(1, sum(device.samples for device in devices.values()))
