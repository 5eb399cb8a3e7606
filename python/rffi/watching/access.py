# SPDX-License-Identifier: GPL-3.0-or-later
"""A ground station's report: the authorised devices heard, and the strangers present."""

import time
from collections import Counter

from ..errors import SettingError
from .messages import Message
from .watch import Suspect, Watch

_MOST_SUSPECTS = 10_000


class AccessReports:
    """The `watch` must hear each verdict too. It tells strangers from stray bursts."""

    def __init__(self, watch: Watch, period: float) -> None:
        if not period >= 0:
            raise SettingError(f"the period is {period}, but must be 0 or more seconds")
        self._watch, self._period = watch, period
        self._begin()

    def count(self, verdict: Message) -> None:
        if verdict.get("status") == "unsure":
            self._unsure += 1
        elif subject := Suspect.of(verdict) or verdict.get("device"):
            self._bursts[subject] += 1
            self._last_heard[subject] = time.time()
        if len(self._bursts) > _MOST_SUSPECTS + len(self._watch.heard_at):
            for stray in self._strays():
                self._forgotten += self._bursts.pop(stray)
                del self._last_heard[stray]

    def due(self) -> list[Message]:
        """The report on the period, if that is over. The next one then begins."""
        if not 0 < self._period <= self._watch.clock() - self._began_at:
            return []
        report = self.report()
        self._begin()
        return [report]

    def report(self) -> Message:
        """On the period so far."""
        strays = self._strays()
        lists: dict[str, list[Message]] = {"devices": [], "strangers": [], "impostors": []}
        for subject, bursts in self._bursts.items():
            heard = {"bursts": bursts, "last_heard": self._last_heard[subject]}
            if not isinstance(subject, Suspect):
                lists["devices"].append({"device": subject} | heard)
            elif subject in strays:
                continue
            elif subject.alert == "stranger":
                lists["strangers"].append({"stranger": subject.stranger} | heard)
            else:
                lists["impostors"].append({"claimed": subject.device} | heard)
        return {
            "report": "access",
            "since": self._since,
            "time": time.time(),
            **lists,
            "absent": [name for name in self._watch.heard_at if name not in self._bursts],
            "stray": self._forgotten + sum(self._bursts[each] for each in strays),
            "unsure": self._unsure,
        }

    def _strays(self) -> set[Suspect]:
        suspects = (each for each in self._bursts if isinstance(each, Suspect))
        return {each for each in suspects if not self._watch.is_confirmed(each)}

    def _begin(self) -> None:
        self._began_at, self._since = self._watch.clock(), time.time()
        self._bursts: Counter[Suspect | str] = Counter()
        self._last_heard: dict[Suspect | str, float] = {}
        self._unsure = self._forgotten = 0
