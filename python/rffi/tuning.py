# SPDX-License-Identifier: GPL-3.0-or-later
"""When two sample rates, or two centre frequencies, count as the same."""

import numpy as np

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
