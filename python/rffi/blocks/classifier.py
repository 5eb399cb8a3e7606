# SPDX-License-Identifier: GPL-3.0-or-later
"""The Classifier: windows in, verdict messages out."""

import logging
import math
import os
from collections.abc import Callable

import numpy as np
import pmt

from ..framing import input_shape
from ..model import Judge, Model, Verdicts
from ..rffi_python import RECORD, publish_pdus
from .guard import guarded_block

log = logging.getLogger(__name__)

PORT = "verdicts"

# These reasons point at the set-up, not at one burst, so each is explained once.
_ADVICE = {
    "damaged": "Some samples are NaN or infinite, and their bursts are not judged. "
    "Check the source, and the format of any raw file.",
    "rate": "The samples come at {rx_rate:.12g} S/s, but the model is for "
    "{card.sample_rate:.12g} S/s, so no device is named. After a resampler, block the stale "
    "rx_rate tag with a Tag Gate.",
    "frequency": "The receiver is tuned to {rx_freq:.12g} Hz, but the model is for "
    "{card.frequency:.12g} Hz, so no device is named. After a frequency shift, block the "
    "stale rx_freq tag with a Tag Gate.",
}


class classifier(guarded_block):
    """Takes both outputs of a Burst Windower, and sends a PDU a burst from `verdicts`.

    For a model that takes frames, the windows pass through an STFT Framer first.
    `on_verdicts` is also called with each batch, on the block's thread. Unlike a message
    queue, a slow one holds the stream back instead of filling the memory.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        on_verdicts: Callable[[Verdicts], None] | None = None,
    ) -> None:
        self.model = Model.load(model)
        card = self.model.card
        self._shape = input_shape(card.windowing.window_length, card.stft)
        row = (np.float32, math.prod(self._shape)) if card.stft else (np.complex64, self._shape[0])
        super().__init__("classifier", in_sig=[row, (np.uint8, RECORD.itemsize)], out_sig=None)
        self._port = pmt.intern(PORT)
        self.message_port_register_out(self._port)
        self._judge = Judge(self.model)
        self._on_verdicts = on_verdicts
        self._advice_left = dict(_ADVICE)

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        rows, records = inputs[0].view(np.float32).reshape(-1, *self._shape), inputs[1]
        verdicts = self._judge.feed(rows, records.view(RECORD)[:, 0])
        if len(verdicts):
            self._advise(verdicts)
            if not pmt.is_null(self.message_subscribers(self._port)):
                publish_pdus(self.to_basic_block(), PORT, verdicts.columns, verdicts.scores)
            if self._on_verdicts:
                self._on_verdicts(verdicts)
        return len(rows)

    def _advise(self, verdicts: Verdicts) -> None:
        reasons = verdicts.columns["reason"]
        for reason in self._advice_left.keys() & reasons:
            verdict = verdicts.rows()[reasons.index(reason)]
            log.warning(self._advice_left.pop(reason).format(card=self.model.card, **verdict))
