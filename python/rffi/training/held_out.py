# SPDX-License-Identifier: GPL-3.0-or-later
"""A finished model's figures on bursts that it was neither fitted nor calibrated on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import TrainingError
from ..model import Judge, Model
from ..model.card import HeldOut
from .augmentation import Augmenter
from .split import ByDevice
from .training_set import Burst


def count_held_out(model: Model, devices: ByDevice) -> dict[str, HeldOut]:
    counts = {}
    for name, bursts in zip(model.card.devices, devices, strict=True):
        verdicts = _judge(model, bursts, [burst.windows for burst in bursts])
        if verdicts["reason"].count("noise") > len(bursts) / 2:
            raise TrainingError(
                f"the model takes most bursts of device '{name}' for noise; allow a longer "
                "--time-budget, or record it with more signal"
            )
        counts[name] = HeldOut(
            len(bursts), verdicts["nearest"].count(name), verdicts["device"].count(name)
        )
    return counts


def share_of_virtual_strangers_rejected(
    model: Model, devices: ByDevice, augmenter: Augmenter, draw_shift: Callable[[int], float]
) -> float:
    statuses = []
    for device, bursts in enumerate(devices):
        moved = [augmenter.burst(burst.windows, device, draw_shift(device)) for burst in bursts]
        statuses += _judge(model, bursts, moved)["status"]
    return statuses.count("unknown") / len(statuses)


def _judge(model: Model, bursts: list[Burst], windows: list[np.ndarray]) -> dict[str, list[Any]]:
    lengths = [len(burst.windows) for burst in bursts]
    records = np.repeat(np.concatenate([burst.record for burst in bursts]), lengths)
    records["windows_left"] = np.concatenate([np.arange(length)[::-1] for length in lengths])
    return Judge(model).feed(np.concatenate(windows), records).columns
