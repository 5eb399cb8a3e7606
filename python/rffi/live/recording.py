# SPDX-License-Identifier: GPL-3.0-or-later
"""Recording one device from a source."""

import os
from collections.abc import Callable
from contextlib import closing, suppress

from ..blocks.recorder import recorder
from ..blocks.running import Runner
from ..errors import RecordingError, RffiError, SourceError
from .source import Source


def record(
    source: Source,
    folder: str | os.PathLike,
    label: str,
    seconds: float | None = None,
    bursts: int | None = None,
    on_progress: Callable[[recorder], None] = lambda block: None,
) -> recorder:
    """Record until a limit, the source's end or Ctrl-C. The file is at `writer.path`."""
    receiver = source.receivers[0] if source.receivers else None
    sink = recorder(folder, label, source.sample_rate, source.frequency, receiver, seconds, bursts)
    try:
        with suppress(KeyboardInterrupt), closing(source.feed(sink, Runner())) as lulls:
            for _ in lulls:
                # A radio would notice only once it had filled its buffer.
                if sink.has_stopped:
                    break
                on_progress(sink)
        if sink.error:
            raise sink.error
    except (RffiError, OSError) as error:
        if sink.writer.samples:
            raise RecordingError(f"{error}. What came before is in {sink.writer.path}") from None
        raise
    if not sink.writer.samples:
        raise SourceError(f"{source.name} sent no samples, so nothing was written")
    return sink
