# SPDX-License-Identifier: GPL-3.0-or-later
"""One alert when something is really there."""

import math
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ..bursts import PAUSE_SECONDS
from ..decision import is_far
from ..errors import SettingError
from ..recordings.names import NEIGHBOUR_PREFIX
from ..rffi_python import MOST_TRACKS
from .messages import Message

_MOST_SUSPECTS = MOST_TRACKS
# Bursts just over the threshold are an enrolled device's own tail, unless they come at least
# once for every so many of its accepted bursts.
_MOST_ACCEPTED = 3
_MOST_ONSETS = 9
# What an alert repeats of the last verdict.
_FACTS = (
    *("nearest", "score", "threshold"),
    *("burst_freq", "bandwidth", "family", "kind", "power_db", "snr_db"),
)
_MAY_BE_NEAREST = "ambiguous", "drift"


@dataclass(frozen=True)
class AlertRules:
    """Times are in seconds."""

    repeats: int = 5  # bursts of a stranger or an impostor that make an alert,
    within: float = 3600  # if they come within this time
    hold_off: float = 3600  # before the same alert comes again
    silent_after: float = 3600  # 0 for never
    mute: Collection[int | str] = ()  # strangers' numbers and devices' names

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= 1000:
            raise SettingError(f"repeats is {self.repeats}, but must be from 1 to 1000")
        for name in "within", "hold_off", "silent_after":
            if not (value := getattr(self, name)) >= 0:
                raise SettingError(f"{name} is {value}, but must be 0 or more seconds")


class Suspect(NamedTuple):
    alert: str
    stranger: int | None
    device: str | None  # that it claims to be; for a stranger with no number, the nearest

    @classmethod
    def of(cls, verdict: Message) -> "Suspect | None":
        if verdict.get("status") == "impostor":
            return cls("impostor", None, verdict.get("claimed"))
        if verdict.get("status") == "unknown":
            number = verdict.get("stranger")
            return cls("stranger", number, None if number else verdict.get("nearest"))
        return None


class _Sighting(NamedTuple):
    at: float
    is_far: bool
    accepted: int  # bursts of the suspect's neighbour so far


@dataclass
class _File:
    neighbour: str | None  # the enrolled device whose stray bursts these could be
    latest: deque[_Sighting]
    bursts: int = 0
    is_confirmed: bool = False
    alerted_at: float = -math.inf
    # When its latest transmissions began.
    onsets: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_ONSETS))

    @property
    def interval(self) -> float | None:
        """The usual seconds from one transmission to the next, once there have been two."""
        return median(b - a for a, b in pairwise(self.onsets)) if len(self.onsets) > 1 else None


class Watch:
    def __init__(
        self,
        rules: AlertRules,
        devices: Iterable[str] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.muted = {rules.mute} if isinstance(rules.mute, str) else set(map(str, rules.mute))
        self.clock, self._rules = clock, rules
        self.heard_at = dict.fromkeys(filter(_can_be_missed, devices), clock())
        self._accepted: Counter[str | None] = Counter()
        self._files: OrderedDict[Suspect, _File] = OrderedDict()
        self._silence_said_at: dict[str, float] = {}

    def hear(self, verdict: Message) -> list[Message]:
        """Returns the alert that this verdict raises, if any."""
        now = self.clock()
        if verdict.get("status") == "known" and (device := verdict.get("device")):
            self._accepted[device] += 1
            if _can_be_missed(device):
                self.heard_at[device] = now
        elif verdict.get("reason") in _MAY_BE_NEAREST and verdict.get("nearest") in self.heard_at:
            self.heard_at[verdict["nearest"]] = now  # It may well have been that device.
        if not (suspect := Suspect.of(verdict)):
            return []

        file = self._file_on(suspect, verdict)
        file.bursts += 1
        seconds = _burst_seconds(verdict)
        if not file.latest or now - file.latest[-1].at > PAUSE_SECONDS + (seconds or 0):
            file.onsets.append(now)
        far = is_far(verdict.get("score") or 0, verdict.get("threshold") or 0)
        file.latest.append(_Sighting(now, far, self._accepted[file.neighbour]))
        if not self._convinces(file.latest):
            return []
        file.is_confirmed = True
        name = str(suspect.stranger if suspect.alert == "stranger" else suspect.device)
        if name in self.muted or now < file.alerted_at + self._rules.hold_off:
            return []
        file.alerted_at = now
        facts = {key: verdict.get(key) for key in _FACTS} | {
            "symbol_rate": (verdict.get("traits") or {}).get("symbol_rate"),
            "burst_seconds": seconds,
            "interval": file.interval,
        }
        device = suspect.device if suspect.alert == "impostor" else None
        return [_alert(suspect.alert, device, suspect.stranger) | {"bursts": file.bursts} | facts]

    def silences(self) -> list[Message]:
        """An alert for each device that has just been silent for too long."""
        now, alerts = self.clock(), []
        for device, heard in self.heard_at.items():
            said = self._silence_said_at.get(device, -math.inf)
            is_new = said < heard and now >= said + self._rules.hold_off
            if is_new and 0 < self._rules.silent_after <= now - heard and device not in self.muted:
                self._silence_said_at[device] = now
                alerts.append(_alert("silent", device, None) | {"seconds": now - heard})
        return alerts

    def is_confirmed(self, suspect: Suspect) -> bool:
        return suspect in self._files and self._files[suspect].is_confirmed

    def _file_on(self, suspect: Suspect, verdict: Message) -> _File:
        if suspect not in self._files:
            if len(self._files) >= _MOST_SUSPECTS:
                self._files.popitem(last=False)
            neighbour = suspect.device or verdict.get("nearest")
            self._files[suspect] = _File(neighbour, deque(maxlen=self._rules.repeats))
        self._files.move_to_end(suspect)
        return self._files[suspect]

    def _convinces(self, latest: deque[_Sighting]) -> bool:
        first, last = latest[0], latest[-1]
        if len(latest) < self._rules.repeats or last.at - first.at > self._rules.within:
            return False
        is_frequent = last.accepted - first.accepted <= _MOST_ACCEPTED * len(latest)
        return is_frequent or 2 * sum(each.is_far for each in latest) > len(latest)


def _can_be_missed(device: object) -> bool:
    return not str(device).startswith(NEIGHBOUR_PREFIX)


def _burst_seconds(verdict: Message) -> float | None:
    count, rate = verdict.get("sample_count"), verdict.get("rx_rate")
    return count / rate if count and rate else None


def _alert(kind: str, device: str | None, stranger: int | None) -> Message:
    return {"alert": kind, "time": time.time(), "device": device, "stranger": stranger}
