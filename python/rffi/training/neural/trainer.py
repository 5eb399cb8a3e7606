# SPDX-License-Identifier: GPL-3.0-or-later
"""What a method trains with: the bursts, the budget, the processor and the checkpoints."""

import hashlib
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch

from ...framing import Stft, input_shape
from ...model.card import StageSteps
from ..job import StageLog
from ..split import Split
from .examples import Examples
from .optimise import Optimisation, Stage, State

log = logging.getLogger(__name__)


@dataclass
class Trainer:
    split: Split
    stft: Stft | None
    seed: int
    schedule: float
    time_budget: float | None
    bfloat16: bool
    source_digest: str
    checkpoints: Path | None
    on_progress: Callable[[float], None]
    stages: list[StageLog] = field(default_factory=list)
    _share_done: float = 0.0

    @property
    def device_count(self) -> int:
        return len(self.split.fit)

    @property
    def input_shape(self) -> tuple[int, int]:
        return input_shape(self.split.fit[0][0].windows.shape[1], self.stft)

    @cached_property
    def fit_examples(self) -> Examples:
        return Examples(self.split.fit, self.stft, self.seed)

    @cached_property
    def validation_examples(self) -> Examples:
        return Examples(self.split.calibrate, self.stft, self.seed)

    def run(self, stage: Stage, share: float = 1.0) -> None:
        """Train one stage, which gets this share of the time budget and of the progress bar."""
        steps = max(1, round(stage.steps * self.schedule))
        budget = share * (self.time_budget or math.inf)
        key = self._key(stage, steps, budget)
        checkpoint = self.checkpoints and self.checkpoints / f"{key}.pt"
        state = State.load(checkpoint)
        if 0 < state.progress < 1:
            log.info("Resuming %s at %.0f%%.", stage.name, 100 * state.progress)

        def advance(progress: float) -> None:
            self.on_progress(self._share_done + share * progress)

        seed = self.seed + (len(self.stages) << 64)
        stage.to("cuda" if torch.cuda.is_available() else "cpu")
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            state = Optimisation(stage, steps, budget, seed, checkpoint, advance).finish(state)
        stage.cpu()
        # Later stages start alike, whether this one was trained or read from its checkpoint.
        torch.manual_seed(self.seed)
        self._share_done += share
        taken = StageSteps(stage.name, state.step, stage.steps)
        self.stages.append(StageLog(key, taken, state.seconds, stage.steps_per_epoch))

    def _key(self, stage: Stage, steps: int, budget: float) -> str:
        facts = stage, stage.options, steps, budget, self.seed, self.stft, self.bfloat16
        digest = hashlib.sha256(repr((facts, self.source_digest)).encode() + self._data_digest)
        for weights in stage.state_dict().values():
            digest.update(weights.numpy().tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def _data_digest(self) -> bytes:
        digest = hashlib.sha256()
        for bursts in self.split.fit + self.split.calibrate:
            digest.update(b"%d bursts" % len(bursts))
            for burst in bursts:
                digest.update(burst.windows.data)
        return digest.digest()
