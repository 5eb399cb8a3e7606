# SPDX-License-Identifier: GPL-3.0-or-later
"""What every method's training has in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..fingerprint.sorting import FEWEST_BURSTS, too_few_bursts
from ..model import Card, Model
from ..model.card import FORMAT_VERSION, StageSteps, Training
from ..model.rules import Rule
from ..receiver import distinct
from ..recordings.collecting import DeviceBursts
from .settings import Settings
from .spectra import is_featureless, occupied_band
from .split import Split
from .training_set import TrainingSet

Progress = Callable[[float], None]

# Fewer bursts that look like noise cannot show that they are more than that.
_FEWEST_FEATURELESS = 80


class StageLog(NamedTuple):
    key: str
    steps: StageSteps
    seconds: float
    steps_per_epoch: int | None


class Job:
    """A training run in two halves, for callers that read the stages' times between them."""

    found: TrainingSet
    settings: Settings
    split: Split
    stages: list[StageLog]

    def learn(self) -> Any:
        """The long part, whose result `model` takes."""
        raise NotImplementedError

    def model(self, learned: Any) -> Model:
        raise NotImplementedError

    def card(self, rule: Rule, found: TrainingSet, **of_network: Any) -> Card:
        choice = self.settings.choice
        return Card(
            format_version=FORMAT_VERSION,
            devices=list(found.devices),
            sample_rate=found.sample_rate,
            frequency=found.frequency,
            windowing=found.windowing,
            rule=rule,
            training=Training(
                method=choice.name,
                options=msgspec.structs.asdict(choice.method),
                seed=self.settings.seed,
                stages=[stage.steps for stage in self.stages],
                runs=sorted({recording.run for recording in found.recordings}),
                recording_digests=sorted({each.digest() for each in found.recordings} - {""}),
            ),
            band=occupied_band((own.bursts for own in found.devices.values()), found.tuning),
            receivers=distinct(recording.receiver for recording in found.recordings),
            **of_network,
        )


def silent_devices(devices: dict[str, DeviceBursts], fewest_bursts: int) -> dict[str, str]:
    """Those with too few bursts, or only noise, each with its trouble."""
    troubles = {}
    for name, device in devices.items():
        # Where no floor was seen, a silent device would be enrolled as the receiver's noise.
        saw_floor = any(np.isfinite(burst.record["snr_db"][0]) for burst in device.bursts)
        is_in_doubt = not saw_floor or device.found < _FEWEST_FEATURELESS
        if device.bursts and is_in_doubt and is_featureless(device.bursts):
            troubles[name] = (
                f"what was recorded of device '{name}' cannot be told from noise; check the "
                "tuning and gain, and that it was sending"
            )
        elif device.found < fewest_bursts:
            troubles[name] = too_few_bursts(name, device.found, max(fewest_bursts, FEWEST_BURSTS))
    return troubles
