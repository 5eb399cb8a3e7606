# SPDX-License-Identifier: GPL-3.0-or-later
"""From recordings to a training set, and from that to a model."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from ..errors import SettingError, TrainingError
from ..framing import network_inputs
from ..model import Card, Model
from ..model.card import FORMAT_VERSION, Training
from ..model.network import Network
from ..model.rules import CalibratedRule, MahalanobisRule, Rule
from ..receiver import distinct
from ..recordings import Recording
from .evidence import Evidence
from .export import count_multiply_adds, export_graph
from .held_out import check, why_unusable
from .method import Learned
from .quantising import quantised_if_faithful
from .settings import Settings
from .spectra import is_featureless, occupied_band
from .split import ByDevice, Split, split_by_time
from .trainer import Trainer
from .training_set import TrainingSet, cut_bursts

log = logging.getLogger(__name__)

# Where a rule does not allow for noise, bursts this much weaker than the enrolled ones are judged.
_SNR_LEEWAY_DB = 10


def collect_bursts(
    recordings: Sequence[Recording], settings: Settings | None = None
) -> TrainingSet:
    """Find each device's bursts. Without a `segment`, the recordings decide the mode."""
    settings = settings or Settings()
    return cut_bursts(recordings, settings.segment, settings.window_samples, settings.max_windows)


def train(
    training_set: TrainingSet,
    settings: Settings | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
    checkpoints: str | os.PathLike | None = None,
    int8: bool = True,
) -> Model:
    """Fit, calibrate and check a model. Its card holds the held-out figures.

    `on_progress` is called with the share of the fitting that is done. With a `checkpoints`
    folder, the same call goes on where an interrupted one stopped. With `int8`, a large network is
    quantised if that leaves its held-out verdicts as they were.
    """
    settings = settings or Settings()
    settings.require_exportable()
    job = TrainingJob(training_set, settings, on_progress, checkpoints)
    model = job.model(job.learn())
    if problem := why_unusable(model, job.trainer.split.calibrate):
        raise TrainingError(problem)
    if int8:
        model = quantised_if_faithful(model, job.trainer.split)
    on_progress(1)
    if (
        not isinstance(model.card.rule, CalibratedRule)
        and settings.false_reject != Settings.false_reject
    ):
        log.warning("This method has no threshold to set, so --false-reject has no effect.")
    return model


class TrainingJob:
    """The two halves of train(), for callers that split the bursts or read the stages' times."""

    def __init__(
        self,
        training_set: TrainingSet,
        settings: Settings,
        on_progress: Callable[[float], None] = lambda share: None,
        checkpoints: str | os.PathLike | None = None,
        split: Split | None = None,
    ) -> None:
        if training_set.windowing.window_length != settings.window_samples:
            raise SettingError(
                "the windows do not suit the method; give collect_bursts its settings"
            )
        training_set.require_enough_bursts()
        _require_signals(training_set)
        self._set, self._settings = training_set, settings
        self.trainer = Trainer(
            split or split_by_time(training_set),
            settings.choice.method.stft(),
            settings.seed,
            settings.schedule,
            settings.time_budget,
            settings.bfloat16,
            settings.choice.source_digest,
            None if checkpoints is None else Path(checkpoints),
            on_progress,
        )

    def learn(self) -> Learned:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self._settings.seed)
            return self._settings.choice.method.learn(self.trainer)

    def model(self, learned: Learned) -> Model:
        found, settings, trainer = self._set, self._settings, self.trainer
        windows = np.concatenate(
            [burst.windows[:4] for own in trainer.split.fit for burst in own[:2]]
        )
        example = network_inputs(windows, trainer.stft)
        graph = export_graph(learned.network, example)
        network = Network(graph)
        network.stft = trainer.stft
        network.multiply_adds = count_multiply_adds(learned.network, example)

        rng, names = np.random.default_rng(settings.seed), list(found.devices)
        rule = learned.fit_rule(
            Evidence(network, trainer.split, names, found.sample_rate, settings.false_reject, rng)
        )
        min_samples, min_snr_db = _limits(trainer.split.fit, rule)
        card = Card(
            format_version=FORMAT_VERSION,
            devices=names,
            sample_rate=found.sample_rate,
            frequency=found.frequency,
            windowing=found.windowing,
            stft=trainer.stft,
            parameters=sum(each.numel() for each in learned.network.parameters()),
            multiply_adds=network.multiply_adds,
            min_samples=min_samples,
            min_snr_db=min_snr_db,
            rule=rule,
            training=Training(
                method=settings.choice.name,
                options=msgspec.structs.asdict(settings.choice.method),
                seed=settings.seed,
                stages=[stage.steps for stage in trainer.stages],
                runs=sorted({recording.run for recording in found.recordings}),
                recording_digests=sorted({each.digest() for each in found.recordings} - {""}),
            ),
            band=occupied_band(trainer.split.fit, found.sample_rate),
            receivers=distinct(recording.receiver for recording in found.recordings),
        )
        model = Model.assemble(graph, card)
        checks = check(model, trainer.split, learned, rng)
        return model.with_card(replace(card, training=replace(card.training, checks=checks)))


def _require_signals(training_set: TrainingSet) -> None:
    """Where no floor was seen, a silent device would be enrolled as the receiver's noise."""
    for name, device in training_set.devices.items():
        saw_floor = any(np.isfinite(burst.record["snr_db"][0]) for burst in device.bursts)
        if not saw_floor and is_featureless(device.bursts):
            raise TrainingError(
                f"what was recorded of device '{name}' cannot be told from noise; check the "
                "tuning and gain, and that it was sending"
            )


def _limits(devices: ByDevice, rule: Rule) -> tuple[int, float]:
    """The shortest and weakest burst to judge, from the device that was shortest or weakest."""
    records = [np.concatenate([burst.record for burst in bursts]) for bursts in devices]
    shortest = min(np.quantile(own["sample_count"], 0.1) for own in records)
    # Where no floor was seen, the recording counts as clean: 20 dB or better.
    noise = max(np.median(np.nan_to_num(10 ** (-own["snr_db"] / 10))) for own in records)
    if isinstance(rule, MahalanobisRule):
        weakest_db = -10 * math.log10(max(2 * noise, rule.usual_noise + rule.tolerated_noise()))
    else:
        weakest_db = -10 * math.log10(max(noise, 0.01)) - _SNR_LEEWAY_DB
    return int(shortest / 2), round(weakest_db, 1)
