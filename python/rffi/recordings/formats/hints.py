# SPDX-License-Identifier: GPL-3.0-or-later
"""What the user says of files that leave it open."""

from dataclasses import dataclass
from typing import Literal

Axis = Literal["rows", "columns"]


@dataclass(frozen=True)
class Hints:
    raw_format: str | None = None
    channel: int | None = None
    array: str | None = None
    bursts_in: Axis = "rows"
