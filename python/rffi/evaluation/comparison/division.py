# SPDX-License-Identifier: GPL-3.0-or-later
"""Which samples train and which test: by run, or by time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...errors import RecordingError, SettingError
from ...recordings import Recording, common_tuning, labelled
from ...recordings.names import in_order
from .plan import Plan


class Division(NamedTuple):
    train: list[Recording]
    test: list[Recording]
    description: str


def divide(recordings: Sequence[Recording], plan: Plan) -> Division:
    recordings = labelled(recordings)
    train_runs, test_runs = _choose_runs({each.run for each in recordings}, plan)
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.device, recording.run].append(recording)

    train, test = [], []
    for (_, run), group in groups.items():
        if plan.samples:
            group = _cut(group, plan.samples)[0]
        if run in test_runs:
            test += group
        elif run in train_runs and test_runs:
            train += group
        elif run in train_runs:
            total = sum(each.sample_count for each in group)
            early, late = _cut(group, round(total * (1 - plan.test_share)))
            train += early
            test += late
    if not (train and test):
        raise RecordingError("there are too few samples to train on and test on")
    # The finder takes any tuning. What other methods cannot take is refused before they train.
    if not all(replace(plan.settings, method=m).may_use_finder for m in plan.methods.values()):
        common_tuning(train + test)
    _require_distinct(train, test)
    tested = (
        ", ".join(test_runs) or f"the last {plan.test_share:.0%} of each device's samples there"
    )
    return Division(train, test, f"Training on {', '.join(train_runs)}; testing on {tested}.")


def _choose_runs(found: set[str], plan: Plan) -> tuple[list[str], list[str]]:
    """No test runs stands for later bursts."""
    runs = sorted(found, key=in_order)
    if absent := {*plan.train_runs, *plan.test_runs} - found:
        raise SettingError(f"there is no run '{min(absent)}'; the runs are {', '.join(runs)}")
    train = [*plan.train_runs] or [run for run in runs if run not in plan.test_runs][:1]
    if not train or {*train} & {*plan.test_runs}:
        raise SettingError("a run cannot both train and test; to split one, use --later-bursts")
    if plan.later_bursts:
        return train, []
    return train, [*plan.test_runs] or [run for run in runs if run not in train]


def _cut(group: list[Recording], place: int) -> tuple[list[Recording], list[Recording]]:
    """Before and after this many samples. A small file may be one burst, and stays whole."""
    early, late = [], []
    small = sum(each.sample_count for each in group) / 10
    for recording in group:
        count = recording.sample_count
        if 0 < place < count and count > small:
            before, after = recording.split(place)
            early.append(before)
            late.append(after)
        else:
            (early if place > 0 else late).append(recording)
        place -= count
    return early, late


def _require_distinct(train: list[Recording], test: list[Recording]) -> None:
    def identity(each: Recording) -> str:
        # The devices of a marked file share its samples, but not its bursts.
        return each.digest() + (each.device if each.marks else "")

    trained_on = {identity(each): each for each in train}
    for recording in test:
        if (digest := identity(recording)) and digest in trained_on:
            raise RecordingError(
                f"{recording.path}: it would test on the samples that {trained_on[digest].path} "
                "trains on; remove the copy"
            )
