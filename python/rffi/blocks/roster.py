# SPDX-License-Identifier: GPL-3.0-or-later
"""Who has been heard, as the panel and `rffi monitor` show it."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..rffi_python import REGULAR
from ..text import duration, hertz, printable

HEADINGS = ("Device", "Last heard", "Bursts", "Margin", "SNR, dB")

_LABELS = {
    "impostor": "IMPOSTOR as {}",
    "unknown": "STRANGER {}",
    "known": "{}",
    "unsure": "(unsure: {})",
}
_NAMING_KEY = {"impostor": "claimed", "unknown": "stranger", "known": "device", "unsure": "reason"}
_STATUS_ORDER = tuple(_LABELS)
_MOST_SUSPECTS, _MOST_SHOWN = 1024, 20


class Row(NamedTuple):
    status: str
    cells: list[str]


@dataclass
class _Entry:
    bursts: int = 0
    heard: float = 0
    last: Mapping[str, Any] | None = None


class Roster:
    """One thread may add while another reads."""

    def __init__(self, devices: Iterable[str] = ()) -> None:
        self._entries = {("known", name): _Entry() for name in devices}
        self._suspects: dict[tuple[str, str], _Entry] = {}  # the last heard is last

    def add(self, verdict: Mapping[str, Any]) -> None:
        status = verdict["status"]
        if status not in _STATUS_ORDER:
            return
        key = status, _LABELS[status].format(verdict.get(_NAMING_KEY[status]) or "").strip()
        if status in ("known", "unsure"):
            entry = self._entries.get(key) or self._entries.setdefault(key, _Entry())
        else:
            entry = self._suspects[key] = self._suspects.pop(key, _Entry())
            if len(self._suspects) > _MOST_SUSPECTS:
                del self._suspects[next(iter(self._suspects))]
        entry.bursts += 1
        entry.heard, entry.last = time.monotonic(), verdict

    def rows(self) -> list[Row]:
        """Strangers first, where a long list cannot hide them."""
        suspects = self._suspects.copy()
        shown = [key for key, entry in suspects.items() if entry.bursts >= REGULAR][-_MOST_SHOWN:]
        entries = {key: suspects.pop(key) for key in sorted(shown)} | self._entries.copy()
        if suspects:
            bursts, heard = (
                sum(each.bursts for each in suspects.values()),
                max(each.heard for each in suspects.values()),
            )
            entries["unsure", "(other rejected bursts)"] = _Entry(bursts, heard)
        ordered = sorted(entries.items(), key=lambda item: _STATUS_ORDER.index(item[0][0]))
        return [Row(status, _cells(status, label, entry)) for (status, label), entry in ordered]


def _cells(status: str, label: str, entry: _Entry) -> list[str]:
    score, threshold, snr_db = (
        (entry.last or {}).get(key) for key in ("score", "threshold", "snr_db")
    )
    return [
        printable(label),
        f"{duration(time.monotonic() - entry.heard)} ago" if entry.bursts else "never",
        f"{entry.bursts:,}",
        ""
        if status == "unsure" or score is None or threshold is None
        else f"{threshold - score:+.2f}",
        "" if snr_db is None else f"{snr_db:.0f}",
    ]


def describe_health(health: Mapping[str, Any]) -> str:
    parts = [
        hertz(float(f"{health['throughput']:.3g}"), "S/s"),
        f"{health['shed']:,} shed",
        f"{health['overflows']:,} overflows",
        f"{health['clipping']:.1%} clipped",
    ]
    if (ppm := health.get("receiver_ppm")) is not None:
        parts.append(f"receiver {round(ppm, 1) + 0.0:+.1f} ppm")
    if health["mismatch"]:
        parts.append(f"WRONG {health['mismatch'].upper()}")
    return ", ".join(parts)
