# SPDX-License-Identifier: GPL-3.0-or-later
"""What the Classifier and the PDU Identifier share: the judge, and all that outlives a model."""

import logging
import os
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from ..bursts import Bursts
from ..model import Judge, Model, Verdicts
from ..model.coverage import what_is_missed
from ..narrowing import narrowed
from ..receiver import Receiver, Run
from .model_swap import ModelSwap
from .stranger_files import StrangerFiles

log = logging.getLogger(__name__)

# These reasons point at the set-up, not at one burst, so each is explained once.
_ADVICE = {
    "gaps": "The windows skip samples, but the default method reads whole bursts, so no device "
    "is named. Set the Burst Windower's hop to its window length.",
    "damaged": "Some samples are NaN or infinite, and their bursts are not judged. "
    "Check the source, and the format of any raw file.",
    "rate": "The samples come at {rx_rate:.12g} S/s, but the model is for "
    "{card.reading_rate:.12g} S/s, so no device is named. After a resampler, block the stale "
    "rx_rate tag with a Tag Gate.",
    "frequency": "The receiver is tuned to {rx_freq:.12g} Hz, but the model's signals lie from "
    "{card.band_edges[0]:+.0f} to {card.band_edges[1]:+.0f} Hz of {card.frequency:.12g} Hz, so no "
    "device is named. After a frequency shift, block the stale rx_freq tag with a Tag Gate.",
    "receiver": "The samples are from another receiver than the model's {card.receivers[0]}. Its "
    "oscillator moves every carrier offset. The default method names devices once it has heard "
    "enough of them to find that move, and the other methods name none. If the two receivers "
    "share a clock, use --any-receiver.",
}
_MOST_TUNINGS = 16


class Judging:
    def __init__(
        self,
        model: Model,
        receivers: Sequence[Receiver | None] = (),
        save_strangers: str | os.PathLike | None = None,
        runs: Sequence[str] = (),
    ) -> None:
        heard_in = [Run.of(run or "", each) for run, each in zip_longest(runs, receivers)]
        self.judge, self.swap = Judge(model, heard_in), ModelSwap(model)
        self.judged = 0
        own = next(iter(model.card.receivers or receivers), None)
        self._files = StrangerFiles(save_strangers, model, own) if save_strangers else None
        self._advice_left = dict(_ADVICE)
        self._checked: set[tuple[str, float | None, float | None]] = set()

    def verdicts_on(self, bursts: Bursts) -> Verdicts:
        self.change_model()
        bursts = narrowed(bursts, self.judge.model.card.windowing.finder_rate)
        verdicts = self.judge.judge(bursts)
        if self._files:
            self._files.take(bursts, verdicts)
        self.judged += len(verdicts)
        reasons = verdicts.columns["reason"]
        for reason in self._advice_left.keys() & reasons:
            self.advise(reason, verdicts.rows()[reasons.index(reason)])
        for tuning in {*zip(verdicts.columns["rx_freq"], verdicts.columns["rx_rate"], strict=True)}:
            self.check_coverage(*tuning)
        return verdicts

    def tick(self) -> None:
        """Do what must not wait for the next burst."""
        self.change_model()
        if self._files:
            self._files.write_if_due()

    def change_model(self) -> None:
        """To the one that is ready, if any is."""
        if self.swap.ready:
            self.judge.change_model(new := self.swap.ready.pop())
            log.info("Now judging with %s (model %s).", new.name, new.id)

    def advise(self, reason: str | None, facts: dict[str, Any]) -> None:
        if reason in self._advice_left:
            log.warning(self._advice_left.pop(reason).format(card=self.judge.model.card, **facts))

    def check_coverage(self, frequency: float | None, sample_rate: float | None) -> None:
        """Say once for each tuning what it leaves out, but not for every step of a scan."""
        tuning = self.judge.model.id, frequency, sample_rate
        if sample_rate and tuning not in self._checked and len(self._checked) < _MOST_TUNINGS:
            self._checked.add(tuning)
            if missed := what_is_missed(self.judge.model.card, frequency, sample_rate):
                log.warning("%s", missed)

    def close(self) -> None:
        if self._files:
            self._files.close()
