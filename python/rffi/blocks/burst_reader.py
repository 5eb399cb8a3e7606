# SPDX-License-Identifier: GPL-3.0-or-later
"""A stream in, and its whole bursts handed to Python."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from gnuradio import gr

from ..bursts import Bursts, Gatherer
from ..rffi_python import RECORD, Channel
from ..windowing import Windowing
from .burst_windower import burst_windower
from .guard import guarded_block

if TYPE_CHECKING:
    from ..live import Source


class _gatherer(guarded_block):
    def __init__(self, window_length: int, on_bursts: Callable[[Bursts], None]) -> None:
        inputs = [(np.complex64, window_length), (np.uint8, RECORD.itemsize)]
        super().__init__("gatherer", in_sig=inputs, out_sig=None)
        self._gatherer, self._on_bursts = Gatherer(), on_bursts

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        # The bursts outlive this call, and the scheduler's buffer does not.
        if len(bursts := self._gatherer.feed(inputs[0].copy(), inputs[1].view(RECORD)[:, 0])):
            self._on_bursts(bursts)
        return len(inputs[0])


class burst_reader(gr.hier_block2):
    """A slow `on_bursts` holds the stream back, or has a live one's bursts shed."""

    def __init__(
        self,
        source: "Source",
        windowing: Windowing,
        target: Channel | None,
        on_bursts: Callable[[Bursts], None],
    ) -> None:
        super().__init__(
            "burst_reader", gr.io_signature(1, 1, gr.sizeof_gr_complex), gr.io_signature(0, 0, 0)
        )
        self.windower = burst_windower.cutting(
            windowing, source.sample_rate, source.frequency, source.is_live, target
        )
        self.gatherer = _gatherer(windowing.window_length, on_bursts)
        self.connect(self, self.windower)
        for port in 0, 1:
            self.connect((self.windower, port), (self.gatherer, port))
