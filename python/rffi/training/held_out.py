# SPDX-License-Identifier: GPL-3.0-or-later
"""A finished model's figures on bursts that it was not fitted on."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..fingerprint.rule import FingerprintRule
from ..model import Judge, Model, Verdicts
from ..model.card import Checks, HeldOut
from ..recordings.collecting import Burst
from .controls import control_accuracies
from .split import ByDevice, Split

# From a burst's windows and its device, those of a device that does not exist.
MakeStranger = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]

_VIRTUAL_STRANGERS = 200
_COLLAPSED = 0.9


def judge_bursts(
    model: Model, bursts: list[Burst], windows: list[np.ndarray] | None = None
) -> Verdicts:
    """`windows` takes the place of the bursts' own. Each is then tracked by itself."""
    records = np.concatenate([burst.record for burst in bursts])
    records["recording"] = np.arange(len(bursts))
    runs = [replace(b.run, name=str(n)) if windows else b.run for n, b in enumerate(bursts)]
    heard = Bursts.of(windows or [burst.windows for burst in bursts], records)
    return Judge(model, runs).judge(heard)


def why_collapsed(model: Model, devices: ByDevice) -> str | None:
    """For a network, which can learn to reject everything."""
    if isinstance(model.card.rule, FingerprintRule):
        return None
    statuses = (judge_bursts(model, bursts).columns["status"] for bursts in devices)
    rejected = np.mean([own.count("unknown") / len(own) for own in statuses])
    if rejected > max(_COLLAPSED, getattr(model.card.rule, "false_reject", 0)):
        return (
            f"the model collapsed: it calls {rejected:.0%} of the enrolled devices' "
            "bursts unknown; train for longer, or try another --method or, for kis, a larger "
            "mixup_beta"
        )
    return None


def check(
    model: Model, split: Split, make_stranger: MakeStranger, rng: np.random.Generator
) -> Checks:
    devices, counts, sources, strangers = split.check, {}, [], []
    for device, (name, bursts) in enumerate(zip(model.card.devices, devices, strict=True)):
        if not bursts:
            continue
        verdicts = judge_bursts(model, bursts).columns
        # Lone pulses and noise in a device's recordings are not its bursts.
        rows = [
            n for n, reason in enumerate(verdicts["reason"]) if reason not in ("short", "noise")
        ]
        if rows:
            right = (sum(verdicts[key][n] == name for n in rows) for key in ("nearest", "device"))
            counts[name] = HeldOut(len(rows), *right)
        for burst in bursts[:: len(bursts) * len(devices) // _VIRTUAL_STRANGERS + 1]:
            sources.append(burst)
            strangers.append(make_stranger(burst.windows, device, rng))
    if not sources:
        return Checks()
    virtual = judge_bursts(model, sources, strangers)
    rejected = virtual.columns["status"].count("unknown") / len(virtual)
    fingerprints = np.nan_to_num(virtual.fingerprints).round(4).tolist()
    return Checks(counts, rejected, fingerprints, control_accuracies(split))
