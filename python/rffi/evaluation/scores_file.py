# SPDX-License-Identifier: GPL-3.0-or-later
"""Every burst's scores, as CSV."""

import csv
import math
import os
from pathlib import Path

from ..files import atomically
from ..text import as_cell
from .outcomes import NOBODY, Outcomes

_PLAIN = ["sample_start", "sample_count", "status", "reason"]


def write_scores(outcomes: Outcomes, path: str | os.PathLike) -> None:
    """A row for each burst. What is not known is left empty."""
    names = [as_cell(name) for name in outcomes.model.card.devices]
    sources = [[*map(as_cell, (str(r.path), r.device, r.run))] for r in outcomes.recordings]
    fields = ["recording", "sender", "nearest", "snr_db", "score", "scores", *_PLAIN]
    with atomically(Path(path)) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        headings = "file", "sender", "run", "enrolled", *_PLAIN, "nearest", "snr_db", "score"
        writer.writerow([*headings, *(f"score {name}" for name in names)])
        for row in outcomes.rows[fields]:
            recording, sender, nearest, snr_db, score, scores, *plain = row.item()
            numbers = ("" if math.isnan(each) else each for each in (snr_db, score, *scores))
            name = "" if nearest == NOBODY else names[nearest]
            writer.writerow([*sources[recording], int(sender != NOBODY), *plain, name, *numbers])
