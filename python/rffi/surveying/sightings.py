# SPDX-License-Identifier: GPL-3.0-or-later
"""What a survey remembers of a burst, and when that was sent."""

import time

import numpy as np

from ..bursts import PAUSE_SECONDS, stated_times

MOST_TRAITS = 8
_NEARBY, _LEAST_OVERLAP, _HARMLESS_DB = 4, 1e-4, 10  # in bursts, seconds and dB
UNLISTED = 0  # the number of a burst that is in no row

# Stored surveys hold these records, so a change needs a new version in folder.py.
SIGHTING = np.dtype(
    [
        ("serial", "<i8"),  # its place among all bursts
        ("run", "<i8"),
        ("start", "<f8"),  # in seconds of listening, with files laid end to end
        ("end", "<f8"),
        ("episode", "<i8"),  # shared by bursts of any transmitters with no pause between them
        ("file", "<i8"),  # the serial of the first burst in its file or stream
        ("time", "<f8"),  # Unix time, or NaN where a file states none
        ("burst_freq", "<f8"),
        ("bandwidth", "<f4"),
        ("power_db", "<f4"),
        ("snr_db", "<f4"),
        ("packets", "<i4"),  # FSK's, with short pauses between them, make one burst
        ("is_crowded", "?"),
        ("device", "<i4"),  # the place of the name that a model gave it, or -1
        ("kind", "<i4"),
        ("values", "<f8", MOST_TRAITS),  # of its kind's traits, and then NaN
        ("variances", "<f8", MOST_TRAITS),
        ("track", "<i8"),  # the serial of the first burst in its track
        ("number", "<i8"),  # of its transmitter
        # How many it stands for, once others have been thinned out.
        ("bursts", "<i8"),
        ("transmissions", "<i8"),
    ]
)


def are_first(sightings: np.ndarray) -> np.ndarray:
    """Whether each of one transmitter's bursts begins a transmission, and is no repeat."""
    return np.append(True, sightings["start"][1:] - sightings["end"][:-1] > PAUSE_SECONDS)


def are_crowded(sightings: np.ndarray, reach: float) -> np.ndarray:
    """Whether each overlaps another in time that is within `reach` Hz, and is not far weaker."""
    starts, ends, centres, levels = (
        sightings[x] for x in ("start", "end", "burst_freq", "power_db")
    )
    is_crowded = np.zeros(len(sightings), bool)
    for step in range(1, _NEARBY + 1):
        first, second = slice(None, -step), slice(step, None)
        shared = np.minimum(ends[first], ends[second]) - np.maximum(starts[first], starts[second])
        meet = (shared > _LEAST_OVERLAP) & (np.abs(centres[first] - centres[second]) < reach)
        lead = levels[first] - levels[second]
        is_crowded[first] |= meet & (lead < _HARMLESS_DB)
        is_crowded[second] |= meet & (-lead < _HARMLESS_DB)
    return is_crowded


class Timeline:
    """Turns the front end's records into sightings. It goes on from this serial and time."""

    def __init__(self, serial: int, seconds: float, is_live: bool, frequency: float | None) -> None:
        self.serial, self.seconds = serial, seconds
        self._is_live, self._frequency = is_live, frequency or 0
        self._recording: int | None = None
        self._file, self._origin, self._episode = serial, seconds, serial

    def sight(self, records: np.ndarray) -> np.ndarray:
        sightings = np.zeros(len(records), SIGHTING)
        sightings["serial"] = serials = self.serial + np.arange(len(records))
        self.serial += len(records)
        starts = records["sample_start"] / records["sample_rate"]
        lengths = records["sample_count"] / records["sample_rate"]
        borders = np.flatnonzero(np.diff(records["recording"])) + 1
        for own in np.split(np.arange(len(records)), borders):
            if (recording := records["recording"][own[0]]) != self._recording:
                self._recording, self._file = recording, serials[own[0]]
                self._origin = self.seconds + 2 * PAUSE_SECONDS * bool(self.seconds)
            sightings["file"][own] = self._file
            starts[own] += self._origin
            ends = np.maximum.accumulate(np.append(self.seconds, starts[own] + lengths[own]))
            begins = np.where(starts[own] - ends[:-1] > PAUSE_SECONDS, serials[own], self._episode)
            sightings["episode"][own] = episodes = np.maximum.accumulate(begins)
            self.seconds, self._episode = float(ends[-1]), episodes[-1]
        sightings["start"], sightings["end"] = starts, starts + lengths
        # A radio's own time may count from when it was switched on.
        stated = stated_times(records)
        sightings["time"] = time.time() - (self.seconds - starts) if self._is_live else stated
        tuned_to = np.nan_to_num(records["frequency"], nan=self._frequency)
        sightings["burst_freq"] = tuned_to + records["burst_shift"]
        for field in "bandwidth", "power_db", "snr_db":
            sightings[field] = records[field]
        sightings["device"], sightings["values"], sightings["bursts"] = -1, np.nan, 1
        return sightings
