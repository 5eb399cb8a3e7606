# SPDX-License-Identifier: GPL-3.0-or-later
"""The default decision rule: a burst's kind, its traits, and the device that they fit."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..decision import AdjustableRule, Decision
from . import unsorted
from .findings import Findings
from .kind import LEAD, Kind, threshold_for
from .readings import NO_KIND, Family, Readings, wrapped
from .scatter import assumed_drift, assumed_wander
from .template.reader import TemplateReader
from .traits import TRAITS, Tuning

if TYPE_CHECKING:
    from ..model.network import Network

# Limits of acceptance: how much further off a device is that does not send the burst's kind.
_OTHER_KIND = 10.0


class FingerprintRule(AdjustableRule, frozen=True, tag="fingerprint"):
    sample_rate: float
    frequency: float | None
    devices: list[str]  # in the order of the scores
    kinds: list[Kind]  # with the profiles of revoked devices too

    @cached_property
    def threshold(self) -> float:
        return threshold_for(self.false_reject)

    @property
    def tuning(self) -> Tuning:
        return Tuning.of(self.sample_rate, self.frequency)

    @cached_property
    def _limits(self) -> list[np.ndarray]:
        return [kind.limits(self.false_reject) for kind in self.kinds]

    @cached_property
    def _places(self) -> list[np.ndarray]:
        """For each kind's profiles, their devices' places. Revoked ones share one past the end."""
        places = {name: place for place, name in enumerate(self.devices)}
        return [
            np.array([places.get(p.device, len(places)) for p in kind.profiles])
            for kind in self.kinds
        ]

    @cached_property
    def _carriers(self) -> np.ndarray:
        carriers = np.zeros(len(self.devices) + 1)
        for kind, places in zip(self.kinds, self._places, strict=True):
            carriers[places] = kind.means[:, 0]
        return carriers[:-1]

    @cached_property
    def _in_order_of_cost(self) -> list[int]:
        return sorted(
            range(len(self.kinds)), key=lambda n: isinstance(self.kinds[n].reader, TemplateReader)
        )

    def with_kinds(self, kinds: list[Kind], names: list[str]) -> "FingerprintRule":
        """Its devices are those of `names` that these kinds have."""
        enrolments = [each for kind in kinds for each in kind.enrolments]
        enrolled, count = (
            {each.device for each in enrolments},
            sum(each.count for each in enrolments),
        )
        devices = [name for name in names if name in enrolled]
        return replace(self, kinds=kinds, devices=devices, calibration_bursts=count)

    def outranks(self, score: float, other: float) -> bool:
        return other**2 - score**2 > LEAD

    def try_out(self, bursts: Bursts) -> None:
        """Runs every kind's reader, which these bursts need not be candidates for."""
        readings = Readings.of(bursts, self.sample_rate)
        for number, (kind, limits) in enumerate(zip(self.kinds, self._limits, strict=True)):
            with np.errstate(all="ignore"):
                read = kind.reader.read(bursts, readings, self.sample_rate)
                kind.fingerprints(read.values, number)
                kind.match(read, limits, self.threshold, self.sample_rate)
            if not (np.all(limits > 0) and np.isfinite(kind.means[:, 0]).all()):
                raise ValueError(f"the kind {kind.name} has no limits or no carriers")

    def decide_on(self, bursts: Bursts, network: "Network") -> Decision:
        bursts = bursts.end_to_end()
        blind = Readings.of(bursts, self.sample_rate)
        found = Findings(blind, len(self.devices))
        for number in self._in_order_of_cost:
            self._try_kind(number, bursts, blind, found)

        found.unfit["gaps"] = bursts.has_gaps
        if len(rows := np.flatnonzero(found.readings.kinds == NO_KIND)):
            doubts = unsorted.doubts(bursts[rows], blind[rows], self.kinds, self.sample_rate)
            for reason, holds in doubts.items():
                found.unfit[reason][rows] = holds
        scores = found.scores[:, :-1]
        if len(rows := np.flatnonzero(np.isinf(scores).any(axis=1))):
            # Among devices of other kinds, the nearest is that with the nearest carrier.
            gaps = np.nan_to_num(found.readings.values[rows, :1]) - self._carriers
            beyond = _OTHER_KIND + np.nan_to_num(found.best[rows, None], posinf=0)
            others = beyond + np.abs(wrapped(gaps / self.sample_rate, 1))
            scores[rows] = np.where(np.isinf(scores[rows]), others, scores[rows])
        return Decision(
            scores * self.threshold,
            scores.argmin(axis=1),
            found.fingerprints,
            found.is_close,
            found.unfit,
            found.spoilt,
            found.readings,
        )

    def _try_kind(self, number: int, bursts: Bursts, blind: Readings, found: Findings) -> None:
        kind = self.kinds[number]
        is_candidate = kind.reader.candidates(blind)
        if isinstance(kind.reader, TemplateReader):
            # This reader costs more, and a keyed burst that has a device needs no other.
            is_candidate &= (found.best > 1) | (blind.families == Family.WIDE)
        if len(rows := np.flatnonzero(is_candidate)):
            read = kind.reader.read(bursts[rows], blind[rows], self.sample_rate)
            match = kind.match(read, self._limits[number], self.threshold, self.sample_rate)
            found.offer(rows, number, kind, self._places[number], read, match)

    def precisions(self, readings: Readings) -> np.ndarray:
        """Each trait's weight over its variance among one transmitter's bursts."""
        precisions = np.zeros_like(readings.values)
        for number in np.unique(readings.kinds).tolist():
            rows = np.flatnonzero(readings.kinds == number)
            if number != NO_KIND:
                kind = self.kinds[number]
                cells = rows[:, None], kind.columns
                precisions[cells] = kind.weights / (
                    kind.typical_variances + readings.variances[cells]
                )
                continue
            values, variances = readings.values[rows], readings.variances[rows]
            steady = np.zeros(len(rows))
            drift = assumed_drift(
                TRAITS, values, np.sqrt(variances), steady, steady > 0, self.tuning
            )
            wander = assumed_wander(TRAITS, values, self.tuning) / 2
            weights = [trait.least_weight for trait in TRAITS]
            precisions[rows] = weights / (drift**2 + wander**2 + variances)
        return np.where(np.isnan(readings.values), 0, precisions)
