# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, and the way in which they were cut."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..errors import TrainingError
from ..fingerprint.sorting import FEWEST_BURSTS
from ..recordings import Recording, common_tuning, labelled
from ..recordings.collecting import DeviceBursts, collect
from ..windowing import Segment, Windowing

log = logging.getLogger(__name__)

# A recording with no pauses is one ready-cut burst if it is among many, or is this short.
_MANY_BURSTS, _LONGEST_READY_CUT = 10, 1 << 15


@dataclass(frozen=True)
class TrainingSet:
    devices: dict[str, DeviceBursts]
    sample_rate: float
    frequency: float | None
    windowing: Windowing
    recordings: Sequence[Recording]

    def without(self, troubles: Mapping[str, str], fewest_devices: int = 1) -> "TrainingSet":
        """`troubles` says of each device why it is left out. They raise if too few remain."""
        devices = {name: own for name, own in self.devices.items() if name not in troubles}
        report(troubles, is_fatal=len(devices) < fewest_devices)
        recordings = [each for each in self.recordings if each.device in devices]
        return replace(self, devices=devices, recordings=recordings)


def report(troubles: Mapping[str, str], is_fatal: bool) -> None:
    """One device's trouble stops no other's enrolment."""
    sentences = list(troubles.values())
    for trouble in sentences[is_fatal:]:
        log.warning("Left out: %s.", trouble)
    if is_fatal and sentences:
        raise TrainingError(sentences[0])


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
    devices = collect(recordings, whole)
    unpaused = sum(own.unpaused_samples for own in devices.values() if not _has_bursts(own))
    if segment is None and unpaused > sum(own.samples for own in devices.values()) / 2:
        windowing = windowing.changed("continuous", max_windows=max_windows)
    if windowing != whole:
        devices.clear()
        devices = collect(recordings, windowing)
    return TrainingSet(devices, sample_rate, frequency, windowing, recordings)


def _has_bursts(device: DeviceBursts) -> bool:
    is_short = device.samples <= _LONGEST_READY_CUT * device.ended
    saw_floor = all(math.isfinite(burst.record["snr_db"][0]) for burst in device.bursts)
    return device.ended >= (FEWEST_BURSTS if is_short or saw_floor else _MANY_BURSTS)
