# SPDX-License-Identifier: GPL-3.0-or-later
"""From recordings to a training set, and from that to a model."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from ..decision import AdjustableRule
from ..errors import SettingError, TrainingError
from ..model import Model
from ..recordings import Recording
from .default import DefaultJob
from .held_out import why_collapsed
from .job import Job, Progress
from .method import DefaultMethod
from .settings import Settings
from .split import Split
from .training_set import TrainingSet, cut_bursts

log = logging.getLogger(__name__)


def collect_bursts(
    recordings: Sequence[Recording], settings: Settings | None = None
) -> TrainingSet:
    """Find each device's bursts. Without a `segment`, the recordings decide the mode."""
    return cut_bursts(recordings, settings or Settings())


def train(
    training_set: TrainingSet,
    settings: Settings | None = None,
    on_progress: Progress = lambda share: None,
    checkpoints: str | os.PathLike | None = None,
    int8: bool = True,
) -> Model:
    """Fit, calibrate and check a model. Its card holds the held-out figures.

    A device that cannot be enrolled is logged and left out.

    `on_progress` is called with the share of the fitting that is done. With a `checkpoints`
    folder, the same call goes on where an interrupted one stopped. With `int8`, a large network is
    quantised if that leaves its held-out verdicts as they were.
    """
    settings = settings or Settings()
    settings.require_exportable()
    job = training_job(training_set, settings, on_progress, checkpoints)
    model = job.model(job.learn())
    if problem := why_collapsed(model, job.split.calibrate):
        raise TrainingError(problem)
    if int8 and model.card.multiply_adds:
        from .neural.quantising import quantised_if_faithful

        model = quantised_if_faithful(model, job.split)
    on_progress(1)
    if (
        not isinstance(model.card.rule, AdjustableRule)
        and settings.false_reject != Settings.false_reject
    ):
        log.warning("This method has no threshold to set, so --false-reject has no effect.")
    return model


def training_job(
    training_set: TrainingSet,
    settings: Settings,
    on_progress: Progress = lambda share: None,
    checkpoints: str | os.PathLike | None = None,
    split: Split | None = None,
) -> Job:
    windowing = training_set.windowing
    if (
        windowing.window_length != settings.window_samples
        or (windowing.finder_rate and not settings.may_use_finder)
        or (settings.channels and settings.channels != training_set.channels)
    ):
        raise SettingError("the windows do not suit the method; give collect_bursts its settings")
    if isinstance(settings.choice.method, DefaultMethod):
        return DefaultJob(training_set, settings, on_progress, split)
    from .neural.job import NetworkJob

    folder = None if checkpoints is None else Path(checkpoints)
    return NetworkJob(training_set, settings, on_progress, split, folder)
