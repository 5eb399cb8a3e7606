# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tracker is told of a model's devices, and of the strangers that it may hear."""

import numpy as np

from ..rffi_python import DeviceModel, Fleet, KindModel, TraitModel
from .kind import Kind
from .readings import Family, wrapped
from .robust import lower_median, median
from .rule import FingerprintRule
from .scatter import shrunk
from .traits import CARRIER, NO_PERIOD, TRAITS, Tuning

# Until a kind's devices show otherwise, its carriers are spread over this many ppm, and over this
# many times a device's own deviation.
_SPREAD_PPM, _SPREAD_RATIO = 10.0, 10.0
# A signal of no enrolled kind may come from a resonator. This is its wander, in ppm.
_UNSORTED_WANDER = 2.0
_UNSORTED_CONTRAST = 10.0


def fleet_of(rule: FingerprintRule) -> Fleet:
    """Its kinds are one for each Family, for bursts of no enrolled kind, and then the rule's."""
    enrolled = (
        _enrolled(kind, limits, rule.tuning)
        for kind, limits in zip(rule.kinds, rule.limits, strict=True)
    )
    return Fleet([*[_unsorted(rule.tuning)] * len(Family), *enrolled])


def _enrolled(kind: Kind, limits: np.ndarray, tuning: Tuning) -> KindModel:
    """The arrays are (devices, traits), with the carrier in ppm."""
    units = np.array([tuning.hertz(1)] + [1] * (len(kind.traits) - 1))
    period = kind.reader.carrier_period(tuning.sample_rate) / units[0]
    means, variances = kind.means / units, kind.variances / units**2
    wander = np.array([each.wander or each.deviation for each in kind.profiles]) / units
    errors = np.array([each.error for each in kind.profiles]) / units
    scatter = wander**2 + errors**2
    variances += errors**2 * [trait.lasting_error for trait in kind.traits]

    centre, deviation = median(means), np.sqrt(lower_median(variances))
    gaps = np.ma.masked_invalid(means - centre)
    gaps[:, 0] = wrapped(gaps[:, 0], period)
    spread = np.sqrt(np.square(gaps).sum(axis=0).filled(0) / np.maximum(gaps.count(axis=0) - 1, 1))
    assumed = max(_SPREAD_PPM, _SPREAD_RATIO * deviation[0])
    spread = np.hypot(spread, deviation)
    spread[0] = min(shrunk(spread[0], np.array(assumed), len(means) - 1, 1).item(), period / 2.5)

    usual_wander = lower_median(wander)
    drift = np.sqrt(np.maximum(deviation**2 - usual_wander**2, 0) / 2)
    contrast = spread / np.sqrt(lower_median(scatter) + 1e-30)
    columns = kind.columns, kind.weights, usual_wander, 0 * drift, drift, centre, spread, contrast
    devices = zip(kind.profiles, limits, means, variances, scatter, strict=True)
    return KindModel(
        [TraitModel(*trait) for trait in zip(*columns, strict=True)],
        [DeviceModel(profile.frame, *rest) for profile, *rest in devices],
        period,
    )


def _unsorted(tuning: Tuning) -> KindModel:
    traits = []
    for column, trait in enumerate(TRAITS):
        if trait.measured_as:
            fixed = np.hypot(
                trait.drift.at(np.zeros(1), tuning), trait.wander.at(np.zeros(1), tuning) / 2
            )[0]
            wander = _UNSORTED_WANDER if trait is CARRIER else fixed
            relative = np.hypot(trait.drift.relative, trait.wander.relative / 2)
            traits.append(
                TraitModel(
                    column, trait.least_weight, wander, relative, 0, 0, 1, _UNSORTED_CONTRAST
                )
            )
    return KindModel(traits, [], NO_PERIOD / tuning.hertz(1))
