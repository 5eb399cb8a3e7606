# SPDX-License-Identifier: GPL-3.0-or-later
"""When two sample rates, or two centre frequencies, count as the same."""

import math

import numpy as np

from .errors import SettingError
from .rffi_python import FREQUENCY_TOLERANCE, LARGEST_DECIMATION, RATE_TOLERANCE


def require_positive(sample_rate: float | None, frequency: float | None) -> None:
    for name, value in ("sample rate", sample_rate), ("frequency", frequency):
        if value is not None and not 0 < value < math.inf:
            raise SettingError(f"the {name} is {value:g}, but must be a positive number")


def rates_agree(rate: float | np.ndarray, reference: float) -> bool | np.ndarray:
    return abs(rate - reference) <= RATE_TOLERANCE * reference


def rate_suffices(rate: float | np.ndarray, reference: float) -> bool | np.ndarray:
    """Whether it is the reference, or can be resampled to that."""
    return (rate >= (1 - RATE_TOLERANCE) * reference) & (rate <= LARGEST_DECIMATION * reference)


def frequencies_differ(
    frequency: float | np.ndarray, reference: float, sample_rate: float
) -> bool | np.ndarray:
    return abs(frequency - reference) > FREQUENCY_TOLERANCE * sample_rate


def why_rate_falls_short(rate: float, reference: float, model: str) -> str | None:
    if rate_suffices(rate, reference):
        return None
    return (
        f"sample rate is {rate:.12g}, but {model} is for {reference:.12g}; use that rate or up "
        f"to {LARGEST_DECIMATION:g} times it, or train at this one"
    )
