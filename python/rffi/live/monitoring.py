# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts from a source, for as long as it sends."""

import logging
import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from gnuradio import gr

from ..blocks.classifier import HEALTH_PORT, PORT
from ..blocks.identifier import identifier
from ..blocks.running import Runner
from ..model import Model
from ..windowing import Segment
from .source import Source

log = logging.getLogger(__name__)

_HEALTH_SECONDS = 0.2
# By the key of the health that shows each. They are said once, and counted after that.
_TROUBLES = {
    "shed": "Bursts come faster than they are judged or read, so some are shed.",
    "overflows": "The source overflowed, and samples were lost.",
    "clipped": "The signal is clipping, which blurs fingerprints: lower the gain.",
    "converted": "The stream is shifted or resampled to the model's tuning.",
}


class Update(NamedTuple):
    verdicts: list[dict[str, Any]]  # each with the host's Unix time under `time`
    health: dict[str, Any]


def monitor(
    model: str | os.PathLike | Model,
    source: Source,
    segment: Segment | None = None,
    any_receiver: bool = False,
    subscribers: Sequence[gr.basic_block] = (),
) -> Generator[Update, None, None]:
    """Yield an update for each batch of verdicts, and five a second when there are none.

    `subscribers` are blocks with `verdicts` and `health` ports, such as the panel.
    """
    runner, troubles = Runner(), dict(_TROUBLES)
    sink = identifier(
        model,
        source.sample_rate,
        segment,
        on_verdicts=runner.put,
        frequency=source.frequency,
        live=source.is_live,
        receivers=() if any_receiver else source.receivers,
    )
    for block in subscribers:
        for port in PORT, HEALTH_PORT:
            runner.flowgraph.msg_connect(sink, port, block, port)

    def checked_health() -> dict[str, Any]:
        health = sink.health()
        for key in [key for key in troubles if health[key]]:
            log.warning(troubles.pop(key))
        return health

    health, checked_at = sink.health(), 0.0
    with closing(source.feed(sink, runner)) as batches:
        for batch in batches:
            if sink.classifier.error:
                break
            if time.monotonic() > checked_at + _HEALTH_SECONDS:
                health, checked_at = checked_health(), time.monotonic()
            now = {"time": time.time()}
            yield Update([row | now for row in batch.rows()] if batch else [], health)
    if sink.classifier.error:
        raise sink.classifier.error
    yield Update([], checked_health())
