# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether recordings hold signals that are narrower than their band, and how fast to read those."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import RecordingError
from ..rffi_python import RECORD
from ..windowing import Windowing
from .recording import Recording
from .windows import read_bursts

# As shares of the sample rate. A signal that leaves no bin quiet looks like a step in the noise.
_WIDE, _WIDEST = 0.7, 0.88
_ENOUGH_BURSTS, _MOST_SAMPLES = 30, 1 << 26  # of each device


def choose_finder_rate(recordings: Sequence[Recording], insist: bool = False) -> float | None:
    """The lowest recording's rate, halved as often as the widest device allows.

    It is None if the signals fill their band, unless the caller would `insist` on the finder.
    """
    by_device = defaultdict(list)
    for recording in recordings:
        by_device[recording.device].append(recording)
    rate = whole = min(recording.stated_rate() for recording in recordings)
    chosen = None
    while True:
        widths = np.array([_bandwidth(own, rate) for own in by_device.values()])
        if rate == whole and not insist and fill_the_band(widths / rate):
            return None
        if np.isnan(widths).all():
            # Narrower bins may yet show a weak signal.
            lower = Windowing.finder_rate_for(rate / 24, rate)
        else:
            chosen, lower = rate, Windowing.finder_rate_for(np.nanmax(widths), rate)
            require_fit(
                [*by_device.values()][np.nanargmax(widths)][0].path, np.nanmax(widths), rate
            )
        if lower == rate:
            return chosen or (rate if insist else None)
        rate = lower


def found_as_in_training(recording: Recording) -> np.ndarray:
    """The records of its bursts."""
    windowing = Windowing(finder_rate=choose_finder_rate([recording]))
    found = (bursts.records for bursts in read_bursts([recording], windowing))
    return np.concatenate([np.zeros(0, RECORD), *found])


def require_fit(path: Path, bandwidth: float, rate: float) -> None:
    """Refuse a signal that would be cut at that rate."""
    if bandwidth > rate:
        raise RecordingError(
            f"{path}: its signal is {bandwidth:.0f} Hz wide, but the other devices are read at "
            f"{rate:.12g} S/s; train again, on recordings of them all at a rate that holds it"
        )


def fill_the_band(shares: np.ndarray) -> bool:
    """`shares` has each device's bandwidth over the sample rate."""
    seen = shares[~np.isnan(shares)]
    return len(seen) > 0 and bool(seen.min() > _WIDE or seen.max() > _WIDEST)


def _bandwidth(recordings: list[Recording], rate: float) -> float:
    """In Hz, or NaN if no burst is found. The device's own bursts have most of the energy."""
    first, left = [], _MOST_SAMPLES
    for recording in recordings:
        if left > 0:
            first.append(recording.split(left)[0])
            left -= recording.sample_count
    found = []
    for bursts in read_bursts(first, Windowing(finder_rate=rate)):
        found.append(bursts.records[np.isfinite(bursts.records["power_db"])])
        if sum(map(len, found)) >= _ENOUGH_BURSTS:
            break
    return typical_bandwidth(np.concatenate(found)) if sum(map(len, found)) else np.nan


def typical_bandwidth(records: np.ndarray) -> float:
    """The median, with each burst weighted by its energy."""
    records = np.sort(records, order="bandwidth")
    energies = np.cumsum(10 ** (records["power_db"].astype(float) / 10) * records["sample_count"])
    return float(records["bandwidth"][np.searchsorted(energies, energies[-1] / 2)])
