# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a plan's trials, and keeps each result so that an interruption loses none."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import msgspec

from ...files import atomically
from ...recordings import Recording
from ...recordings.names import in_order
from .division import divide
from .plan import Draw, Plan
from .trial import Result, Trial

_PROBE_SECONDS = 2.0
_SECONDS_BESIDE_FITTING = 3.0


class Comparison:
    """Results are kept in `cache`, which workers on other machines must share."""

    def __init__(
        self, recordings: Sequence[Recording], plan: Plan, cache: str | os.PathLike | None = None
    ) -> None:
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gr-rffi")
        self.plan, self.cache = plan, Path(cache or usual).absolute()
        self.division = train, test, _ = divide(recordings, plan)
        tested = sorted({each.device for each in test}, key=in_order)
        trained = {each.device for each in train}
        self.draws = plan.draw([name for name in tested if name in trained], tested)

    def seconds_left(self) -> float:
        """An estimate for one draw at a time, from a moment's training of each method."""
        unfinished = [draw for draw in self.draws if not self._is_finished(draw)]
        if not unfinished:
            return 0.0
        settings, first = self.plan.settings, unfinished[0]
        counted: set[str] = set()
        seconds = 0.0
        with tempfile.TemporaryDirectory() as scratch:
            for trial in self._trials(first):
                brief = replace(trial.settings, time_budget=_PROBE_SECONDS)
                job = replace(trial, settings=brief).job(Path(scratch))
                job.learn()
                # Methods that begin alike share those stages.
                stages = [stage for stage in job.stages if stage.key not in counted]
                counted.update(stage.key for stage in stages)
                whole = sum(s.seconds / s.steps.taken * s.steps.planned for s in stages)
                fitting = min(whole * settings.schedule, settings.time_budget or float("inf"))
                seconds += fitting + _SECONDS_BESIDE_FITTING
        if settings.time_budget:
            return seconds * len(unfinished)
        return seconds * sum(len(draw.enrolled) for draw in unfinished) / len(first.enrolled)

    def run(self, jobs: int | None = None) -> Iterator[tuple[Draw, dict[str, Result]]]:
        """Yield each draw with its result for each method. joblib's backend spreads the draws."""
        backend, _ = joblib.parallel.get_active_backend()
        as_they_come = backend.supports_return_generator
        parallel = joblib.Parallel(jobs, return_as="generator" if as_they_come else "list")
        done = parallel(joblib.delayed(_run_draw)(self._trials(d), self.cache) for d in self.draws)
        for draw, results in zip(self.draws, done, strict=True):
            yield draw, dict(zip(self.plan.methods, results, strict=True))

    def _trials(self, draw: Draw) -> list[Trial]:
        plan, tested = self.plan, draw.enrolled + draw.strangers
        train = [each for each in self.division.train if each.device in draw.enrolled]
        test = [each for each in self.division.test if each.device in tested]
        seed = plan.settings.seed + draw.number - 1
        settings = [replace(plan.settings, method=m, seed=seed) for m in plan.methods.values()]
        return [Trial(train, test, each, plan.validation_share) for each in settings]

    def _is_finished(self, draw: Draw) -> bool:
        return all(_result_path(trial, self.cache).exists() for trial in self._trials(draw))


def _result_path(trial: Trial, cache: Path) -> Path:
    return cache / f"{trial.key()}.json"


def _run_draw(trials: list[Trial], cache: Path) -> list[Result]:
    paths = [_result_path(trial, cache) for trial in trials]
    checkpoints = paths[0].with_suffix(".checkpoints")
    for trial, path in zip(trials, paths, strict=True):
        if not path.exists():
            # Entered first, so that a cache that cannot be written stops the work early.
            with atomically(path) as scratch:
                scratch.write_bytes(msgspec.json.encode(trial.run(checkpoints)))
    shutil.rmtree(checkpoints, ignore_errors=True)
    return [msgspec.json.decode(path.read_bytes(), type=Result) for path in paths]
