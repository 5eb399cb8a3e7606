# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether recordings hold signals that are narrower than their band, and how fast to read those."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..bursts import Bursts
from ..errors import RecordingError
from ..rffi_python import MOST_CLIPPING, RECORD, measure_modulations
from ..windowing import Windowing
from .recording import Recording
from .windows import read_bursts

# As shares of the sample rate. A signal that leaves no bin quiet looks like a step in the noise.
_WIDE, _WIDEST = 0.7, 0.88
_ENOUGH_BURSTS, _MOST_SAMPLES = 30, 1 << 26  # of each device


def choose_finder_rate(
    recordings: Sequence[Recording], insist: bool = False, lowest: float = 0
) -> float | None:
    """The lowest recording's rate, halved as often as the widest device allows, down to `lowest`.

    It is None if the signals fill their band, unless the caller would `insist` on the finder.
    Where no signal is found, it is any `lowest`.
    """
    by_device = defaultdict(list)
    for recording in recordings:
        by_device[recording.device].append(recording)
    rate = whole = min(recording.stated_rate() for recording in recordings)
    if not insist and all(map(_is_plainly_wide, by_device.values())):
        return None
    chosen = None
    while True:
        widths = np.array([_bandwidth(own, rate) for own in by_device.values()])
        if rate == whole and not insist and fill_the_band(widths / rate):
            return None
        if np.isnan(widths).all():
            # Narrower bins may yet show a weak signal.
            lower = Windowing.finder_rate_for(rate / 24, rate)
        elif rate < whole and np.nanmax(widths) > rate:
            lower = rate  # A wide signal that never pauses shows only now, as a ready-cut burst.
        else:
            chosen, lower = rate, Windowing.finder_rate_for(np.nanmax(widths), rate)
            require_fit(
                [*by_device.values()][np.nanargmax(widths)][0].path, np.nanmax(widths), rate
            )
        if (lower := max(lower, lowest)) == rate:
            return chosen or lowest or (whole if insist else None)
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


def _first_bursts(recordings: list[Recording], finder_rate: float | None) -> Iterator[Bursts]:
    first, left, count = [], _MOST_SAMPLES, 0
    for recording in recordings:
        if left > 0:
            first.append(recording.split(left)[0])
            left -= recording.sample_count
    for bursts in read_bursts(first, Windowing(finder_rate=finder_rate)):
        if len(sound := bursts[np.isfinite(bursts.records["power_db"])]):
            yield sound
        if (count := count + len(sound)) >= _ENOUGH_BURSTS:
            return


def _is_plainly_wide(recordings: list[Recording]) -> bool:
    """The finder may take such a signal for a rise of the floor, and see only its carrier."""
    wide = total = 0.0
    for bursts in _first_bursts(recordings, None):
        records, zeros = bursts.records, np.zeros(len(bursts))
        read = measure_modulations(bursts.rows, bursts.starts, bursts.ends, zeros, zeros + 1)
        # Harmonics make a narrow signal look wide, if it is clipped or keyed.
        is_wide = np.isnan(read["symbol_rate"]["value"]) & (read["clipping"] <= MOST_CLIPPING)
        is_wide &= records["bandwidth"] > _WIDE * records["sample_rate"]
        # A recording with no floor may be mostly noise, with a narrow burst in it.
        is_wide &= np.isfinite(records["snr_db"])
        wide, total = wide + _energies(records)[is_wide].sum(), total + _energies(records).sum()
    return wide > total / 2


def _bandwidth(recordings: list[Recording], rate: float) -> float:
    """In Hz, or NaN if no burst is found. The device's own bursts have most of the energy."""
    found = [bursts.records for bursts in _first_bursts(recordings, rate)]
    return typical_bandwidth(np.concatenate(found)) if found else np.nan


def _energies(records: np.ndarray) -> np.ndarray:
    return 10 ** (records["power_db"].astype(float) / 10) * records["sample_count"]


def typical_bandwidth(records: np.ndarray) -> float:
    """The median, with each burst weighted by its energy."""
    records = np.sort(records, order="bandwidth")
    energies = np.cumsum(_energies(records))
    return float(records["bandwidth"][np.searchsorted(energies, energies[-1] / 2)])
