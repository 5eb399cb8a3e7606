# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of a model's signals a stream covers."""

import math

import numpy as np

from ..text import hertz
from ..tuning import frequencies_differ, rate_suffices, rates_agree
from .card import Card
from .guidance import enrolled_profiles


def mismatches(card: Card, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the bursts at the wrong rate, and of those from a stream that misses the band."""
    rate, rates = card.reading_rate, records["window_rate"].astype(float)
    shifts = records["frequency"] - (math.nan if card.frequency is None else card.frequency)
    if card.windowing.finder_rate:
        (low, high), reach = card.band_edges, records["sample_rate"] / 2
        mistuned = (shifts + reach < low) | (shifts - reach > high)
    else:
        mistuned = np.asarray(frequencies_differ(shifts + records["window_shift"], 0, rate))
    # A stream that misses the band is not resampled, though its rate would do.
    return ~np.asarray(rates_agree(rates, rate) | (mistuned & rate_suffices(rates, rate))), mistuned


def what_is_missed(card: Card, frequency: float | None, sample_rate: float) -> str | None:
    """A sentence on the enrolled devices, or the channels, that lie outside a stream."""
    if not card.windowing.finder_rate:
        return None
    centre = card.frequency or 0
    tuned_to = frequency if frequency and card.frequency else centre
    places = {hertz(each): each for each in getattr(card.rule, "channels", ())}
    what = "channels" if places else "enrolled devices"
    places = places or {
        f"'{each.device}' at {hertz(centre + (each.mean[0] or 0))}": centre + (each.mean[0] or 0)
        for _, each in enrolled_profiles(card)
    }
    missed = [name for name, place in places.items() if abs(place - tuned_to) > sample_rate / 2]
    if not missed:
        return None
    return (
        f"The stream covers {hertz(sample_rate)} about {hertz(tuned_to)}, so these {what} lie "
        f"outside it and are not heard: {', '.join(missed)}."
    )
