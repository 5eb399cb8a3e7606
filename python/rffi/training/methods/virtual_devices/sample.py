# SPDX-License-Identifier: GPL-3.0-or-later
"""As many of the bursts as the fitting needs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....model.membership import FEWEST_BURSTS
from ....simulation.impairments import Samples, unit_power
from ...split import Split
from ...training_set import Burst

_BURSTS_OF_A_DEVICE = 1000
_COPY_SAMPLES = 8192

# From a burst's samples at unit power, and its place in the sample, other samples.
Change = Callable[[Samples, int], Samples]


@dataclass(frozen=True)
class Sample:
    bursts: list[Burst]
    devices: np.ndarray
    runs: np.ndarray
    is_held_out: np.ndarray

    @classmethod
    def of(cls, split: Split) -> "Sample":
        rows = []
        for device, parts in enumerate(zip(split.fit, split.calibrate, strict=True)):
            own = [
                (burst, is_held_out)
                for part, is_held_out in zip(parts, (False, True), strict=True)
                for burst in part[:: len(part) // _BURSTS_OF_A_DEVICE + 1]
            ]
            # A few bursts could all be a neighbour's, so they are no run of their own.
            sizes = Counter(burst.run for burst, _ in own)
            [(largest, _)] = sizes.most_common(1)
            runs = {run: run if size >= FEWEST_BURSTS else largest for run, size in sizes.items()}
            rows += [(burst, device, runs[burst.run], is_held_out) for burst, is_held_out in own]
        bursts, *columns = zip(*rows, strict=True)
        return cls(list(bursts), *map(np.array, columns))

    def fitted(self) -> "Sample":
        kept = np.flatnonzero(~self.is_held_out)
        columns = self.devices, self.runs, self.is_held_out
        return Sample([self.bursts[n] for n in kept], *(column[kept] for column in columns))

    @property
    def windows(self) -> list[Samples]:
        return [burst.windows for burst in self.bursts]

    @property
    def noise(self) -> np.ndarray:
        """Each burst's over its signal's power, or 0 where no floor was seen."""
        return np.nan_to_num([10 ** (-burst.record["snr_db"][0] / 10) for burst in self.bursts])

    def by_device(self) -> list[np.ndarray]:
        return [self.devices == device for device in np.unique(self.devices)]

    def groups(self) -> dict[tuple[int, str], np.ndarray]:
        """A mask for each device and run."""
        keys = dict.fromkeys(zip(self.devices.tolist(), self.runs.tolist(), strict=True))
        return {key: (self.devices == key[0]) & (self.runs == key[1]) for key in keys}

    def spread_over_devices(self, count: int, usable: np.ndarray) -> np.ndarray:
        """The places of about `count` usable bursts, as many of each device, repeated if few."""
        owns = [
            np.flatnonzero(usable & (self.devices == n)) for n in np.unique(self.devices[usable])
        ]
        each = -(-count // len(owns))
        return np.concatenate([own[np.arange(each) * len(own) // each] for own in owns])

    def copies(self, places: np.ndarray, change: Change = lambda x, _: x) -> list[Samples]:
        """The windows of these bursts' starts, changed."""
        length = self.bursts[0].windows.shape[1]
        starts = (self.bursts[n].windows[: _COPY_SAMPLES // length].ravel() for n in places)
        changed = (change(unit_power(x), n) for x, n in zip(starts, places, strict=True))
        return [samples.astype(np.complex64).reshape(-1, length) for samples in changed]
