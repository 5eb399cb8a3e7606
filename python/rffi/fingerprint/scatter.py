# SPDX-License-Identifier: GPL-3.0-or-later
"""From a kind's enrolments to each device's profile, and each trait's weight.

A later burst's trait differs from its device's enrolled mean by three independent parts:

    variance = drift^2 (1 + 1 / runs) + wander^2 (1 + H / (transmissions + 4)) + error^2.

*Drift* is from run to run. It is assumed, until several runs show it. *Wander* is from one
transmission to the next, and is each device's own. It has heavy tails, since an oscillator that
is warming goes on the same way, and H allows for those. *Error* is the burst's measuring error.
"""

import numpy as np
from msgspec.structs import replace

from . import oscillators, traits
from .heard import places_by
from .kind import Enrolment, Kind, Profile
from .readings import wrapped
from .robust import lower_median, pairs
from .runs import Places
from .traits import Trait, Tuning

_HEAVY_TAILS = 12  # H
# What the assumptions count for, in transmissions and in runs.
_ASSUMED_TRANSMISSIONS, _ASSUMED_RUNS = 3, 2
_FEWEST_TO_VOTE = 4  # transmissions, of a device whose scatter says what its kind's is
# A trait has half its weight where the devices lie this many deviations apart.
_HALF_WEIGHT = 1.3
_PLAINLY_APART = 25  # as a squared ratio, beyond which no one device counts for more
# A crystal's drift has heavy tails. Allowing for them costs little where it has no like unit.
_LONE_DRIFT_PPM = 0.3


def with_profiles(kind: Kind, places: Places, tuning: Tuning) -> Kind:
    """All arrays here are (devices, traits)."""
    by_device = places_by(each.device for each in kind.enrolments)
    period = kind.reader.carrier_period(tuning.sample_rate)
    placed = [in_its_frame(each, places, tuning) for each in kind.enrolments]
    pooled = [_pooled([placed[n] for n in own], period) for own in by_device.values()]
    means, between_runs, scatter, errors, runs, bursts, transmissions, occasions = map(
        np.array, zip(*pooled, strict=True)
    )
    runs, bursts, transmissions = runs[:, None], bursts[:, None], transmissions[:, None]

    assumed = assumed_wander(kind.traits, means, tuning)
    votes = np.where(transmissions >= _FEWEST_TO_VOTE, scatter, np.nan)
    of_kind = shrunk(lower_median(votes), assumed, np.sum(~np.isnan(votes), axis=0), 1)
    # Shrinking never tightens: a little scatter may be luck, and much is proof.
    expected = np.fmax(scatter, shrunk(scatter, np.minimum(of_kind, assumed), transmissions - 1))
    wander = np.sqrt(np.maximum(expected**2 - errors**2, 0))

    own_wander = np.sqrt(np.maximum(scatter[:, 0] ** 2 - errors[:, 0] ** 2, 0))
    compensated = oscillators.is_compensated(means[:, 0], occasions, tuning)
    drift = assumed_drift(
        kind.traits, means, errors / np.sqrt(bursts), own_wander, compensated, tuning
    )
    if len(means) == 1:
        drift[0, 0] = max(drift[0, 0], tuning.hertz(_LONE_DRIFT_PPM))
    set_drift = np.array(kind.set_drift, float)
    drift = np.where(np.isnan(set_drift), drift, set_drift)
    drift = np.sqrt((_ASSUMED_RUNS * drift**2 + between_runs) / (_ASSUMED_RUNS + runs - 1))

    variances = drift**2 * (1 + 1 / runs) + wander**2 * (1 + _HEAVY_TAILS / (transmissions + 4))
    variances += errors**2 / bursts + 1e-30
    set_weights = np.array(kind.set_weights, float)
    weights = _weights(kind.traits, means, variances + errors**2)
    frames = [places[placed[own[0]].heard_in].frame for own in by_device.values()]
    widths = np.sqrt(variances).tolist(), errors.tolist(), np.nan_to_num(wander).tolist()
    rows = zip(by_device, map(listed, means), *widths, frames, strict=True)
    return replace(
        kind,
        profiles=[Profile(*row) for row in rows],
        weights=np.where(np.isnan(set_weights), weights, set_weights).tolist(),
    )


