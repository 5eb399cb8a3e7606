# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of the bursts in one run of a device are the device's own, and what those show."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .heard import Heard
from .kind import Enrolment, Kind
from .readings import KindReadings, wrapped
from .robust import deviation, largest_group, median, pairs, quantile
from .scatter import assumed_drift, assumed_wander, listed, shrunk
from .traits import LEAKAGE_I, LEAKAGE_Q, Tuning

_REACH = 5.0  # deviations
LEAST_SHARE = 0.6  # of the bursts, which must agree
_FEWEST_TO_DISAGREE = 10  # among fewer bursts, the largest group is taken at its word
_FARTHEST_MOVE_PPM = 10.0
_LEAST_READ = 0.8  # the share of a device's bursts that must show a trait
_MANY_BURSTS = 40
_NEARBY = 4  # bursts on each side
_LEAST_JUMP = 1.0  # deviations between runs


def enrolment_of(kind: Kind, heard: Heard, read: KindReadings, tuning: Tuning) -> Enrolment | None:
    """None if the bursts seem to come from several transmitters. All of them must be sound."""
    values = read.values.copy()
    period = kind.reader.carrier_period(tuning.sample_rate)
    centre = np.angle(np.exp(2j * np.pi * values[:, 0] / period).sum()) * period / (2 * np.pi)
    values[:, 0] = centre + wrapped(values[:, 0] - centre, period)
    values[:, np.isnan(values).mean(axis=0) > 1 - _LEAST_READ] = np.nan

    points = values / _core_deviations(kind, values, read.variances, heard.transmissions, tuning)
    # The kind's weights are not yet known. Leakage's phase is the one weak trait to trust.
    weights = np.array([1 if t in (LEAKAGE_I, LEAKAGE_Q) else t.least_weight for t in kind.traits])
    points *= np.sqrt(np.fmin(weights, np.array(kind.set_weights, float)))
    is_own = largest_group(points, _REACH)
    if is_own.mean() <= LEAST_SHARE and len(heard) >= _FEWEST_TO_DISAGREE:
        is_own = _with_its_other_places(
            points, is_own, np.abs(values[:, 0] - median(values[is_own, 0])), tuning
        )
        if is_own.mean() <= LEAST_SHARE:
            return None

    count, mean = int(is_own.sum()), median(values[is_own])
    gaps = values[is_own] - mean
    if count >= _MANY_BURSTS:
        gaps = gaps[~_jumps(points[is_own])]
        # An oscillator that warms up is seldom at the start of its range, but has been there.
        gaps = np.ma.masked_invalid(gaps.clip(quantile(gaps, 0.02), quantile(gaps, 0.98)))
        mean, scatter = mean + gaps.mean(axis=0).filled(0), gaps.std(axis=0).filled(0)
    else:
        # One stray among few must not set it. Of a normal distribution, 3 in 4 lie within 1.15.
        scatter = quantile(np.abs(gaps), 0.75) / 1.15 * np.sqrt(count / max(count - 1, 1))
    error = np.sqrt(median(read.variances[is_own]))
    # Bursts cannot truly agree better than they are measured.
    scatter = np.maximum(scatter, np.minimum(error, error * 3 / np.sqrt(count)))
    means, scatters, errors = (
        listed(np.where(np.isnan(mean), np.nan, each)) for each in (mean, scatter, error)
    )
    return Enrolment(
        heard.devices[0],
        heard.runs[0].name,
        count,
        len(np.unique(heard.transmissions[is_own])),
        len(np.unique(heard.occasions[is_own])),
        len(heard) - count,
        means,
        scatters,
        errors,
        heard.runs[0].receiver,
    )


def _jumps(points: np.ndarray) -> np.ndarray:
    """A mask of bursts far from those just before and after, as a near neighbour's are."""
    padded = np.pad(np.nan_to_num(points), [(_NEARBY, _NEARBY), (0, 0)], "reflect")
    steps = points - np.median(sliding_window_view(padded, 2 * _NEARBY + 1, axis=0), axis=2)
    is_far = np.abs(steps) > np.maximum(_REACH * deviation(steps), _LEAST_JUMP)
    return is_far.any(axis=1)


def _core_deviations(
    kind: Kind, values: np.ndarray, variances: np.ndarray, transmissions: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """Each trait's in the largest group, even if that is only half of the bursts.

    As in Rousseeuw and Croux's Qn, a quarter of the pairs lie within 0.45 deviations.
    """
    first, second = pairs(len(values))
    apart = transmissions[first] != transmissions[second]
    errors, mean = np.sqrt(median(variances)), median(values)[None]
    seen = np.fmax(quantile(np.abs(values[first] - values[second])[apart], 0.25) / 0.45, errors)
    assumed = assumed_wander(kind.traits, mean, tuning)[0]
    wander = np.fmax(seen, shrunk(seen, assumed, len(np.unique(transmissions)) - 1))
    of_mean = errors[None] / np.sqrt(len(values))
    drift = assumed_drift(kind.traits, mean, of_mean, seen[:1], np.array([False]), tuning)[0]
    return np.hypot(wander, np.fmax(drift, np.array(kind.set_drift, float)))


def _with_its_other_places(
    points: np.ndarray, is_own: np.ndarray, carrier_gaps: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """A device that moved keeps its other traits, and is not heard in two places by turns."""
    gaps = points[:, 1:] - median(points[is_own, 1:])
    is_alike = np.nansum(gaps**2, axis=1) <= _REACH**2
    is_alike &= carrier_gaps < tuning.hertz(_FARTHEST_MOVE_PPM)
    turns = np.count_nonzero(np.diff(is_own[is_alike | is_own]))
    return is_own | is_alike if turns <= max(2, len(points) // 10) else is_own
