# SPDX-License-Identifier: GPL-3.0-or-later
"""The PDU Identifier: a decoder's bursts in, a verdict on each out."""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import pmt
from msgspec.structs import replace

from .. import rffi_python
from ..bursts import Bursts
from ..errors import SettingError
from ..model import Model
from ..model.claims import Claims
from ..recordings.names import as_label
from ..tuning import why_rate_falls_short
from .classifier import MODEL_PORT, PORT
from .judging import Judging
from .message_sink import ticking_sink

log = logging.getLogger(__name__)

_LONGEST_BURST = 1 << 24  # samples
_BATCH_SAMPLES = 1 << 18
_BACKLOG_BYTES = 1 << 29
# A decoder knows these better. All else that a verdict has replaces what the PDU came with.
_DECODERS_KEYS = {
    "sample_start",
    "sample_count",
    "rx_time",
    "rx_freq",
    "rx_rate",
    "power_db",
    "snr_db",
    "recording",
}


class pdu_identifier(ticking_sink):
    """Takes PDUs of complex samples on `pdus`, and sends each one's verdict with its metadata.

    A PDU with a `claim_key` entry is checked against that device. `malformed` counts the
    messages that were no such PDU.
    """

    def __init__(
        self,
        model: str | os.PathLike | Model,
        sample_rate: float | None = None,
        claim_key: str = "claimed",
        pool: int = 1,
        save_strangers: str | os.PathLike | None = None,
    ) -> None:
        super().__init__("pdu_identifier", {"pdus": self.take_pdu}, [PORT])
        self.listen(MODEL_PORT, self.take_model)
        model = Model.load(model)
        card, self._rate = model.card, sample_rate or model.card.sample_rate
        if problem := why_rate_falls_short(self._rate, card.reading_rate, model.name):
            raise SettingError(f"the {problem}")
        self.malformed = 0
        self._judging, self._claims = Judging(model, save_strangers=save_strangers), Claims(pool)
        self._claim_key = claim_key
        self._window_length = card.windowing.window_length
        most_windows = _LONGEST_BURST // card.windowing.hop
        # A decoder has found the burst already. For a finder's model, the judge narrows it.
        windowing = replace(card.windowing, finder_rate=None)
        target = None if card.windowing.finder_rate else card.channel
        self._front_ends = [
            rffi_python.FrontEnd(
                windowing.changed(segment, max_windows=most_windows).at_rate(
                    self._rate, target=target
                )
            )
            for segment in (card.windowing.segment, "continuous")
        ]

    def set_model(self, model: str | os.PathLike | Model) -> "Future[None]":
        return self._judging.swap.request(model)

    def take_model(self, message: pmt.pmt_base) -> None:
        self._judging.swap.request_by(message)

    def tick(self, message: pmt.pmt_base) -> None:
        self._judging.tick()

    def take_pdu(self, message: pmt.pmt_base | None) -> None:
        batch, waiting = [], 0
        for pdu in self.with_waiting("pdus", message):
            if (samples := rffi_python.samples_of(pdu)) is None or len(samples) > _LONGEST_BURST:
                self.malformed += 1
                if self.malformed == 1:
                    log.warning(
                        "A message is passed over: it is not a PDU of up to 2^24 complex samples."
                    )
                continue
            self.longest_backlog = _BACKLOG_BYTES // max(samples.nbytes, 4096)
            batch.append((pmt.car(pdu), samples))
            if (waiting := waiting + len(samples)) >= _BATCH_SAMPLES:
                self._judge(batch)
                batch, waiting = [], 0
        if batch:
            self._judge(batch)

    def finish(self) -> None:
        self._judging.close()

    def _judge(self, batch: Sequence[tuple[pmt.pmt_base, np.ndarray]]) -> None:
        facts = [rffi_python.as_dictionary(metadata) or {} for metadata, _ in batch]
        each = [self._burst(samples, own) for (_, samples), own in zip(batch, facts, strict=True)]
        windows, records = zip(*each, strict=True)
        verdicts = self._judging.verdicts_on(Bursts.of(windows, np.concatenate(records)))
        claims = [own.get(self._claim_key) for own in facts]
        names = [None if claim is None else as_label(str(claim)) for claim in claims]
        self._claims.check(verdicts, names, self._judging.judge.model.card.rule)
        bases = [metadata for metadata, _ in batch]
        rffi_python.publish_pdus(
            self.to_basic_block(), PORT, verdicts.columns, verdicts.scores, bases, _DECODERS_KEYS
        )

    def _burst(self, samples: np.ndarray, facts: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
        """The windows and record of the longest burst or, if none stands out, of all samples."""
        rate = next(_numbers(facts, ("rx_rate", "sample_rate"), 1, 1e10), self._rate)
        frequency = next(_numbers(facts, ("rx_freq",), 0, 1e13), math.nan)
        for front_end in self._front_ends:
            front_end.begin(0, rate, frequency, -1)
            front_end.push(samples)
            front_end.end(whole_file=True)
            windows, records = front_end.pull()
            if len(windows):
                first = records["windows_left"].argmax()
                return windows[first : first + records["windows_left"][first] + 1], records[
                    first : first + 1
                ]
        # Under a window: a stand-in, so that this PDU too gets a verdict, of `short`.
        records = np.zeros(1, rffi_python.RECORD)
        card = self._judging.judge.model.card
        records[["sample_count", "sample_rate", "window_rate", "recording"]] = (
            len(samples),
            rate,
            card.reading_rate,
            -1,
        )
        records[["passband", "hop"]] = 1, self._window_length
        records[["time_fraction", "frequency", "bandwidth", "snr_db"]] = (math.nan,) * 4
        return np.ones((1, self._window_length), np.complex64), records


def _numbers(
    facts: dict[str, Any], keys: Sequence[str], low: float, high: float
) -> Iterator[float]:
    return (
        value
        for key in keys
        if isinstance(value := facts.get(key), int | float) and low <= value <= high
    )
