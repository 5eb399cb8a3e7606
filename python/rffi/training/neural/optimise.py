# SPDX-License-Identifier: GPL-3.0-or-later
"""The training loop, which can be stopped and taken up again."""

import copy
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import TrainingError
from ...files import atomically

_SNAPSHOT_SECONDS, _SAVE_SECONDS = 1, 60


class Stage(nn.Module):
    """One run of Adam over the parameters that need gradients. `forward` gives a batch's loss.

    `options` must hold all that shapes the result beside the data, the seed and the first
    weights. Stages that agree in all of these share a checkpoint.
    """

    steps_per_epoch: int | None = None  # if set, `merit` picks the best epoch's weights

    def __init__(self, name: str, steps: int, options: object) -> None:
        super().__init__()
        self.name, self.steps, self.options = name, steps, options

    def learning_rate(self, progress: float) -> float:
        raise NotImplementedError

    def draw_batch(self, step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        """Called on another thread, and must draw from `rng` alone."""
        raise NotImplementedError

    def merit(self) -> float:
        raise NotImplementedError


@dataclass
class State:
    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    best_merit: float = -float("inf")
    best: dict[str, Tensor] = field(default_factory=dict)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimiser: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path | None) -> "State":
        if path is None or not path.exists():
            return cls()
        try:
            return cls(**torch.load(path, map_location="cpu", weights_only=True))
        except Exception as error:  # PyTorch's errors have no narrower common base.
            raise TrainingError(f"{path}: this checkpoint is damaged; delete it") from error

    def save(self, path: Path | None) -> None:
        if path is not None and self.step:
            with atomically(path) as scratch:
                torch.save(vars(self), scratch)


@dataclass
class Optimisation:
    """Runs until the steps or the seconds run out. Progress follows whichever goes faster."""

    stage: Stage
    steps: int
    time_budget: float
    seed: int
    checkpoint: Path | None
    on_progress: Callable[[float], None]

    def finish(self, state: State) -> State:
        """Go on from `state`, and leave the stage with its best weights."""
        if state.step:
            self.stage.load_state_dict(state.weights)
        if state.progress < 1:
            self._snapshot = state
            try:
                state = self._take_steps(copy.copy(state))
                self.stage.load_state_dict(state.best or state.weights)
                state.weights, state.best, state.optimiser = self.stage.state_dict(), {}, {}
                self._snapshot = state
            finally:
                self._snapshot.save(self.checkpoint)
        self.stage.eval()
        return state

    def _take_steps(self, state: State) -> State:
        stage = self.stage.train()
        parameters = [each for each in stage.parameters() if each.requires_grad]
        optimiser = torch.optim.Adam(parameters, fused=True)
        if state.step:
            optimiser.load_state_dict(state.optimiser)
        started, snapped, saved = time.monotonic() - state.seconds, state.seconds, state.seconds

        with ThreadPoolExecutor(1) as drawer:
            upcoming = drawer.submit(self._draw, state.step)
            while state.progress < 1:
                (seed, batch), upcoming = (
                    upcoming.result(),
                    drawer.submit(self._draw, state.step + 1),
                )
                torch.default_generator.manual_seed(seed)
                if parameters[0].is_cuda:
                    torch.cuda.manual_seed(seed)
                optimiser.param_groups[0]["lr"] = stage.learning_rate(state.progress)
                optimiser.zero_grad()
                stage(*(part.to(parameters[0].device) for part in batch)).backward()
                optimiser.step()

                state.step += 1
                state.seconds = time.monotonic() - started
                state.progress = max(state.step / self.steps, state.seconds / self.time_budget)
                self._keep_if_best(state)
                # An interruption can fall in the middle of a step, so it saves the last snapshot.
                if state.progress >= 1 or state.seconds > snapped + _SNAPSHOT_SECONDS:
                    state.weights, state.optimiser = stage.state_dict(), optimiser.state_dict()
                    if state.progress < 1:
                        self._snapshot, snapped = copy.deepcopy(state), state.seconds
                if state.seconds > saved + _SAVE_SECONDS:
                    self._snapshot.save(self.checkpoint)
                    saved = state.seconds
                self.on_progress(min(state.progress, 1))
        return state

    def _draw(self, step: int) -> tuple[int, tuple[Tensor, ...]]:
        """Each step has its own randomness, so a resumed run equals an unbroken one."""
        rng = np.random.default_rng([self.seed, step])
        return int(rng.integers(2**63)), self.stage.draw_batch(step, rng)

    def _keep_if_best(self, state: State) -> None:
        epoch = self.stage.steps_per_epoch
        if epoch and (state.step % epoch == 0 or state.progress >= 1):
            with torch.no_grad():
                merit = self.stage.eval().merit()
            self.stage.train()
            if merit >= state.best_merit:
                state.best_merit, state.best = merit, copy.deepcopy(self.stage.state_dict())
