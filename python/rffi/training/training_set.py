# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's bursts, and the way in which they were cut."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from ..errors import TrainingError
from ..fingerprint.sorting import FEWEST_BURSTS
from ..fingerprint.traits import Tuning
from ..recordings import Recording, common_tuning, labelled, widest_tuning
from ..recordings.collecting import DeviceBursts, collect
from ..recordings.finder_rate import choose_finder_rate
from ..windowing import Windowing
from .settings import Settings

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
    channels: tuple[float, ...] = ()

    @property
    def tuning(self) -> Tuning:
        rate = self.windowing.finder_rate or self.sample_rate
        return Tuning.of(rate, self.frequency, self.channels)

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


def cut_bursts(recordings: Sequence[Recording], settings: Settings) -> TrainingSet:
    if not recordings:
        raise TrainingError("there are no recordings to train on")
    recordings, segment, channels = labelled(recordings), settings.segment, settings.channels
    length, max_windows = settings.window_samples, settings.max_windows
    windowing = Windowing.of(segment or "bursts", length).changed(max_windows=max_windows)
    if settings.may_use_finder and (rate := choose_finder_rate(recordings, bool(channels))):
        sample_rate, frequency = widest_tuning(recordings)
        if channels and not frequency:
            raise TrainingError(
                "a channel plan needs the recordings' centre frequency; give --frequency"
            )
        windowing = structs.replace(windowing, finder_rate=rate)
    else:
        sample_rate, frequency = common_tuning(recordings)
    # Bursts that are split on purpose would hide whether the signal pauses.
    whole = windowing
    if not segment:
        whole = windowing.changed(max_windows=Windowing.of("bursts", length).max_windows)
    devices = collect(recordings, whole)
    if windowing.finder_rate and not channels and not any(map(_has_bursts, devices.values())):
        # What the finder saw may be blemishes of a signal that never pauses.
        return cut_bursts(recordings, replace(settings, finder=False))
    unpaused = sum(own.unpaused_samples for own in devices.values() if not _has_bursts(own))
    is_endless = unpaused > sum(own.samples for own in devices.values()) / 2
    if segment is None and is_endless and not channels:
        sample_rate, frequency = common_tuning(recordings)
        windowing = Windowing.of("continuous", length).changed(max_windows=max_windows)
    if windowing != whole:
        devices.clear()
        devices = collect(recordings, windowing)
    return TrainingSet(devices, sample_rate, frequency, windowing, recordings, channels)


def _has_bursts(device: DeviceBursts) -> bool:
    is_short = device.samples <= _LONGEST_READY_CUT * device.ended
    saw_floor = all(math.isfinite(burst.record["snr_db"][0]) for burst in device.bursts)
    return device.ended >= (FEWEST_BURSTS if is_short or saw_floor else _MANY_BURSTS)
