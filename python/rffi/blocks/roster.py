# SPDX-License-Identifier: GPL-3.0-or-later
"""Who has been heard, as the panel and `rffi monitor` show it."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..text import duration, hertz, printable

HEADINGS = ("Device", "Last heard", "Bursts", "Margin", "SNR, dB")
# The keys of a verdict that add() reads.
KEYS = ("status", "device", "reason", "score", "threshold", "snr_db")

_STATUS_ORDER = ("unknown", "known", "unsure")


class Row(NamedTuple):
    status: str
    cells: list[str]


@dataclass
class _Entry:
    bursts: int = 0
    heard: float | None = None
    last: Mapping[str, Any] | None = None


class Roster:
    """One thread may add while another reads."""

    def __init__(self, devices: Iterable[str] = ()) -> None:
        self._entries = {("known", name): _Entry() for name in devices}

    def add(self, verdict: Mapping[str, Any]) -> None:
        key = verdict["status"], verdict["device"] or verdict["reason"] or ""
        entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
        entry.bursts += 1
        entry.heard, entry.last = time.monotonic(), verdict

    def rows(self) -> list[Row]:
        """Strangers first, where a long list cannot hide them."""
        entries = sorted(self._entries.copy().items(), key=lambda e: _STATUS_ORDER.index(e[0][0]))
        return [Row(status, _cells(status, name, entry)) for (status, name), entry in entries]


def _cells(status: str, name: str, entry: _Entry) -> list[str]:
    label = printable({"unknown": "STRANGERS", "unsure": f"(unsure: {name})"}.get(status, name))
    if entry.heard is None or entry.last is None:
        return [label, "never", "0", "", ""]
    score, snr_db = entry.last["score"], entry.last["snr_db"]
    return [
        label,
        f"{duration(time.monotonic() - entry.heard)} ago",
        f"{entry.bursts:,}",
        "" if status == "unsure" else f"{entry.last['threshold'] - score:+.2f}",
        "" if snr_db is None else f"{snr_db:.0f}",
    ]


def describe_health(health: Mapping[str, Any]) -> str:
    parts = [
        hertz(float(f"{health['throughput']:.3g}"), "S/s"),
        f"{health['shed']:,} shed",
        f"{health['overflows']:,} overflows",
        f"{health['clipping']:.1%} clipped",
    ]
    if health["mismatch"]:
        parts.append(f"WRONG {health['mismatch'].upper()}")
    return ", ".join(parts)
