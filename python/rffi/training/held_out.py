# SPDX-License-Identifier: GPL-3.0-or-later
"""A finished model's figures on bursts that it was not fitted on."""

import numpy as np

from ..model import Judge, Model, Verdicts
from ..model.card import Checks, HeldOut
from .controls import control_accuracies
from .method import Learned
from .split import ByDevice, Split
from .training_set import Burst

_VIRTUAL_STRANGERS = 200
_COLLAPSED = 0.9


def judge_bursts(
    model: Model, bursts: list[Burst], windows: list[np.ndarray] | None = None
) -> Verdicts:
    """`windows` takes the place of the bursts' own."""
    windows = windows or [burst.windows for burst in bursts]
    lengths = [len(own) for own in windows]
    records = np.repeat(np.concatenate([burst.record for burst in bursts]), lengths)
    records["windows_left"] = np.concatenate([np.arange(length)[::-1] for length in lengths])
    return Judge(model).feed(np.concatenate(windows), records)


def why_unusable(model: Model, devices: ByDevice) -> str | None:
    rejected = []
    for name, bursts in zip(model.card.devices, devices, strict=True):
        verdicts = judge_bursts(model, bursts).columns
        rejected.append(verdicts["status"].count("unknown") / len(bursts))
        if verdicts["reason"].count("noise") > len(bursts) / 2:
            return (
                f"the model takes most bursts of device '{name}' for noise; record it with "
                "more signal"
            )
    if np.mean(rejected) > max(_COLLAPSED, getattr(model.card.rule, "false_reject", 0)):
        return (
            f"the model collapsed: it calls {np.mean(rejected):.0%} of the enrolled devices' "
            "bursts unknown; train for longer, or try another --method or, for kis, a larger "
            "mixup_beta"
        )
    return None


def check(model: Model, split: Split, learned: Learned, rng: np.random.Generator) -> Checks:
    devices, counts, sources, strangers = split.check, {}, [], []
    for device, (name, bursts) in enumerate(zip(model.card.devices, devices, strict=True)):
        verdicts = judge_bursts(model, bursts).columns
        right = verdicts["nearest"].count(name), verdicts["device"].count(name)
        counts[name] = HeldOut(len(bursts), *right)
        for burst in bursts[:: len(bursts) * len(devices) // _VIRTUAL_STRANGERS + 1]:
            sources.append(burst)
            strangers.append(learned.make_stranger(burst.windows, device, rng))
    virtual = judge_bursts(model, sources, strangers)
    rejected = virtual.columns["status"].count("unknown") / len(virtual)
    fingerprints = np.nan_to_num(virtual.fingerprints).round(4).tolist()
    return Checks(counts, rejected, fingerprints, control_accuracies(split))
