# SPDX-License-Identifier: GPL-3.0-or-later
"""The training loop."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

from .virtual_devices import VirtualDevices

_LEARNING_RATE = 0.01
_WARM_UP = 0.1


def optimise(
    method: VirtualDevices, steps: int, time_budget: float, on_progress: Callable[[float], None]
) -> int:
    """Train until the steps or the seconds run out, and return the steps taken.

    The learning rate follows whichever runs out faster, so a short budget still ends on a
    settled network.
    """
    optimiser = torch.optim.Adam(method.parameters(), fused=True)
    started, step = time.monotonic(), 0
    # The matrices are too small to share out, so the second core draws the next batch.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(1) as drawer:
            upcoming = drawer.submit(method.draw_batch)
            progress = 0.0
            while progress < 1:
                batch, upcoming = upcoming.result(), drawer.submit(method.draw_batch)
                optimiser.param_groups[0]["lr"] = _LEARNING_RATE * _schedule(progress)
                optimiser.zero_grad()
                method(*batch).backward()
                torch.nn.utils.clip_grad_norm_(method.parameters(), 10)
                optimiser.step()
                step += 1
                progress = max(step / steps, (time.monotonic() - started) / time_budget)
                on_progress(min(progress, 1))
    finally:
        torch.set_num_threads(threads)
    method.eval()
    return step


def _schedule(progress: float) -> float:
    return min(0.04 + progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
