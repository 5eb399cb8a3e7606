# SPDX-License-Identifier: GPL-3.0-or-later
"""Each burst's verdict beside its true sender."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from ..fingerprint.rule import FingerprintRule
from ..model import Judge, Model, Verdicts
from ..recordings import Recording, read_bursts
from ..recordings.quality import is_background
from ..windowing import Segment

MISSED = "missed"  # the status of the row of a recording, or a mark, that gave no verdict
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
    background: int = 0  # faint bursts beside a recording's own, which have no row


def judge_recordings(
    model: Model,
    recordings: Sequence[Recording],
    segment: Segment | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Outcomes:
    """With the front end and the judge that a flowgraph has."""
    windowing, runs = model.card.windowing.changed(segment), [each.heard_in for each in recordings]
    # A network is tested on other receivers too, though a flowgraph would name nobody on them.
    is_tracked = isinstance(model.card.rule, FingerprintRule)
    judge = Judge(model, runs if is_tracked else ())
    numbers = {name: number for number, name in enumerate(model.card.devices)}
    dtype, sizes = _row_type(model), [recording.sample_count for recording in recordings]
    parts, before = [np.zeros(0, dtype)], [0, *accumulate(sizes)]
    for batch in read_bursts(recordings, windowing, model.card.channel):
        parts.append(_rows(judge.judge(batch), dtype, numbers))
        index, place = parts[-1][["recording", "sample_start"]][-1].tolist()
        on_progress((before[index] + min(place, sizes[index])) / before[-1])
    rows = np.concatenate(parts)
    is_faint = _is_faint(rows, recordings) & bool(windowing.finder_rate)
    rows = rows[~is_faint]
    found = np.bincount(rows["recording"], minlength=len(recordings))
    lacking = np.maximum(np.array([each.marked or 1 for each in recordings]) - found, 0)
    rows = np.concatenate([rows, _missed(dtype, np.repeat(np.arange(len(recordings)), lacking))])
    rows = rows[np.argsort(rows["recording"], kind="stable")]
    senders = np.array([numbers.get(recording.device, NOBODY) for recording in recordings])
    rows["sender"] = senders[rows["recording"]]
    return Outcomes(model, recordings, rows, int(is_faint.sum()))


def _is_faint(rows: np.ndarray, recordings: Sequence[Recording]) -> np.ndarray:
    """By level alone, so that no verdict decides whether it counts. A mark is taken at its word."""
    strongest = np.full(len(recordings), -np.inf)
    np.fmax.at(strongest, rows["recording"], rows["snr_db"])
    strongest[[bool(each.marks) for each in recordings]] = -np.inf
    return is_background(rows["snr_db"], strongest[rows["recording"]])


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
    for name in "recording", "sample_start", "sample_count", "score", "snr_db", "status":
        rows[name] = np.array(columns[name], dtype[name])
    rows["reason"] = [reason or "" for reason in columns["reason"]]
    rows["nearest"] = [numbers.get(name, NOBODY) for name in columns["nearest"]]
    rows["scores"], rows["fingerprint"] = verdicts.scores, verdicts.fingerprints
    return rows


def _missed(dtype: np.dtype, recordings: np.ndarray) -> np.ndarray:
    rows = np.zeros(len(recordings), dtype)
    rows["recording"], rows["status"], rows["nearest"] = recordings, MISSED, NOBODY
    rows["score"] = rows["snr_db"] = rows["scores"] = rows["fingerprint"] = np.nan
    return rows
