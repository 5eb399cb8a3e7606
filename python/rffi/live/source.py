# SPDX-License-Identifier: GPL-3.0-or-later
"""What all kinds of source share."""

import logging
import math
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

from gnuradio import gr

from ..blocks.recording_source import recording_source
from ..blocks.running import Batch, Runner
from ..errors import SettingError, SourceError
from ..model import Model
from ..receiver import Receiver
from ..recordings import Recording
from ..tuning import require_positive

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_SILENT_SECONDS = 5
_MOST_PPM = 1000


def packet_samples(sample_rate: float) -> int:
    """A source that is asked for more at a time may wait for all of it, and delay verdicts."""
    return max(round(sample_rate / 1000), 256)


@dataclass(frozen=True)
class Setup:
    """How a model's or a recording's samples were received, so that it can be done again."""

    sample_rate: float | None = None
    frequency: float | None = None
    receivers: Sequence[Receiver] = ()

    @classmethod
    def of(cls, example: "Model | Recording | Setup | None") -> "Setup":
        if isinstance(example, Setup):
            return example
        if isinstance(example, Model):
            return cls(example.card.sample_rate, example.card.frequency, example.card.receivers)
        if example is None:
            return cls()
        frequency = example.captures[0].frequency if example.captures else None
        return cls(example.sample_rate, frequency, [example.receiver] if example.receiver else [])


@dataclass(frozen=True)
class Request:
    """What the user asked for, with a remembered set-up for the rest."""

    sample_rate: float | None
    frequency: float | None
    gain_db: float | None
    antenna: str | None
    ppm: float | None
    raw_format: str | None
    like: Setup

    def __post_init__(self) -> None:
        require_positive(self.sample_rate, self.frequency)
        if self.ppm is not None and not abs(self.ppm) <= _MOST_PPM:
            raise SettingError(
                f"the correction is {self.ppm:g} ppm, but must be within {_MOST_PPM} ppm of 0"
            )

    def rate(self) -> float:
        if rate := self.sample_rate or self.like.sample_rate:
            return rate
        raise SettingError("the source's sample rate is not known; give --sample-rate")


@dataclass(frozen=True)
class Source:
    name: str
    blocks: Sequence[gr.basic_block]  # in the order of the stream
    sample_rate: float
    frequency: float | None
    receivers: Sequence[Receiver | None] = ()  # the radio, or that of each recording
    is_live: bool = True
    is_radio: bool = False
    runs: Sequence[str] = ()  # that of each recording

    @classmethod
    def replaying(
        cls, name: str, recordings: Sequence[Recording], *later: gr.basic_block
    ) -> "Source":
        """As fast as they are taken, unless a `later` block holds them back."""
        return cls(
            name,
            [recording_source(recordings), *later],
            recordings[0].stated_rate(),
            None,
            [recording.receiver for recording in recordings],
            is_live=False,
            runs=[recording.run for recording in recordings],
        )

    def feed(
        self, sink: gr.basic_block, runner: Runner[Batch]
    ) -> Generator[Batch | None, None, None]:
        """Run this source into `sink`. Yields each of its batches, and None in lulls."""
        runner.flowgraph.connect(*self.blocks, sink)
        sent, sent_at = 0, time.monotonic()
        with closing(runner.run(_TICK_SECONDS)) as batches:
            for batch in batches:
                yield batch
                if (count := self.blocks[-1].nitems_written(0)) != sent:
                    sent, sent_at = count, time.monotonic()
                elif batch is None and time.monotonic() > sent_at + _SILENT_SECONDS:
                    self._report_silence()
                    sent_at = math.inf
        if error := getattr(self.blocks[0], "error", None):
            raise error

    def _report_silence(self) -> None:
        silence = f"{self.name} has sent no samples for {_SILENT_SECONDS} s"
        if self.is_radio:
            raise SourceError(f"{silence}; check its cable and power")
        log.warning("%s. Still waiting.", silence)
