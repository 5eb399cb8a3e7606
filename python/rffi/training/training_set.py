# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, cut by the same front end as in a flowgraph."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import RecordingError, TrainingError
from ..model.card import frequencies_differ, rates_agree
from ..recordings import Recording, read_windows
from ..windowing import Segment, Windowing

log = logging.getLogger(__name__)

MIN_BURSTS = 10
_SAMPLES_KEPT = 1 << 26  # 512 MiB, shared between the devices


@dataclass(frozen=True)
class Burst:
    windows: np.ndarray  # complex64 (n, window_length), end to end
    record: np.ndarray  # the last window's, of shape (1,)
    run: str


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

    def add(self, windows: np.ndarray, records: np.ndarray, run: str) -> None:
        if self.found % self._stride == 0:
            self.bursts.append(Burst(windows.copy(), records[-1:].copy(), run))
            self._samples_kept += windows.size
        self.found += 1
        if self._samples_kept > self.budget and len(self.bursts) >= 4 * MIN_BURSTS:
            self.bursts = self.bursts[::2]
            self._stride *= 2
            self._samples_kept = sum(burst.windows.size for burst in self.bursts)


@dataclass(frozen=True)
class TrainingSet:
    devices: dict[str, DeviceBursts]
    sample_rate: float
    frequency: float | None
    windowing: Windowing

    def require_enough_bursts(self) -> None:
        for name, device in self.devices.items():
            if device.found < MIN_BURSTS:
                raise TrainingError(
                    f"device '{name}' has {device.found} usable bursts, and needs {MIN_BURSTS}; "
                    "record more of it, or, if it never pauses, use --segment continuous"
                )


def collect_bursts(
    recordings: Sequence[Recording],
    segment: Segment | None = None,
    window_length: int = 128,
    max_windows: int | None = None,
) -> TrainingSet:
    """Find each device's bursts. Without `segment`, the recordings decide the mode."""
    names = list(dict.fromkeys(recording.device for recording in recordings))
    if len(names) < 2:
        raise TrainingError(
            f"training needs two devices or more, but found only {', '.join(names) or 'none'}; "
            "put each device's recordings in a folder of its own"
        )
    sample_rate, frequency = _common_tuning(recordings)
    base = Windowing(window_length=window_length, hop=window_length)

    windowing = base.changed(segment or "bursts", max_windows=max_windows)
    devices, unpaused_share = _cut(recordings, names, windowing)
    has_bursts = all(device.ended >= MIN_BURSTS for device in devices.values())
    if segment is None and not has_bursts and unpaused_share > 0.5:
        windowing = base.changed("continuous", max_windows=max_windows)
        devices, _ = _cut(recordings, names, windowing)
    return TrainingSet(devices, sample_rate, frequency, windowing)


def _cut(
    recordings: Sequence[Recording], names: list[str], windowing: Windowing
) -> tuple[dict[str, DeviceBursts], float]:
    """Also returns the share of the samples that lie in recordings which show no pauses."""
    devices = {name: DeviceBursts(_SAMPLES_KEPT // len(names)) for name in names}
    unpaused = 0
    for recording in recordings:
        device, run = devices[recording.device], recording.run
        device.files += 1
        device.samples += recording.sample_count
        covered = unusable = 0
        for windows, records in read_windows(recording, windowing):
            if np.isfinite(records["power_db"][-1]):
                device.add(windows, records, run)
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


def _common_tuning(recordings: Sequence[Recording]) -> tuple[float, float | None]:
    first = recordings[0]
    rate = first.stated_rate()
    tuned: tuple[float, Recording] | None = None
    for recording in recordings:
        if not rates_agree(recording.stated_rate(), rate):
            raise RecordingError(
                f"{recording.path}: its sample rate is {recording.sample_rate:.12g}, but that of "
                f"{first.path} is {rate:.12g}; train on recordings of one rate"
            )
        for frequency in filter(None, (capture.frequency for capture in recording.captures)):
            tuned = tuned or (frequency, recording)
            if frequencies_differ(frequency, tuned[0], rate):
                raise RecordingError(
                    f"{recording.path}: it is tuned to {frequency:.12g} Hz, but {tuned[1].path} "
                    f"to {tuned[0]:.12g} Hz; train on recordings of one centre frequency"
                )
    return rate, tuned[0] if tuned else None
