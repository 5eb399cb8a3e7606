# SPDX-License-Identifier: GPL-3.0-or-later
"""Ending a flowgraph on an error, where GNU Radio would hang."""

import logging
from abc import abstractmethod

import numpy as np
from gnuradio import gr

log = logging.getLogger(__name__)

WORK_DONE = -1


class guarded_block(gr.sync_block):
    """An exception in `process` is logged, kept in `error`, and ends the stream."""

    error: Exception | None = None

    @abstractmethod
    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int: ...

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            return self.process(input_items, output_items)
        except Exception as error:
            self.error = error
            log.error("%s stopped: %s", self.name(), error)
            return WORK_DONE
