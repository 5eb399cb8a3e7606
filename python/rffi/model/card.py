# SPDX-License-Identifier: GPL-3.0-or-later
"""What a model says about itself, as JSON in the ONNX file's metadata."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ..windowing import Windowing
from .mahalanobis import MahalanobisRule

FORMAT_VERSION = 1

# A device's carrier offset is a large part of its fingerprint, so a receiver that is tuned
# elsewhere makes one device look like another. Both are shares of the sample rate.
_FREQUENCY_TOLERANCE = 2e-5
_RATE_TOLERANCE = 1e-5


def rates_agree(rate: float | np.ndarray, reference: float) -> bool | np.ndarray:
    return abs(rate - reference) <= _RATE_TOLERANCE * reference


def frequencies_differ(
    frequency: float | np.ndarray, reference: float, sample_rate: float
) -> bool | np.ndarray:
    return abs(frequency - reference) > _FREQUENCY_TOLERANCE * sample_rate


class HeldOut(Struct, frozen=True):
    """Counts of one device's bursts that served neither fitting nor calibration."""

    bursts: int
    nearest_right: int
    known: int


class Training(Struct, frozen=True):
    method: str
    seed: int
    steps: int
    offset_step_hz: float
    held_out: dict[str, HeldOut] = {}
    virtual_strangers_rejected: float | None = None


class Card(Struct, frozen=True):
    format_version: int
    devices: Annotated[list[str], Meta(min_length=1)]
    sample_rate: Annotated[float, Meta(gt=0)]
    frequency: float | None
    windowing: Windowing
    # Shorter or weaker bursts than these are unlike those that set the threshold.
    min_samples: int
    min_snr_db: float
    rule: MahalanobisRule
    training: Training
