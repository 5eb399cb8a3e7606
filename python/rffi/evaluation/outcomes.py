# SPDX-License-Identifier: GPL-3.0-or-later
"""Each burst's verdict beside its true sender."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Judge, Model, Verdicts
from ..recordings import Recording, read_batches
from ..windowing import Segment

MISSED = "missed"  # the status of the one row of a recording that gave no verdict
NOBODY = -1


@dataclass(frozen=True)
class Outcomes:
    """`rows` has a record for each burst.

    Its `recording` indexes `recordings`. Its `sender` and `nearest` index the model's
    devices, or are NOBODY. Numbers that are not known are NaN.
    """

    model: Model
    recordings: Sequence[Recording]
    rows: np.ndarray


def judge_recordings(
    model: Model,
    recordings: Sequence[Recording],
    segment: Segment | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Outcomes:
    """With the front end and the judge that a flowgraph has."""
    windowing, judge = model.card.windowing.changed(segment), Judge(model)
    numbers = {name: number for number, name in enumerate(model.card.devices)}
    dtype, parts = _row_type(model), []
    total, done = sum(recording.sample_count for recording in recordings), 0
    for index, recording in enumerate(recordings):
        own = []
        for batch in read_batches(recording, windowing, model.card.channel):
            own.append(_rows(judge.feed(*batch), dtype, numbers))
            on_progress(
                (done + min(int(batch[1]["sample_start"][-1]), recording.sample_count)) / total
            )
        rows = np.concatenate(own) if own else _missed(dtype)
        rows["recording"], rows["sender"] = index, numbers.get(recording.device, NOBODY)
        parts.append(rows)
        done += recording.sample_count
    return Outcomes(model, recordings, np.concatenate(parts))


def _row_type(model: Model) -> np.dtype:
    return np.dtype(
        [
            *((name, "i4") for name in ("recording", "sender", "nearest")),
            *((name, "i8") for name in ("sample_start", "sample_count")),
            *((name, "f8") for name in ("score", "snr_db")),
            ("status", "U7"),
            ("reason", "U10"),
            ("scores", "f4", (len(model.card.devices),)),
            ("fingerprint", "f4", (model.fingerprint_size,)),
        ]
    )


def _rows(verdicts: Verdicts, dtype: np.dtype, numbers: dict[str, int]) -> np.ndarray:
    rows, columns = np.zeros(len(verdicts), dtype), verdicts.columns
    for name in "sample_start", "sample_count", "score", "snr_db", "status":
        rows[name] = np.array(columns[name], dtype[name])
    rows["reason"] = [reason or "" for reason in columns["reason"]]
    rows["nearest"] = [numbers.get(name, NOBODY) for name in columns["nearest"]]
    rows["scores"], rows["fingerprint"] = verdicts.scores, verdicts.fingerprints
    return rows


def _missed(dtype: np.dtype) -> np.ndarray:
    row = np.zeros(1, dtype)
    row["status"], row["nearest"] = MISSED, NOBODY
    row["score"] = row["snr_db"] = row["scores"] = row["fingerprint"] = np.nan
    return row
