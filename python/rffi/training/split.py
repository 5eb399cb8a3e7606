# SPDX-License-Identifier: GPL-3.0-or-later
"""Which bursts fit the model, which set its threshold, and which only check it."""

from typing import NamedTuple

import numpy as np

from ..fingerprint.heard import transmissions_of
from ..recordings.collecting import Burst
from .training_set import TrainingSet

# A list of bursts for each device, in the order of the model's devices.
ByDevice = list[list[Burst]]

_ROLES = ("fit", "fit", "calibrate", "fit", "fit", "check", "fit", "calibrate", "fit", "fit")


class Split(NamedTuple):
    fit: ByDevice
    calibrate: ByDevice
    check: ByDevice


def split_by_time(training_set: TrainingSet) -> Split:
    """Deal out unbroken stretches of time, since neighbouring bursts are too alike.

    The held-out stretches are spread over the recordings. Taken from the end alone, they
    would hide a late change, such as a new payload, from the fit. A device with ten
    transmissions or more has each in one part alone.
    """
    split = Split([], [], [])
    for device in training_set.devices.values():
        units = transmissions_of(np.concatenate([burst.record for burst in device.bursts]))
        if units[-1] + 1 < len(_ROLES):
            units = np.arange(len(device.bursts))
        count = units[-1] + 1
        stretches = len(_ROLES) * (2 if count >= 100 else 1)
        roles = [_ROLES[n * stretches // count % len(_ROLES)] for n in units]
        for role, part in split._asdict().items():
            part.append([b for b, its in zip(device.bursts, roles, strict=True) if its == role])
    return split


def split_at_end(training_set: TrainingSet, share: float) -> Split:
    """As the papers split: one last stretch validates, and here calibrates and checks too."""
    fit, rest = [], []
    for device in training_set.devices.values():
        place = len(device.bursts) - max(1, round(len(device.bursts) * share))
        fit.append(device.bursts[:place])
        rest.append(device.bursts[place:])
    return Split(fit, rest, rest)
