# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph's results, handed to the thread that started it."""

import threading
from collections.abc import Generator
from queue import Empty, Queue
from typing import Generic, TypeVar

from gnuradio import gr

Batch = TypeVar("Batch")


class Runner(Generic[Batch]):
    """`put` is a block's callback, such as `on_verdicts`. A slow reader holds that block back."""

    def __init__(self) -> None:
        self.flowgraph = gr.top_block()
        self._batches: Queue[Batch | None] = Queue(maxsize=8)
        self.put = self._batches.put

    def run(self, patience: float | None = None) -> Generator[Batch | None, None, None]:
        """Yield each batch, or None after `patience` seconds without. Closing this stops it."""

        def mark_end() -> None:
            self.flowgraph.wait()
            self.put(None)

        ender = threading.Thread(target=mark_end, daemon=True)
        self.flowgraph.start()
        ender.start()
        try:
            while True:
                try:
                    if (batch := self._batches.get(timeout=patience)) is None:
                        return
                except Empty:
                    batch = None
                yield batch
        finally:
            self.flowgraph.stop()
            while ender.is_alive():
                # The classifier may be waiting for room in the queue.
                while not self._batches.empty():
                    self._batches.get()
                ender.join(0.02)
