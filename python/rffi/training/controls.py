# SPDX-License-Identifier: GPL-3.0-or-later
"""How well the devices can be named from cues that belong to the set-up, not to them."""

from collections.abc import Callable

import numpy as np

from ..recordings.collecting import Burst
from .split import ByDevice, Split

_BURSTS_OF_A_DEVICE = 200


def _clipped_share(burst: Burst) -> float:
    parts = np.abs(burst.windows[:64].view(np.float32))
    return float(np.mean(parts > 0.98 * parts.max()))


_CUES: dict[str, Callable[[Burst], float]] = {
    "power": lambda burst: burst.record["power_db"][0],
    "clipping": _clipped_share,
    "quiet between bursts": lambda burst: (burst.record["power_db"] - burst.record["snr_db"])[0],
}


def control_accuracies(split: Split) -> dict[str, tuple[float, float]]:
    """For each cue: the mean over devices of the held-out accuracy, and that of chance."""
    accuracies: dict[str, tuple[float, float]] = {}
    pairs = [pair for pair in zip(split.fit, split.check, strict=True) if all(pair)]
    if len(pairs) < 2:
        return accuracies
    for name, cue in _CUES.items():
        (values, devices), (tests, truth) = (
            _cues(cue, list(part)) for part in zip(*pairs, strict=True)
        )
        if np.isfinite(values).all() and np.isfinite(tests).all():
            order = np.argsort(values, kind="stable")
            # Each test gets the device of the nearest value.
            borders = (values[order][1:] + values[order][:-1]) / 2
            right = devices[order][np.searchsorted(borders, tests)] == truth
            accuracy = np.mean(np.bincount(truth, right) / np.bincount(truth))
            accuracies[name] = float(accuracy), 1 / len(pairs)
    return accuracies


def _cues(cue: Callable[[Burst], float], by_device: ByDevice) -> tuple[np.ndarray, np.ndarray]:
    some = [own[:: len(own) // _BURSTS_OF_A_DEVICE + 1] for own in by_device]
    devices = np.repeat(np.arange(len(some)), [len(own) for own in some])
    return np.array([cue(burst) for own in some for burst in own]), devices
