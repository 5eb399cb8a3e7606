# SPDX-License-Identifier: GPL-3.0-or-later
"""The Recorder: a stream in, a labelled SigMF recording out."""

import logging
import math
import os
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pmt

from ..errors import RecordingError, SettingError
from ..receiver import Receiver
from ..recordings.quality import BurstMeter
from ..recordings.sigmf_writer import SigmfWriter
from ..rffi_python import FILE_START_KEY
from ..tuning import rates_agree
from .guard import WORK_DONE, guarded_block

log = logging.getLogger(__name__)

_BREAK_KEYS = {"rx_time", "rx_rate", "rx_freq", FILE_START_KEY}


class recorder(guarded_block):
    """Writes `folder/label/TIME.sigmf-*`, with a new capture at each overflow or retune.

    It ends the stream after so many `seconds` or `bursts`. `meter` tells what it has heard.
    """

    def __init__(
        self,
        folder: str | os.PathLike,
        label: str,
        sample_rate: float,
        frequency: float | None = None,
        receiver: Receiver | None = None,
        seconds: float | None = None,
        bursts: int | None = None,
    ) -> None:
        super().__init__("recorder", in_sig=[np.complex64], out_sig=None)
        for name, limit in ("seconds", seconds), ("bursts", bursts):
            if limit is not None and not 0 < limit < math.inf:
                raise SettingError(f"{name} is {limit:g}, but must be a positive number")
        self.meter = BurstMeter(sample_rate)
        self.writer = SigmfWriter(Path(folder), label, sample_rate, receiver)
        self.breaks = 0
        self.has_stopped = False
        self._sample_rate, self._frequency = sample_rate, frequency
        self._most_samples = math.ceil(seconds * sample_rate) if seconds else math.inf
        self._most_bursts = bursts or math.inf
        self._clock_to_utc: float | None = None

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        samples = inputs[0][: int(min(len(inputs[0]), self._most_samples - self.writer.samples))]
        news: dict[int, dict[str, Any]] = defaultdict(dict, {} if self.writer.samples else {0: {}})
        for tag in self.get_tags_in_window(0, 0, len(samples)):
            if (key := pmt.write_string(tag.key)) in _BREAK_KEYS:
                news[tag.offset - self.nitems_read(0)][key] = pmt.to_python(tag.value)
        edges = sorted({0, *news, len(samples)})
        for start, end in pairwise(edges):
            if start in news:
                self._begin_capture(news[start], samples_since=len(samples) - start)
            self.writer.write(samples[start:end])
            self.meter.push(samples[start:end])
        enough = self.writer.samples >= self._most_samples or self.meter.bursts >= self._most_bursts
        return WORK_DONE if enough else len(samples)

    def stop(self) -> bool:
        try:
            self.meter.end_capture()
            self.writer.close()
        except OSError as error:
            self.error = self.error or error
            log.error("%s stopped: %s", self.name(), error)
        self.has_stopped = True
        return True

    def _begin_capture(self, tags: dict[str, Any], samples_since: int) -> None:
        if not rates_agree(rate := tags.get("rx_rate", self._sample_rate), self._sample_rate):
            raise RecordingError(
                f"the source sends {rate:.12g} S/s, but the recording is of "
                f"{self._sample_rate:.12g} S/s; record each rate on its own"
            )
        self._frequency = tags.get("rx_freq", self._frequency)
        utc = time.time() - samples_since / self._sample_rate
        if "rx_time" in tags and FILE_START_KEY not in tags:
            # The radio's clock knows the length of a gap, but not the date.
            clock = sum(tags["rx_time"])
            if self._clock_to_utc is None:
                self._clock_to_utc = utc - clock
            utc = clock + self._clock_to_utc
        self.breaks += self.writer.samples > 0
        self.writer.begin_capture(self._frequency, utc)
        self.meter.begin_capture()
