# SPDX-License-Identifier: GPL-3.0-or-later
"""What the accuracy benchmarks share."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from gnuradio import rffi
from gnuradio.rffi import training
from gnuradio.rffi.evaluation.metrics import TITLES, measure
from gnuradio.rffi.evaluation.outcomes import judge_recordings
from gnuradio.rffi.recordings import Recording

KEYS = (
    "closed_set",
    "auroc",
    "aks",
    "aus",
    "balanced_accuracy",
    "misnamed",
    "false_accepts",
    "unsure",
)
HEADINGS = [TITLES[key] for key in KEYS]


def trained(recordings: Sequence[Recording], **settings: object) -> rffi.Model:
    chosen = training.Settings(**settings)
    return training.train(training.collect_bursts(recordings, chosen), chosen)


def judged(model: rffi.Model, recordings: Sequence[Recording]) -> np.ndarray:
    """Only the fields that are alike for all models, so that draws can be joined."""
    rows = judge_recordings(model, recordings).rows
    return rows[["recording", "sample_start", "sender", "nearest", "status", "score"]]


def cells(draws: Sequence[np.ndarray]) -> list[str]:
    """The mean of each figure over the draws' rows."""
    figures = [measure(rows) for rows in draws]
    return [
        f"{fmean(each[key].value for each in figures):.3f}" if figures[0][key] else "-"
        for key in KEYS
    ]
