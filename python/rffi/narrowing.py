# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts that were cut from the whole band, at the lower rate that a model reads them at."""

from fractions import Fraction

import numpy as np
import scipy

from .bursts import Bursts
from .phasors import phasor
from .rffi_python import CLIPPING_UNIT, measure_modulations
from .tuning import rate_suffices, rates_agree


def narrowed(bursts: Bursts, rate: float | None) -> Bursts:
    """Each faster burst is shifted to the middle of its band and resampled, as the finder's are."""
    rates = bursts.records["window_rate"].astype(float)
    if (
        not rate
        or not (is_fast := rate_suffices(rates, rate) & ~np.array(rates_agree(rates, rate))).any()
    ):
        return bursts
    bursts = bursts.end_to_end()
    windows, records, length = list(bursts), bursts.records.copy(), bursts.rows.shape[1]
    for n in np.flatnonzero(is_fast):
        record, samples = records[n], windows[n].ravel()
        [read] = measure_modulations(windows[n], [0], [len(windows[n])], [0], [1])
        turns = (record["burst_shift"] - record["window_shift"]) / rates[n]
        ratio = Fraction(rate / rates[n]).limit_denominator(1 << 12)
        samples = samples * phasor(-2 * np.pi * float(turns) * np.arange(len(samples)))
        samples = scipy.signal.resample_poly(samples, ratio.numerator, ratio.denominator)
        # A burst that is now under a window keeps one, and is judged to be too short.
        windows[n] = np.resize(samples, (max(len(samples) // length, 1), length)).astype("c8")
        record["clipping"] = min(round(read["clipping"] / CLIPPING_UNIT), 255)
        record["window_shift"], record["window_rate"] = record["burst_shift"], rates[n] * ratio
    return Bursts.of(windows, records)
