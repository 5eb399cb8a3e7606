# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether recordings were tuned like each other, or like a model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..errors import RecordingError
from ..tuning import frequencies_differ, rates_agree, why_rate_falls_short
from .recording import BandTuning, Recording

if TYPE_CHECKING:
    from ..model import Card

log = logging.getLogger(__name__)


def at_model_rate(recordings: Sequence[Recording], card: "Card", model: str) -> list[Recording]:
    """Refuse recordings at too low a rate, and give the model's to those that state none."""
    rate = card.sample_rate
    for recording in recordings:
        if problem := why_rate_falls_short(recording.sample_rate or rate, card.reading_rate, model):
            raise RecordingError(f"{recording.path}: its {problem}")
    if unstated := sum(recording.sample_rate is None for recording in recordings):
        log.info("Assuming the model's %.12g S/s for files that state no rate: %d", rate, unstated)
    return [replace(each, sample_rate=each.sample_rate or rate) for each in recordings]


def widest_tuning(recordings: Sequence[Recording]) -> tuple[float, float | None]:
    """The highest sample rate, and the first centre frequency that is stated at such a rate."""
    bands = sorted(map(_band_of, recordings), key=lambda band: -band.sample_rate)
    return bands[0].sample_rate, next(filter(None, (band.frequency for band in bands)), None)


def _band_of(recording: Recording) -> BandTuning:
    stated = filter(None, (capture.frequency for capture in recording.captures))
    return recording.cut_from or BandTuning(recording.stated_rate(), next(stated, None))


def common_tuning(recordings: Sequence[Recording]) -> tuple[float, float | None]:
    """The one sample rate, and the one centre frequency if any recording states it."""
    first = recordings[0]
    rate = first.stated_rate()
    tuned: tuple[float, Recording] | None = None
    for recording in recordings:
        if not rates_agree(recording.stated_rate(), rate):
            raise RecordingError(
                f"{recording.path}: its sample rate is {recording.sample_rate:.12g}, but that of "
                f"{first.path} is {rate:.12g}; train on recordings of one rate"
            )
        for frequency in filter(None, (capture.frequency for capture in recording.captures)):
            tuned = tuned or (frequency, recording)
            if frequencies_differ(frequency, tuned[0], rate):
                raise RecordingError(
                    f"{recording.path}: it is tuned to {frequency:.12g} Hz, but {tuned[1].path} "
                    f"to {tuned[0]:.12g} Hz; train on recordings of one centre frequency"
                )
    return rate, tuned[0] if tuned else None
