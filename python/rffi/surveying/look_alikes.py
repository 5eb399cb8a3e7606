# SPDX-License-Identifier: GPL-3.0-or-later
"""Which other transmitter each one could most easily be taken for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..fingerprint.traits import TRAITS, Tuning
from .transmitters import Transmitter


class LookAlike(NamedTuple):
    number: int
    deviations: float  # between the two, weighted as in a model that knows only them
    trait: str  # that differs most
    gap: float  # in that trait's unit


def nearest_look_alikes(rows: Sequence[Transmitter], tuning: Tuning) -> list[LookAlike | None]:
    """None for a transmitter that is alone in its family."""
    unread = np.nan, np.nan
    traits = np.array([[row.traits.get(trait.name, unread) for trait in TRAITS] for row in rows])
    means, scatter = traits.reshape(len(rows), len(TRAITS), 2).transpose(2, 0, 1)
    drift = np.column_stack([trait.drift.at(means[:, n], tuning) for n, trait in enumerate(TRAITS)])
    variances, weights = scatter**2 + drift**2, [trait.least_weight for trait in TRAITS]
    families, found = np.array([row.family for row in rows]), list[LookAlike | None]()
    for own in range(len(rows)):
        others = np.flatnonzero((families == families[own]) & (np.arange(len(rows)) != own))
        gaps = means[others] - means[own]
        squares = np.nan_to_num(weights * gaps**2 / (variances[others] + variances[own]))
        if not len(others):
            found.append(None)
            continue
        best = squares.sum(axis=1).argmin()
        trait, distance = squares[best].argmax(), float(np.sqrt(squares[best].sum()))
        number = rows[others[best]].number
        found.append(LookAlike(number, distance, TRAITS[trait].name, float(gaps[best, trait])))
    return found
