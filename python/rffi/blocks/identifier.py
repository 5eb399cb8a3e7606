# SPDX-License-Identifier: GPL-3.0-or-later
"""The ready-made block: a stream in, verdicts out."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

from gnuradio import gr

from .. import rffi_python
from ..errors import SettingError
from ..fingerprint.rule import FingerprintRule
from ..model import Model, Verdicts
from ..receiver import Receiver
from ..tuning import why_rate_falls_short
from ..windowing import Segment
from .burst_windower import burst_windower
from .classifier import HEALTH_PORT, MODEL_PORT, PORT, classifier


class identifier(gr.hier_block2):
    """A Burst Windower or Finder, any STFT Framer, and a Classifier, as the model was trained.

    `sample_rate` and `frequency` are the stream's until a tag says otherwise; it is shifted and
    resampled to the model's. `segment`, `hop` and `max_windows` override the model's settings.
    `live` and the `cmd` port are the windower's, and the rest are the classifier's.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        sample_rate: float,
        segment: Segment | None = None,
        hop: int | None = None,
        max_windows: int | None = None,
        on_verdicts: Callable[[Verdicts], None] | None = None,
        *,
        frequency: float | None = None,
        live: bool = False,
        receivers: Sequence[Receiver | None] = (),
        save_strangers: str | os.PathLike | None = None,
        runs: Sequence[str] = (),
    ) -> None:
        super().__init__(
            "identifier", gr.io_signature(1, 1, gr.sizeof_gr_complex), gr.io_signature(0, 0, 0)
        )
        model = Model.load(model)
        card = model.card
        if problem := why_rate_falls_short(sample_rate, card.reading_rate, model.name):
            raise SettingError(f"the {problem}")
        windowing = card.windowing.changed(segment, hop, max_windows)
        if isinstance(card.rule, FingerprintRule) and windowing.hop > windowing.window_length:
            # The default method reads whole bursts, so no sample may be skipped.
            windowing = windowing.changed(hop=windowing.window_length)
        self.windower = burst_windower.cutting(
            windowing, sample_rate, frequency, live, card.channel
        )
        self.classifier = classifier(model, on_verdicts, receivers, save_strangers, runs)

        self.connect(self, self.windower)
        self._framers = (
            [rffi_python.stft_framer(card.stft.over(windowing.window_length))] if card.stft else []
        )
        self.connect((self.windower, 0), *self._framers, (self.classifier, 0))
        self.connect((self.windower, 1), (self.classifier, 1))
        self.msg_connect(self.windower, HEALTH_PORT, self.classifier, HEALTH_PORT)
        for port, block in ("cmd", self.windower), (MODEL_PORT, self.classifier):
            self.message_port_register_hier_in(port)
            self.msg_connect(self, port, block, port)
        for port in PORT, HEALTH_PORT:
            self.message_port_register_hier_out(port)
            self.msg_connect(self.classifier, port, self, port)

    def health(self) -> dict[str, Any]:
        """What the `health` port sends, with the counts as they are now."""
        return self.classifier.completed(self.windower.health_message())

    def set_model(self, model: str | os.PathLike | Model) -> "Future[None]":
        return self.classifier.set_model(model)
