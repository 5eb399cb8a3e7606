# SPDX-License-Identifier: GPL-3.0-or-later
"""The Classifier: windows in, verdict messages out."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import pmt

from ..bursts import Gatherer
from ..framing import input_shape
from ..model import Model, Verdicts
from ..receiver import Receiver
from ..rffi_python import RECORD, as_dictionary, publish_pdus
from .guard import guarded_block
from .judging import Judging

PORT, HEALTH_PORT, MODEL_PORT = "verdicts", "health", "model"
# In one call, so that a backlog does not raise the memory in use.
_MOST_WINDOWS = 2048


class classifier(guarded_block):
    """Takes both outputs of a Burst Windower, and sends a PDU a burst from `verdicts`.

    For a model that takes frames, the windows pass through an STFT Framer first.
    `on_verdicts` is also called with each batch, on the block's thread. Unlike a message
    queue, a slow one holds the stream back instead of filling the memory. `receivers` has
    that of each recording, or the one of a stream. `save_strangers` is a folder for their bursts.
    `runs` has each recording's, so that each run is tracked afresh.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        on_verdicts: Callable[[Verdicts], None] | None = None,
        receivers: Sequence[Receiver | None] = (),
        save_strangers: str | os.PathLike | None = None,
        runs: Sequence[str] = (),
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
        self._judging = Judging(model, receivers, save_strangers, runs)
        self._gatherer, self._on_verdicts = Gatherer(), on_verdicts

    @property
    def model(self) -> Model:
        """The one that is judging."""
        return self._judging.judge.model

    def set_model(self, model: str | os.PathLike | Model) -> "Future[None]":
        """Load it on another thread, and use it from the next burst on. A bad one is logged."""
        return self._judging.swap.request(model)

    def take_model(self, message: pmt.pmt_base) -> None:
        self._judging.swap.request_by(message)

    def take_health(self, message: pmt.pmt_base) -> None:
        # Sent on from here, since a subscriber ends with the first of its senders to end.
        if pmt.is_dict(message):
            self._judging.tick()
            health = self.completed(message)
            self._judging.advise(health.get("mismatch"), health)
            self._judging.check_coverage(health.get("rx_freq"), health.get("rx_rate"))
            self.message_port_pub(pmt.intern(HEALTH_PORT), pmt.to_pmt(health))

    def completed(self, windower_health: pmt.pmt_base) -> dict[str, Any]:
        """A Burst Windower's health, with what only the Classifier knows."""
        health = as_dictionary(windower_health) or {}
        if self._judging.judge.hears_only_other_receivers and not health.get("mismatch"):
            health["mismatch"] = "receiver"
        return health | {
            "judged": self._judging.judged,
            "receiver_ppm": self._judging.judge.receiver_ppm,
            "model_id": self.model.id,
        }

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        records = inputs[1][:_MOST_WINDOWS].view(RECORD)[:, 0]
        rows = inputs[0][: len(records)]
        if self.model.card.stft:
            rows = rows.reshape(-1, *self._shape)
        if len(bursts := self._gatherer.feed(rows, records)):
            verdicts = self._judging.verdicts_on(bursts)
            if not pmt.is_null(self.message_subscribers(self._port)):
                publish_pdus(self.to_basic_block(), PORT, verdicts.columns, verdicts.scores)
            if self._on_verdicts:
                self._on_verdicts(verdicts)
        return len(rows)

    def stop(self) -> bool:
        self._judging.close()
        return True
