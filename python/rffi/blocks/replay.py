# SPDX-License-Identifier: GPL-3.0-or-later
"""Recordings through the real flowgraph."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from queue import Queue
from typing import Any

from gnuradio import gr

from ..model import Model, Verdicts
from ..recordings import Recording, at_model_rate
from ..windowing import Segment
from .identifier import identifier
from .recording_source import recording_source

log = logging.getLogger(__name__)


def identify(
    model: str | os.PathLike | Model,
    recordings: Sequence[Recording],
    segment: Segment | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a verdict for each burst, in order, with its recording's path under `file`.

    A recording that states no sample rate is taken to have the model's.
    """
    model = Model.load(model)
    batches: Queue[Verdicts | None] = Queue(maxsize=8)
    source = recording_source(at_model_rate(recordings, model.card.sample_rate, model.name))
    sink = identifier(model, model.card.sample_rate, segment, on_verdicts=batches.put)
    flowgraph = gr.top_block()
    flowgraph.connect(source, sink)

    files = [str(recording.path) for recording in recordings]
    silent = set(range(len(files)))
    for batch in _run(flowgraph, batches):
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


def _run(flowgraph: gr.top_block, batches: "Queue[Verdicts | None]") -> Iterator[Verdicts]:
    def mark_end() -> None:
        flowgraph.wait()
        batches.put(None)

    flowgraph.start()
    threading.Thread(target=mark_end, daemon=True).start()
    ended = False
    try:
        yield from iter(batches.get, None)
        ended = True
    finally:
        if not ended:
            flowgraph.stop()
            # The classifier may be waiting for room in the queue.
            while batches.get() is not None:
                pass
