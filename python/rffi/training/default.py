# SPDX-License-Identifier: GPL-3.0-or-later
"""Training by the default method."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from ..fingerprint.heard import Heard
from ..fingerprint.rule import FingerprintRule
from ..fingerprint.sorting import Sorter
from ..model import Model
from ..model.card import Checks
from ..recordings.collecting import Burst
from ..simulation import impairments
from .held_out import check
from .job import Job, Progress, silent_devices
from .method import DefaultMethod
from .settings import Settings
from .split import Split, split_by_time
from .training_set import TrainingSet, report

_STRANGER_REACH = 0.005  # cycles per sample


class DefaultJob(Job):
    """Readers are fitted without the bursts that check them. Then every burst enrols."""

    def __init__(
        self, found: TrainingSet, settings: Settings, on_progress: Progress, split: Split | None
    ) -> None:
        self.found, self.settings = found.without(silent_devices(found.devices, 1)), settings
        self.split = (
            split
            if split and len(split.fit) == len(self.found.devices)
            else split_by_time(self.found)
        )
        self.stages, self._on_progress = [], on_progress

    def learn(self) -> None:
        """It takes seconds, so `model` does it all."""

    def model(self, learned: None) -> Model:
        method, found = self.settings.choice.method, self.found
        assert isinstance(method, DefaultMethod)
        sorter = Sorter(
            found.tuning,
            ignore_offset=method.ignore_offset,
            drift_hz=method.drift_hz or None,
            seed=self.settings.seed,
            on_progress=self._on_progress,
        )
        checking = {id(burst) for own in self.split.check for burst in own}
        everything = {name: own.bursts for name, own in found.devices.items()}
        fitting = {
            name: [b for b in own if id(b) not in checking] for name, own in everything.items()
        }
        first = self._enrolled(sorter, fitting)
        sorter.kinds = [replace(kind, name="", enrolments=[]) for kind in sorter.kinds]
        sorter.troubles.clear()
        rule = self._enrolled(sorter, everything)

        # A device may lose one run, or one kind, and keep another.
        report({name: why for name, why in sorter.troubles.items() if name in rule.devices}, False)
        found = found.without(
            {name: why for name, why in sorter.troubles.items() if name not in rule.devices}
        )
        card = self.card(rule, found)
        first, checks = first.with_kinds(first.kinds, rule.devices), Checks()
        if first.devices:
            checks = self._checks(
                Model.assemble(None, replace(card, rule=first, devices=first.devices))
            )
        return Model.assemble(None, replace(card, training=replace(card.training, checks=checks)))

    def _enrolled(self, sorter: Sorter, bursts: Mapping[str, Sequence[Burst]]) -> FingerprintRule:
        found = self.found
        sorter.enrol(Heard.of(bursts, found.tuning))
        rule = FingerprintRule(
            found.tuning.sample_rate,
            found.frequency,
            [],
            [],
            found.channels,
            false_reject=self.settings.false_reject,
        )
        return rule.with_kinds(sorter.kinds, list(found.devices))

    def _checks(self, model: Model) -> Checks:
        places = [list(self.found.devices).index(name) for name in model.card.devices]
        split = Split(*([part[place] for place in places] for part in self.split))
        return check(model, split, _virtual_stranger, np.random.default_rng(self.settings.seed))


def _virtual_stranger(windows: np.ndarray, device: int, rng: np.random.Generator) -> np.ndarray:
    shift = rng.uniform(-_STRANGER_REACH, _STRANGER_REACH)
    samples = impairments.compress(impairments.unit_power(windows.ravel()), rng.uniform(4, 12))
    return impairments.shift_frequency(samples, shift).reshape(windows.shape)
