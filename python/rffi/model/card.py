# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model says about itself, as JSON in the ONNX file's metadata."""

import math
from typing import Annotated, Any

from msgspec import Meta, Struct

from ..decision import Matrix
from ..framing import Stft
from ..receiver import Receiver
from ..rffi_python import Channel
from ..windowing import FinderChannel, Windowing
from .rules import Rule

FORMAT_VERSION = 2


class StageSteps(Struct, frozen=True):
    name: str
    taken: int
    planned: int


class HeldOut(Struct, frozen=True):
    """Counts of one device's bursts that served neither fitting nor calibration."""

    bursts: int
    nearest_right: int
    known: int


class Checks(Struct, frozen=True):
    """The finished model on held-out bursts, and on virtual strangers made of them."""

    devices: dict[str, HeldOut] = {}
    virtual_strangers_rejected: float = 0.0
    virtual_fingerprints: Matrix = []
    # For each cue that is no fingerprint: the accuracy from it alone, and that of chance.
    controls: dict[str, tuple[float, float]] = {}


class Training(Struct, frozen=True):
    method: str
    options: dict[str, Any]
    seed: int
    stages: list[StageSteps]
    runs: list[str]
    recording_digests: list[str]
    checks: Checks = Checks()

    @property
    def share_of_schedule(self) -> float:
        planned = sum(stage.planned for stage in self.stages)
        return sum(stage.taken for stage in self.stages) / planned if planned else 1.0


class Card(Struct, frozen=True):
    format_version: int
    devices: Annotated[list[str], Meta(min_length=1)]
    # The tuning that it was trained at. Offsets count from that frequency.
    sample_rate: Annotated[float, Meta(gt=0)]
    frequency: float | None
    windowing: Windowing
    rule: Rule
    training: Training
    # Where the devices' signals lie, in Hz from the centre. None stands for the whole width.
    band: tuple[float, float] | None = None
    receivers: list[Receiver] = []
    # Of a network, which the default method lacks.
    stft: Stft | None = None
    parameters: int = 0
    multiply_adds: int = 0  # for one window
    # Shorter or weaker bursts than these are unlike those that set its threshold.
    min_samples: int = 0
    min_snr_db: float | None = None

    @property
    def reading_rate(self) -> float:
        """Of the windows that it judges, and so the lowest that a stream may have."""
        return self.windowing.finder_rate or self.sample_rate

    @property
    def band_edges(self) -> tuple[float, float]:
        return self.band or (-self.sample_rate / 2, self.sample_rate / 2)

    @property
    def channel(self) -> Channel:
        """What the front end shifts and resamples a stream to."""
        kind = FinderChannel if self.windowing.finder_rate else Channel
        return kind(self.reading_rate, self.frequency or math.nan, *self.band_edges)
