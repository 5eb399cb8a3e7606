# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a device's bursts lie on several channels, and which those seem to be."""

import numpy as np

from .heard import Heard
from .membership import LEAST_SHARE
from .readings import Family
from .traits import Tuning

# In ppm: how far no oscillator jumps, and how far a crystal may lie from its channel.
FARTHEST_JUMP, _CRYSTAL_ERROR = 60, 25
_FEWEST_BURSTS = 4
_RASTERS = 1e6, 5e5, 1e5, 5e4, 25e3, 12.5e3, 5e3, 1e3  # in Hz


def hops(heard: Heard, tuning: Tuning) -> bool:
    """Whether no one frequency has most of these bursts, which are of one device and one kind."""
    groups = _by_frequency(heard, tuning)
    return len(heard) >= _FEWEST_BURSTS and max(map(len, groups)) <= LEAST_SHARE * len(heard)


def what_to_give(device: str, hoppers: Heard, tuning: Tuning) -> str:
    """`hoppers` has the bursts of all devices that hop."""
    seen = f"the bursts of device '{device}' lie on several frequencies"
    if tuning.channels:
        return f"{seen}, which the channel plan does not explain; check that it has every channel"
    if not tuning.is_stated:
        return f"{seen}; if it hops, give --frequency and --channel-plan"
    centres = tuning.frequency + np.array([*map(np.median, _by_frequency(hoppers, tuning))])
    plans = (np.rint(centres / raster) * raster for raster in _RASTERS)
    plan = next(
        (p for p in plans if abs(p - centres).max() < tuning.hertz(_CRYSTAL_ERROR)), centres
    )
    listed = ",".join(f"{channel / 1e6:.10g}e6" for channel in plan)
    return f"{seen}; if it hops, train with its channels, which seem to be --channel-plan {listed}"


def _by_frequency(heard: Heard, tuning: Tuning) -> list[np.ndarray]:
    """The bursts' offsets in Hz, in groups."""
    readings, records = heard.readings, heard.bursts.records
    # Fading moves a wide signal's centroid much further than the middle of its band.
    middles = readings.offsets(records["burst_shift"] - records["window_shift"])
    offsets = np.sort(np.where(readings.families == Family.WIDE, middles, readings.values[:, 0]))
    least = max(np.median(records["bandwidth"]) / 2, tuning.hertz(FARTHEST_JUMP))
    return np.split(offsets, np.flatnonzero(np.diff(offsets) > least) + 1)
