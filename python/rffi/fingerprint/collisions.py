# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether a burst that fits nobody is two, of which one is an enrolled device's."""

import numpy as np

from ..bursts import Bursts
from ..decision import Decision
from .findings import Findings
from .readings import UNTRACKED
from .rule import FingerprintRule
from .template.reader import TemplateReader

# Between the halves: the least step in level, as a power ratio, and in offset.
_LEVEL_STEP, _OFFSET_STEP_PPM, _OFFSET_STEP_ERRORS = 2.0, 1.0, 6
_SHORTEST_HALF = 256  # samples


def suspects(
    rule: FingerprintRule, bursts: Bursts, found: Findings, decision: Decision
) -> np.ndarray:
    """The places of the rejected and garbled bursts that are worth reading again in halves."""
    is_rejected = decision.device_scores.min(axis=1) > rule.threshold
    is_unfit = np.any([mask for why, mask in found.unfit.items() if why != "unfamiliar"], axis=0)
    # Cyclic prefixes have shown a collision already, at no cost.
    with_prefixes = [
        number
        for number, kind in enumerate(rule.kinds)
        if isinstance(kind.reader, TemplateReader) and kind.reader.template.prefix
    ]
    return np.flatnonzero(
        (is_rejected | found.spoilt["unfamiliar"])
        & ~(is_unfit | np.isin(found.readings.kinds, with_prefixes))
        & (bursts.ends - bursts.starts > 1)
        & (bursts.lengths >= 2 * _SHORTEST_HALF)
    )


def are_collisions(rule: FingerprintRule, bursts: Bursts, receiver_ppm: np.ndarray) -> np.ndarray:
    """Its halves disagree, and one of them alone would be named.

    A step by itself shows too little, since some transmitters sag or sweep in every burst.
    """
    halves = bursts.end_to_end().halves()
    tracked = np.full(len(halves), UNTRACKED)
    tracked["receiver"] = np.tile(receiver_ppm, 2)
    found = rule.sort(halves)
    scores = rule.decide_with(found, tracked).device_scores.min(axis=1)
    is_doubted = np.any([*found.unfit.values(), *found.spoilt.values()], axis=0)
    fits = ((scores <= rule.threshold) & ~is_doubted).reshape(2, -1).any(axis=0)

    offsets = found.readings.values[:, 0].reshape(2, -1)
    errors = np.sqrt(found.readings.variances[:, 0].reshape(2, -1).sum(axis=0))
    least = np.maximum(_OFFSET_STEP_ERRORS * errors, rule.tuning.hertz(_OFFSET_STEP_PPM))
    disagree = abs(offsets[1] - offsets[0]) > least
    for n in np.flatnonzero(fits & ~disagree):
        low, high = sorted(map(_level, halves[n :: len(bursts)]))
        disagree[n] = high > _LEVEL_STEP * low
    return fits & disagree


def _level(windows: np.ndarray) -> float:
    """The power while the transmitter is on, whatever share of the time that is."""
    power = np.square(np.abs(windows))
    return float(np.square(power).sum() / power.sum())
