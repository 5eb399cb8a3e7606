# SPDX-License-Identifier: GPL-3.0-or-later
"""Which groups of bursts are transmitters, and which are what collisions and noise leave."""

import numpy as np

from ..bursts import PAUSE_SECONDS
from ..fingerprint.readings import wrapped
from ..fingerprint.robust import deviation
from ..fingerprint.sorting import FEWEST_BURSTS
from ..fingerprint.traits import Tuning
from .kinds import Reader
from .sightings import UNLISTED, are_first

_LEAST_CLEAR = 0.25  # the share of a row's bursts that must have met no other
_LEAST_SHARE = 0.02  # of all bursts while it was heard, if its own neither repeat nor agree
_SHARP_PPM = 0.5  # Carriers that are read less well than this agree by chance.
_GARBLED_PPM = 2.0  # Wide signals come from crystals. Collisions scatter further than this.
# A transmitter has this many times the bursts of its own side signals, and this many transmissions.
_MAIN_RATIO, _FEWEST_TRANSMISSIONS = 3, 3
_SIDE_DB, _SIDE_PPM = 10.0, 20.0  # how close to it they lie


def listed(
    groups: list[np.ndarray],
    sightings: np.ndarray,
    is_settled: np.ndarray,
    reader: Reader,
    tuning: Tuning,
) -> list[np.ndarray]:
    """Each group has the places of some `sightings`. One with a settled burst is always listed."""
    groups = [g for g in groups if is_settled[g].any() or _is_sound(sightings[g], reader, tuning)]
    are_beside = _are_side_signals([sightings[group] for group in groups], tuning)
    pairs = zip(groups, are_beside, strict=True)
    return [group for group, is_beside in pairs if is_settled[group].any() or not is_beside]


def _is_sound(sightings: np.ndarray, reader: Reader, tuning: Tuning) -> bool:
    # What a collision leaves of a burst can look like another kind of signal.
    clear = sightings[~sightings["is_crowded"]]
    if clear["packets"].sum() < FEWEST_BURSTS or len(clear) < _LEAST_CLEAR * len(sightings):
        return False
    if reader.family == "wide":
        steps = wrapped(np.diff(clear["values"][:, 0]), reader.carrier_period(tuning.sample_rate))
        if deviation(steps) > tuning.hertz(_GARBLED_PPM):
            return False
    # Among thousands of bursts, a few are always misread in some like way.
    is_sharp = clear["variances"][:, 0] < tuning.hertz(_SHARP_PPM) ** 2
    in_a_track = np.bincount(np.unique(clear["track"], return_inverse=True)[1], is_sharp).max()
    in_a_transmission = np.bincount(are_first(clear).cumsum(), clear["packets"]).max()
    agreeing = max(in_a_track, in_a_transmission)
    share = len(clear) / (np.ptp(clear["serial"]) + 1)
    has_row = np.mean(sightings["number"] != UNLISTED) > 0.5
    return bool(has_row or agreeing >= FEWEST_BURSTS or share >= _LEAST_SHARE)


def _are_side_signals(groups: list[np.ndarray], tuning: Tuning) -> list[bool]:
    """A few bursts that always come with another's transmissions, on its carrier, are no row.

    They are that transmitter's trailers, its second protocol, or pieces that were misread.
    """
    carriers = np.array([np.median(group["values"][:, 0]) for group in groups])
    levels = np.array([np.median(group["power_db"]) for group in groups])
    sizes = np.array([len(group) for group in groups])

    def is_side_signal(n: int) -> bool:
        is_main = (sizes >= _MAIN_RATIO * sizes[n]) & (np.abs(levels - levels[n]) < _SIDE_DB)
        is_main &= np.abs(carriers - carriers[n]) < tuning.hertz(_SIDE_PPM)
        return any(_adjoins(groups[n], groups[main]) for main in np.flatnonzero(is_main))

    return [*map(is_side_signal, range(len(groups)))]


def _adjoins(side: np.ndarray, main: np.ndarray) -> bool:
    """Whether each of the side's transmissions is part of one of the main's."""
    if are_first(main).sum() < _FEWEST_TRANSMISSIONS:
        return False
    later = np.searchsorted(main["serial"], side["serial"])
    others = main[np.array([later - 1, later]).clip(0, len(main) - 1)]
    pauses = np.maximum(side["start"] - others["end"], others["start"] - side["end"])
    is_beside = pauses.min(axis=0) < PAUSE_SECONDS
    return bool(np.logical_or.reduceat(is_beside, np.flatnonzero(are_first(side))).all())
