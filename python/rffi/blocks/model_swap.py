# SPDX-License-Identifier: GPL-3.0-or-later
"""Loading the next model while the present one goes on judging."""

import logging
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import pmt

from ..errors import ModelError, RffiError
from ..model import Model
from ..tuning import frequencies_differ, rates_agree

log = logging.getLogger(__name__)


class ModelSwap:
    """`ready` holds the newest model that loaded, until the work thread takes it."""

    def __init__(self, first: Model) -> None:
        self.ready: deque[Model] = deque(maxlen=1)
        self._card, self._provider = first.card, first.network.provider
        self._loader = ThreadPoolExecutor(max_workers=1, thread_name_prefix="rffi-model")

    def request(self, model: str | os.PathLike | Model) -> "Future[None]":
        return self._loader.submit(self._load, model)

    def request_by(self, message: pmt.pmt_base) -> None:
        """A path as a symbol: alone, in a pair, or under `model` in a dictionary."""
        path = message
        if pmt.is_pair(message):
            path = pmt.cdr(message)
            if pmt.is_dict(message) and not pmt.is_symbol(path):
                path = pmt.dict_ref(message, pmt.intern("model"), pmt.PMT_NIL)
        if pmt.is_symbol(path):
            self.request(pmt.symbol_to_string(path))
        else:
            log.warning("The model stays as it was: a `model` message must hold a path.")

    def _load(self, source: str | os.PathLike | Model) -> None:
        try:
            model = Model.load(source, self._provider)
            self._require_same_front_end(model)
        except RffiError as error:
            log.warning("The model stays as it was. %s", error)
            raise
        self.ready.append(model)

    def _require_same_front_end(self, model: Model) -> None:
        old, new = self._card, model.card
        differences = {
            "sample rate": not rates_agree(new.reading_rate, old.reading_rate),
            "frequency": not old.windowing.finder_rate
            and old.frequency
            and new.frequency
            and frequencies_differ(new.frequency, old.frequency, old.sample_rate),
            "window length": new.windowing.window_length != old.windowing.window_length,
            "segment mode": new.windowing.segment != old.windowing.segment,
            "way to find bursts": bool(new.windowing.finder_rate) < bool(old.windowing.finder_rate),
            "STFT": new.stft != old.stft,
        }
        if names := [name for name, differs in differences.items() if differs]:
            raise ModelError(
                f"{model.name}: it has another {' and '.join(names)} than the running model; "
                "restart the flowgraph with it"
            )
