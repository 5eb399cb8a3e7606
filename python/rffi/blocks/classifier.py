# SPDX-License-Identifier: GPL-3.0-or-later
"""The Classifier: windows in, verdict messages out."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import pmt

from ..framing import input_shape
from ..model import Judge, Model, Verdicts
from ..receiver import Receiver
from ..rffi_python import RECORD, publish_pdus
from .guard import guarded_block
from .model_swap import ModelSwap

log = logging.getLogger(__name__)

PORT, HEALTH_PORT, MODEL_PORT = "verdicts", "health", "model"
# In one call, so that a backlog does not raise the memory in use.
_MOST_WINDOWS = 2048

# These reasons point at the set-up, not at one burst, so each is explained once.
_ADVICE = {
    "damaged": "Some samples are NaN or infinite, and their bursts are not judged. "
    "Check the source, and the format of any raw file.",
    "rate": "The samples come at {rx_rate:.12g} S/s, but the model is for "
    "{card.sample_rate:.12g} S/s, so no device is named. After a resampler, block the stale "
    "rx_rate tag with a Tag Gate.",
    "frequency": "The receiver is tuned to {rx_freq:.12g} Hz, but the model's signals lie from "
    "{card.band_edges[0]:+.0f} to {card.band_edges[1]:+.0f} Hz of {card.frequency:.12g} Hz, so no "
    "device is named. After a frequency shift, block the stale rx_freq tag with a Tag Gate.",
    "receiver": "The samples are from another receiver than the model's {card.receivers[0]}. Its "
    "oscillator moves every carrier offset, so no device is named. Train on this receiver or, if "
    "the two share a clock, use --any-receiver.",
}


class classifier(guarded_block):
    """Takes both outputs of a Burst Windower, and sends a PDU a burst from `verdicts`.

    For a model that takes frames, the windows pass through an STFT Framer first.
    `on_verdicts` is also called with each batch, on the block's thread. Unlike a message
    queue, a slow one holds the stream back instead of filling the memory. `receivers` has
    that of each recording, or the one of a stream.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        on_verdicts: Callable[[Verdicts], None] | None = None,
        receivers: Sequence[Receiver | None] = (),
    ) -> None:
        model = Model.load(model)
        card = model.card
        self._shape = input_shape(card.windowing.window_length, card.stft)
        row = (np.float32, math.prod(self._shape)) if card.stft else (np.complex64, self._shape[0])
        super().__init__("classifier", in_sig=[row, (np.uint8, RECORD.itemsize)], out_sig=None)
        self._port = pmt.intern(PORT)
        self.message_port_register_out(self._port)
        self.message_port_register_out(pmt.intern(HEALTH_PORT))
        for port, handler in (HEALTH_PORT, self.take_health), (MODEL_PORT, self.take_model):
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)
        self._receivers = receivers
        self._judge = Judge(model, receivers)
        self._swap = ModelSwap(model)
        self._on_verdicts = on_verdicts
        self._advice_left = dict(_ADVICE)
        self._judged = 0

    @property
    def model(self) -> Model:
        """The one that is judging."""
        return self._judge.model

    def set_model(self, model: str | os.PathLike | Model) -> "Future[None]":
        """Load it on another thread, and use it from the next burst on. A bad one is logged."""
        return self._swap.request(model)

    def take_model(self, message: pmt.pmt_base) -> None:
        self._swap.request_by(message)

    def take_health(self, message: pmt.pmt_base) -> None:
        # Sent on from here, since a subscriber ends with the first of its senders to end.
        if pmt.is_dict(message):
            self._change_model()
            health = self.completed(message)
            self._advise(health.get("mismatch"), health)
            self.message_port_pub(pmt.intern(HEALTH_PORT), pmt.to_pmt(health))

    def completed(self, windower_health: pmt.pmt_base) -> dict[str, Any]:
        """A Burst Windower's health, with what only the Classifier knows."""
        health = pmt.to_python(windower_health) or {}
        if self._judge.hears_only_other_receivers and not health.get("mismatch"):
            health["mismatch"] = "receiver"
        return health | {"judged": self._judged, "model_id": self.model.id}

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        records = inputs[1][:_MOST_WINDOWS].view(RECORD)[:, 0]
        self._change_model()
        if self._swap.ready:
            # The old model finishes its burst, and no more.
            records = records[: records["windows_left"][0] + 1]
        rows = inputs[0][: len(records)].view(np.float32).reshape(-1, *self._shape)
        verdicts = self._judge.feed(rows, records)
        if len(verdicts):
            self._judged += len(verdicts)
            reasons = verdicts.columns["reason"]
            for reason in self._advice_left.keys() & reasons:
                self._advise(reason, verdicts.rows()[reasons.index(reason)])
            if not pmt.is_null(self.message_subscribers(self._port)):
                publish_pdus(self.to_basic_block(), PORT, verdicts.columns, verdicts.scores)
            if self._on_verdicts:
                self._on_verdicts(verdicts)
        return len(rows)

    def _change_model(self) -> None:
        if self._swap.ready and self._judge.is_between_bursts:
            self._judge = Judge(self._swap.ready.pop(), self._receivers)
            log.info("Now judging with %s (model %s).", self.model.name, self.model.id)

    def _advise(self, reason: str | None, facts: dict[str, Any]) -> None:
        if reason in self._advice_left:
            log.warning(self._advice_left.pop(reason).format(card=self.model.card, **facts))
