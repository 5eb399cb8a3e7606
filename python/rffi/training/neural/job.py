# SPDX-License-Identifier: GPL-3.0-or-later
"""Training a network, and making a model of it."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace

from ...errors import TrainingError
from ...framing import network_inputs
from ...model import Model
from ...model.network import Network
from ...model.rules import Rule
from ..held_out import MakeStranger, check
from ..job import Job, Progress, silent_devices
from ..settings import Settings
from ..split import ByDevice, Split, split_by_time
from ..training_set import TrainingSet
from .evidence import Evidence
from .export import count_multiply_adds, export_graph
from .trainer import Trainer

_FEWEST_BURSTS = 10  # of a device, so that each part of the split has one
# Bursts this much weaker than the enrolled ones are judged.
_SNR_LEEWAY_DB = 10


class Learned(NamedTuple):
    # Maps float32 (n, *input_shape) to (n, features), each row on its own and at any gain.
    network: torch.nn.Module
    fit_rule: Callable[[Evidence], Rule]
    make_stranger: MakeStranger


class NetworkJob(Job):
    def __init__(
        self,
        found: TrainingSet,
        settings: Settings,
        on_progress: Progress,
        split: Split | None,
        checkpoints: Path | None,
    ) -> None:
        if len(found.devices) < 2:
            raise TrainingError(
                f"{found.recordings[0].path}: {settings.choice.name} needs two devices or more, "
                f"but found only {', '.join(found.devices)}; put each device's recordings in a "
                "folder of its own, give --labels, or use the default method"
            )
        # A given split is of all the devices, so none can be left out of it.
        fewest = len(found.devices) if split else 2
        self.found = found.without(silent_devices(found.devices, _FEWEST_BURSTS), fewest)
        self.settings, self.split = settings, split or split_by_time(self.found)
        self.trainer = Trainer(
            self.split,
            settings.choice.method.stft(),
            settings.seed,
            settings.schedule,
            settings.time_budget,
            settings.bfloat16,
            settings.choice.source_digest,
            checkpoints,
            on_progress,
        )
        self.stages = self.trainer.stages

    def learn(self) -> Learned:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.settings.seed)
            return self.settings.choice.method.learn(self.trainer)

    def model(self, learned: Learned) -> Model:
        found, split, stft = self.found, self.split, self.trainer.stft
        windows = np.concatenate([burst.windows[:4] for own in split.fit for burst in own[:2]])
        example = network_inputs(windows, stft)
        graph = export_graph(learned.network, example)
        network = Network(graph)
        network.stft = stft
        network.multiply_adds = count_multiply_adds(learned.network, example)

        rng, rate = np.random.default_rng(self.settings.seed), self.settings.false_reject
        rule = learned.fit_rule(
            Evidence(network, split, list(found.devices), found.sample_rate, rate, rng)
        )
        card = self.card(
            rule,
            found,
            stft=stft,
            parameters=sum(each.numel() for each in learned.network.parameters()),
            multiply_adds=network.multiply_adds,
            **_limits(split.fit),
        )
        model = Model.assemble(graph, card)
        checks = check(model, split, learned.make_stranger, rng)
        return model.with_card(replace(card, training=replace(card.training, checks=checks)))


def _limits(devices: ByDevice) -> dict[str, float]:
    """The shortest and weakest burst to judge, from the device that was shortest or weakest."""
    records = [np.concatenate([burst.record for burst in bursts]) for bursts in devices]
    shortest = min(np.quantile(own["sample_count"], 0.1) for own in records)
    # Where no floor was seen, the recording counts as clean: 20 dB or better.
    noise = max(np.median(np.nan_to_num(10 ** (-own["snr_db"] / 10))) for own in records)
    weakest_db = -10 * math.log10(max(noise, 0.01)) - _SNR_LEEWAY_DB
    return {"min_samples": int(shortest / 2), "min_snr_db": round(weakest_db, 1)}
