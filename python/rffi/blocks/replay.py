# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings through the real flowgraph."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from ..model import Model, Verdicts
from ..recordings import Recording, at_model_rate
from ..recordings.windows import same_samples
from ..windowing import Segment
from .identifier import identifier
from .recording_source import recording_source
from .running import Runner

log = logging.getLogger(__name__)


def identify(
    model: str | os.PathLike | Model,
    recordings: Sequence[Recording],
    segment: Segment | None = None,
    any_receiver: bool = False,
    save_strangers: str | os.PathLike | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a verdict for each burst, in order, with its recording's path under `file`.

    A recording that states no sample rate is taken to have the model's.
    """
    model = Model.load(model)
    runner = Runner[Verdicts]()
    source = recording_source(at_model_rate(recordings, model.card, model.name))
    receivers = [] if any_receiver else [recording.receiver for recording in recordings]
    sink = identifier(
        model,
        model.card.sample_rate,
        segment,
        on_verdicts=runner.put,
        receivers=receivers,
        save_strangers=save_strangers,
        runs=[recording.run for recording in recordings],
    )
    runner.flowgraph.connect(source, sink)

    files = [str(recording.path) for recording in recordings]
    silent = {index for index, *_ in same_samples(recordings)}
    with closing(runner.run()) as batches:
        for batch in filter(None, batches):
            silent.difference_update(batch.columns["recording"])
            for verdict in batch.rows():
                verdict["file"] = files[verdict["recording"]]
                yield verdict
    if error := source.error or sink.classifier.error:
        raise error

    if short := sink.windower.short_bursts():
        log.info("Bursts shorter than a window, and so not judged: %d", short)
    if silent:
        in_bursts_mode = (segment or model.card.windowing.segment) == "bursts"
        log.warning(
            "No bursts were found in %d of %d recordings, such as %s.%s",
            len(silent),
            len(files),
            files[min(silent)],
            " For a signal that never pauses, use --segment continuous." if in_bursts_mode else "",
        )
