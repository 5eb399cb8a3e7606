# SPDX-License-Identifier: GPL-3.0-or-later
"""From a training set to a model."""

import logging
import math
from collections.abc import Callable

import numpy as np
import torch
from msgspec.structs import replace

from ..errors import TrainingError
from ..model import Card, Model
from ..model.card import FORMAT_VERSION, Training
from ..model.network import Network
from .augmentation import SNR_RANGE_DB, Augmenter
from .calibration import fit_rule
from .export import export_graph
from .held_out import count_held_out, share_of_virtual_strangers_rejected
from .optimise import optimise
from .settings import Settings
from .spectra import is_featureless
from .split import ByDevice, split_by_time
from .training_set import TrainingSet
from .virtual_devices import VirtualDevices

log = logging.getLogger(__name__)


def train(
    training_set: TrainingSet,
    settings: Settings | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Model:
    """Fit, calibrate and check a model. Its card holds the held-out figures.

    `on_progress` is called with the share of the fitting that is done.
    """
    settings = settings or Settings()
    training_set.require_enough_bursts()
    _require_signals(training_set)
    split = split_by_time(training_set)
    _note_unsupported_rate(split.calibrate, settings.false_reject)

    rng = np.random.default_rng(settings.seed)
    augmenter = Augmenter(split.fit, rng)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        learner = VirtualDevices(split.fit, augmenter, rng)
    steps_taken = optimise(learner, settings.steps, settings.time_budget or math.inf, on_progress)

    graph = export_graph(learner.network, np.concatenate([own[0].windows for own in split.fit]))
    rule = fit_rule(
        Network(graph), learner.head.for_card(), split, augmenter, settings.false_reject
    )
    min_samples, min_snr_db = _limits(split.fit)
    card = Card(
        format_version=FORMAT_VERSION,
        devices=list(training_set.devices),
        sample_rate=training_set.sample_rate,
        frequency=training_set.frequency,
        windowing=training_set.windowing,
        min_samples=min_samples,
        min_snr_db=min_snr_db,
        rule=rule,
        training=Training(
            settings.method, settings.seed, steps_taken, learner.step * training_set.sample_rate
        ),
    )
    model = Model.assemble(graph, card)
    _note_look_alikes(card)
    checked = replace(
        card.training,
        held_out=count_held_out(model, split.check),
        virtual_strangers_rejected=share_of_virtual_strangers_rejected(
            model, split.check, augmenter, learner.draw_stranger_shift
        ),
    )
    return Model.assemble(graph, replace(card, training=checked))


def _require_signals(training_set: TrainingSet) -> None:
    """Where no floor was seen, a silent device would be enrolled as the receiver's noise."""
    for name, device in training_set.devices.items():
        saw_floor = any(np.isfinite(burst.record["snr_db"][0]) for burst in device.bursts)
        if not saw_floor and is_featureless(device.bursts):
            raise TrainingError(
                f"what was recorded of device '{name}' cannot be told from noise; check the "
                "tuning and gain, and that it was sending"
            )


def _note_unsupported_rate(calibrate: ByDevice, false_reject: float) -> None:
    count = sum(map(len, calibrate))
    if (count + 1) * false_reject < 1:
        log.warning(
            "%d held-out bursts support a false-reject rate of %.3g, not %g: record more.",
            count,
            1 / (count + 1),
            false_reject,
        )


def _note_look_alikes(card: Card) -> None:
    for first, second in card.rule.look_alikes():
        log.warning(
            "'%s' and '%s' are too alike to tell apart reliably: expect `unsure` for both.",
            card.devices[first],
            card.devices[second],
        )


def _limits(devices: ByDevice) -> tuple[int, float]:
    """The shortest and weakest burst to judge, from the device that was shortest or weakest."""
    records = [np.concatenate([burst.record for burst in bursts]) for bursts in devices]
    shortest = min(np.quantile(own["sample_count"], 0.1) for own in records)
    # Where no floor was seen, the recording counts as clean.
    noise = max(np.median(np.nan_to_num(10 ** (-own["snr_db"] / 10))) for own in records)
    weakest_db = -10 * math.log10(noise + 10 ** (-SNR_RANGE_DB[0] / 10))
    return int(shortest / 2), round(weakest_db - 1, 1)