def in_its_frame(enrolment: Enrolment, places: Places, tuning: Tuning) -> Enrolment:
    """With its carrier as the frame's first run would have heard it."""
    carrier, *others = enrolment.mean
    term = tuning.hertz(places[enrolment.heard_in].ppm)
    return replace(enrolment, mean=[None if carrier is None else carrier - term, *others])


def listed(values: np.ndarray) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]


def shrunk(
    seen: np.ndarray,
    assumed: np.ndarray,
    count: np.ndarray | int,
    worth: int = _ASSUMED_TRANSMISSIONS,
) -> np.ndarray:
    """The weighted geometric mean, since the scatter of like units differs by factors."""
    share = np.where(np.isnan(seen), 0, count / (count + worth))
    return np.nan_to_num(seen) ** share * assumed ** (1 - share)


def assumed_wander(own: list[Trait], means: np.ndarray, tuning: Tuning) -> np.ndarray:
    return np.column_stack([trait.wander.at(means[:, n], tuning) for n, trait in enumerate(own)])


def assumed_drift(
    own: list[Trait],
    means: np.ndarray,
    errors: np.ndarray,
    carrier_wander: np.ndarray,
    compensated: np.ndarray,
    tuning: Tuning,
) -> np.ndarray:
    """Of devices with these `means`, which have these standard `errors`."""
    drift = np.column_stack([trait.drift.at(means[:, n], tuning) for n, trait in enumerate(own)])
    pull = np.full(len(means), np.nan)
    if traits.PULSE_CHIRP in own:
        place = own.index(traits.PULSE_CHIRP)
        pull = np.maximum(np.abs(means[:, place]) - 3 * errors[:, place], 0)
    resonator = oscillators.is_resonator(pull, carrier_wander, tuning)
    drift[:, 0] = oscillators.carrier_drift(resonator, compensated, carrier_wander, tuning)
    return drift


def _pooled(runs: list[Enrolment], period: float) -> tuple:
    """One device's mean, its runs' sum of squares about that, its scatter, error and counts."""
    means, scatter, errors = (
        np.ma.masked_invalid(np.array([getattr(run, field) for run in runs], float))
        for field in ("mean", "scatter", "error")
    )
    means[:, 0] = means[0, 0] + wrapped(means[:, 0] - means[0, 0], period)
    counts = [run.count for run in runs]

    def root_mean_square(values: np.ndarray) -> np.ma.MaskedArray:
        return np.ma.sqrt(np.ma.average(values**2, axis=0, weights=counts))

    # Runs count alike, since they differ by more than the error of any one's mean.
    return (
        means.mean(axis=0).filled(np.nan),
        np.square(means - means.mean(axis=0)).sum(axis=0).filled(0),
        root_mean_square(scatter).filled(np.nan),
        root_mean_square(errors).filled(0),
        len(runs),
        sum(counts),
        sum(run.transmissions for run in runs),
        sum(run.occasions for run in runs),
    )


def _weights(own: list[Trait], means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """A trait on which the devices agree would only widen the limit for the others."""
    first, second = pairs(len(means))
    # The median of a squared standard normal is 0.455.
    squares = np.square(means[first] - means[second]) / (variances[first] + variances[second])
    ratios = np.nan_to_num(lower_median(squares)) / 0.455 if len(squares) else np.zeros(len(own))
    if traits.LEAKAGE_I in own:
        # Any unit's leakage has a phase of its own, so its size says how far units lie apart.
        parts = [own.index(traits.LEAKAGE_I), own.index(traits.LEAKAGE_Q)]
        sizes = np.mean(np.square(means[:, parts]) / variances[:, parts], axis=1)
        ratios[parts] = np.ma.masked_invalid(np.minimum(sizes, _PLAINLY_APART)).mean() or 0
    weights = ratios**2 / (ratios**2 + _HALF_WEIGHT**4)
    return np.maximum(weights, [trait.least_weight for trait in own])
