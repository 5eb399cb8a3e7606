# SPDX-License-Identifier: GPL-3.0-or-later
"""What a comparison is to do, and the draws of devices that follow from that."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...errors import SettingError
from ...training import Settings
from ...training.catalogue import METHODS

_MOST_DRAWS = 1000


@dataclass(frozen=True)
class Case:
    """How many devices to enrol, or which; and how many strangers, if not all the others."""

    enrolled: int | tuple[str, ...] | None = None  # None: two thirds of the devices
    strangers: int | None = None


class Draw(NamedTuple):
    case: str
    number: int
    enrolled: tuple[str, ...]
    strangers: tuple[str, ...]


@dataclass(frozen=True)
class Plan:
    """`methods` maps a row's title to what --method would take. `settings` holds for all."""

    methods: dict[str, str] = field(default_factory=lambda: {name: name for name in METHODS})
    cases: tuple[Case, ...] = (Case(),)
    draws: int = 3
    settings: Settings = field(default_factory=Settings)
    in_order: bool = False  # enrol the first devices by name, so that draws differ only in seed

    # By default the first run trains, and the others test. With `later_bursts`, or with only
    # one run, the last `test_share` of each device's training runs does.
    train_runs: tuple[str, ...] = ()
    test_runs: tuple[str, ...] = ()
    later_bursts: bool = False
    test_share: float = 0.3
    samples: int | None = None  # the most to use, of each device in each run
    # If set, this last share of the training bursts validates and calibrates.
    validation_share: float | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.draws <= _MOST_DRAWS:
            raise SettingError(f"draws is {self.draws}, but must be from 1 to {_MOST_DRAWS}")
        if self.samples is not None and self.samples < 1:
            raise SettingError(f"samples is {self.samples}, but must be at least 1")
        if self.later_bursts and self.test_runs:
            raise SettingError("give --test-run or --later-bursts, not both")
        for method in self.methods.values():
            replace(self.settings, method=method)

    def draw(self, candidates: list[str], tested: list[str]) -> list[Draw]:
        """`candidates` can be enrolled. Any of `tested` can be a stranger."""
        return [
            self._draw(case, number, candidates, tested)
            for case in self.cases
            for number in range(1, self.draws + 1)
        ]

    def _draw(self, case: Case, number: int, candidates: list[str], tested: list[str]) -> Draw:
        rng = np.random.default_rng([self.settings.seed, number])
        order = tested if self.in_order else [tested[n] for n in rng.permutation(len(tested))]
        if isinstance(case.enrolled, tuple):
            chosen, count = {*case.enrolled}, len({*case.enrolled})
            if absent := chosen.difference(candidates):
                raise SettingError(
                    f"device '{min(absent)}' lacks training or test recordings; enrol from "
                    f"{', '.join(candidates)}"
                )
        else:
            usual = max(2, min(len(candidates), 2 * len(tested) // 3))
            count = usual if case.enrolled is None else case.enrolled
            chosen = {*[name for name in order if name in candidates][:count]}
        others = [name for name in order if name not in chosen]
        strangers = len(others) if case.strangers is None else case.strangers
        if count < 2 or strangers < 0:
            raise SettingError("a draw needs 2 or more enrolled devices, and 0 or more strangers")
        if count > len(candidates) or strangers > len(others):
            raise SettingError(
                f"a draw needs {count} devices to enrol and {strangers} strangers, but of "
                f"{len(tested)} tested devices, {len(candidates)} have training recordings; "
                "`rffi inspect` shows the devices and runs"
            )
        title = ",".join(case.enrolled) if isinstance(case.enrolled, tuple) else count
        return Draw(
            f"{title}+{strangers}",
            number,
            tuple(name for name in tested if name in chosen),
            tuple(name for name in tested if name in others[:strangers]),
        )
