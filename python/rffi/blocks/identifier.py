# SPDX-License-Identifier: GPL-3.0-or-later
"""The ready-made block: a stream in, verdicts out."""

import os
from collections.abc import Callable

from gnuradio import gr

from .. import rffi_python
from ..errors import SettingError
from ..model import Model, Verdicts
from ..tuning import rates_agree
from ..windowing import Segment
from .classifier import PORT, classifier


class identifier(gr.hier_block2):
    """A Burst Windower, any STFT Framer, and a Classifier, set up as the model was trained.

    `segment`, `hop` and `max_windows` override the model's settings. The `cmd` port is the
    windower's; the `verdicts` port and `on_verdicts` are the classifier's.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        sample_rate: float,
        segment: Segment | None = None,
        hop: int | None = None,
        max_windows: int | None = None,
        on_verdicts: Callable[[Verdicts], None] | None = None,
    ) -> None:
        super().__init__(
            "identifier", gr.io_signature(1, 1, gr.sizeof_gr_complex), gr.io_signature(0, 0, 0)
        )
        model = Model.load(model)
        if not rates_agree(sample_rate, model.card.sample_rate):
            raise SettingError(
                f"the sample rate is {sample_rate:.12g}, but {model.name} is for "
                f"{model.card.sample_rate:.12g}; set the source to that, or train at this rate"
            )
        windowing = model.card.windowing.changed(segment, hop, max_windows)
        self.windower = rffi_python.burst_windower(windowing.at_rate(sample_rate))
        self.classifier = classifier(model, on_verdicts)

        self.message_port_register_hier_in("cmd")
        self.message_port_register_hier_out(PORT)
        self.connect(self, self.windower)
        stft = model.card.stft
        self._framers = (
            [rffi_python.stft_framer(stft.over(windowing.window_length))] if stft else []
        )
        self.connect((self.windower, 0), *self._framers, (self.classifier, 0))
        self.connect((self.windower, 1), (self.classifier, 1))
        self.msg_connect(self, "cmd", self.windower, "cmd")
        self.msg_connect(self.classifier, PORT, self, PORT)
