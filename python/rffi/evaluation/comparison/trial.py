# SPDX-License-Identifier: GPL-3.0-or-later
"""One method, trained and tested on one draw."""

import hashlib
import time
import timeit
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from msgspec import Struct

from ... import errors
from ...bursts import Bursts
from ...errors import TrainingError
from ...model import Model
from ...recordings import Recording, at_model_rate
from ...training import Settings, TrainingSet, collect_bursts
from ...training.held_out import why_collapsed
from ...training.job import Job
from ...training.split import split_at_end
from ...training.train import training_job
from ..metrics import measure
from ..outcomes import judge_recordings
from .clusters import judge_by_clusters

_TIMED_SAMPLES = 1 << 17


class Result(Struct, frozen=True):
    """`figures` is empty if training failed. A model that `train` would refuse is measured."""

    figures: dict[str, float]
    problem: str | None


@dataclass(frozen=True)
class Trial:
    train: list[Recording]
    test: list[Recording]
    settings: Settings
    validation_share: float | None

    def key(self) -> str:
        """Changes with anything that could change the result."""
        recordings = self.train + self.test
        files = (each.data_path.stat() for each in recordings)
        facts = (
            self,
            [(each.device, each.run) for each in recordings],
            [(file.st_size, file.st_mtime_ns) for file in files],
            self.settings.choice.source_digest,
            _code_digest(),
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def job(self, checkpoints: Path) -> Job:
        found, share = collect_bursts(self.train, self.settings), self.validation_share
        split = split_at_end(found, share) if share else None
        return training_job(found, self.settings, checkpoints=checkpoints, split=split)

    def run(self, checkpoints: Path) -> Result:
        job = self.job(checkpoints)
        learned, stages = job.learn(), job.stages
        started = time.monotonic()
        try:
            model = job.model(learned)
        except TrainingError as error:
            return Result({}, str(error))
        seconds = time.monotonic() - started + sum(stage.seconds for stage in stages)

        rows = judge_recordings(model, at_model_rate(self.test, model.card, model.name)).rows
        if self.settings.choice.method.comparisons_only:
            judge_by_clusters(rows, len({each.device for each in self.test}))
        card, own = model.card, model.card.training.checks.devices.values()
        figures = {name: figure.value for name, figure in measure(rows).items() if figure} | {
            "share_of_schedule": card.training.share_of_schedule,
            "training_seconds": seconds,
            "megasamples_per_second": _speed(model, job.found) / 1e6,
            "parameters": card.parameters,
            "multiply_adds": card.multiply_adds,
        }
        if held_out := sum(each.bursts for each in own):
            figures["own_run"] = sum(each.nearest_right for each in own) / held_out
        if stages and (last := stages[-1]).steps_per_epoch:
            figures["epoch_seconds"] = last.seconds / last.steps.taken * last.steps_per_epoch
        return Result(figures, why_collapsed(model, job.split.calibrate))


def _speed(model: Model, found: TrainingSet) -> float:
    """Samples a second through all that follows the front end."""
    each = [burst.windows for own in found.devices.values() for burst in own.bursts]
    count = max(_TIMED_SAMPLES * len(each) // sum(windows.size for windows in each), 1)
    bursts = Bursts.of(each[:: len(each) // count + 1])
    return bursts.rows.size / min(timeit.repeat(lambda: model.decide(bursts), number=1, repeat=3))


@cache
def _code_digest() -> str:
    package = Path(errors.__file__).parent
    files = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".so"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
