# SPDX-License-Identifier: GPL-3.0-or-later
"""The verdicts on a batch of bursts."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Verdicts:
    """A table with a row for each burst. None stands for what is not known."""

    columns: dict[str, list[Any]]
    devices: list[str]
    scores: np.ndarray  # (bursts, devices); NaN where a burst could not be measured
    fingerprints: np.ndarray  # (bursts, dimensions)
    is_sound: np.ndarray  # whether a burst was read in full

    def __len__(self) -> int:
        return len(self.scores)

    def rows(self) -> list[dict[str, Any]]:
        """A dictionary for each burst, with each device's score under `scores`."""
        scores = [
            None if best is None else dict(zip(self.devices, row, strict=True))
            for best, row in zip(self.columns["score"], self.scores.tolist(), strict=True)
        ]
        keys = [*self.columns, "scores"]
        rows = zip(*self.columns.values(), scores, strict=True)
        return [dict(zip(keys, row, strict=True)) for row in rows]
