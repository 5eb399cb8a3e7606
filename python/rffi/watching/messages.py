# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts, alerts, reports and health, as plain dictionaries."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

Message = dict[str, Any]

_KIND_OF_KEY = {
    "status": "verdicts",
    "alert": "alerts",
    "report": "reports",
    "throughput": "health",
}


def kind_of(message: Message) -> str:
    return next((kind for key, kind in _KIND_OF_KEY.items() if key in message), "other")


class Outlet(Protocol):
    def send(self, messages: Sequence[Message]) -> None: ...

    def close(self) -> None:
        """A later send() opens it again, as when a flowgraph restarts."""


def json_lines(messages: Iterable[Message]) -> str:
    return "".join(f"{json.dumps(message)}\n" for message in messages)
