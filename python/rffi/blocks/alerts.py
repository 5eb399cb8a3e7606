# SPDX-License-Identifier: GPL-3.0-or-later
"""The Alerts and Access Report blocks."""

import os
from collections.abc import Iterable
from typing import Any

import pmt

from ..model import Model
from ..rffi_python import as_dictionary
from ..watching import AccessReports, AlertRules, Watch
from .classifier import PORT
from .message_sink import ticking_sink


def _devices_of(model: str | os.PathLike | Model | None) -> list[str]:
    return Model.load(model).card.devices if model else []


class alerts(ticking_sink):
    """Takes `verdicts`, and sends a dictionary from `alerts` when something is really there.

    The keywords are those of AlertRules. With a `model`, a device that is never heard also
    counts as silent. A stranger's number or a device's name on `mute` ends its alerts.
    """

    def __init__(self, model: str | os.PathLike | Model | None = None, **rules: Any) -> None:
        super().__init__("alerts", {PORT: self.take_verdict}, ["alerts"])
        self.listen("mute", self.take_mute)
        self.watch = Watch(AlertRules(**rules), _devices_of(model))

    def take_verdict(self, message: pmt.pmt_base | None) -> None:
        for verdict in self.dictionaries(PORT, message):
            self._send(self.watch.hear(verdict))

    def take_mute(self, message: pmt.pmt_base) -> None:
        value = pmt.cdr(message) if pmt.is_pair(message) else message
        facts = as_dictionary(pmt.dict_add(pmt.make_dict(), pmt.intern("name"), value)) or {}
        self.watch.muted.add(str(facts["name"]))

    def tick(self, message: pmt.pmt_base) -> None:
        self._send(self.watch.silences())

    def _send(self, raised: Iterable[dict[str, Any]]) -> None:
        for alert in raised:
            self.message_port_pub(pmt.intern("alerts"), pmt.to_pmt(alert))


class access_report(ticking_sink):
    """Takes `verdicts`, and sends who was heard from `reports`.

    It does so every `period` seconds, unless that is 0, and for any message on `request`.
    """

    def __init__(self, model: str | os.PathLike | Model | None = None, period: float = 60) -> None:
        super().__init__("access_report", {PORT: self.take_verdict}, ["reports"])
        self.listen("request", self.take_request)
        self._watch = Watch(AlertRules(), _devices_of(model))
        self._reports = AccessReports(self._watch, period)

    def take_verdict(self, message: pmt.pmt_base | None) -> None:
        for verdict in self.dictionaries(PORT, message):
            self._watch.hear(verdict)
            self._reports.count(verdict)

    def take_request(self, message: pmt.pmt_base) -> None:
        self.take_verdict(None)
        self.message_port_pub(pmt.intern("reports"), pmt.to_pmt(self._reports.report()))

    def tick(self, message: pmt.pmt_base) -> None:
        for report in self._reports.due():
            self.message_port_pub(pmt.intern("reports"), pmt.to_pmt(report))
