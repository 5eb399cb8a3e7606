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
from .readings import NO_KIND, UNTRACKED, Attribution, Family, KindReadings, Readings
from .runs import Places, places_of
from .template.reader import TemplateReader
from .traits import TRAITS, Tuning

if TYPE_CHECKING:
    from ..model.network import Network

# Limits of acceptance: how much further off a device is that does not send the burst's kind.
_OTHER_KIND = 10.0
_REVOKED = 2.0  # and what is added to every score of a revoked device's burst


class FingerprintRule(AdjustableRule, frozen=True, tag="fingerprint"):
    sample_rate: float
    frequency: float | None
    devices: list[str]  # in the order of the scores
    kinds: list[Kind]  # with the profiles of revoked devices too
    channels: tuple[float, ...] = ()  # as in Tuning

    @cached_property
    def threshold(self) -> float:
        return threshold_for(self.false_reject)

    @property
    def tuning(self) -> Tuning:
        return Tuning.of(self.sample_rate, self.frequency, self.channels)

    @cached_property
    def limits(self) -> list[np.ndarray]:
        return [kind.limits(self.false_reject) for kind in self.kinds]

    @cached_property
    def places(self) -> Places:
        return places_of(self.kinds, self.tuning)

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        """For each kind's profiles, their devices' places. Revoked ones share one past the end."""
        places = {name: place for place, name in enumerate(self.devices)}
        return [
            np.array([places.get(p.device, len(places)) for p in kind.profiles])
            for kind in self.kinds
        ]

    @cached_property
    def _carriers(self) -> np.ndarray:
        carriers = np.zeros(len(self.devices) + 1)
        for kind, places in zip(self.kinds, self._columns, strict=True):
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
        readings = Readings.of(bursts, self.tuning)
        for number, (kind, limits) in enumerate(zip(self.kinds, self.limits, strict=True)):
            with np.errstate(all="ignore"):
                read = kind.reader.read(bursts, readings, self.sample_rate)
                kind.fingerprints(read.values, number)
                unnamed = np.full(len(bursts), -1)
                kind.match(*read[:2], unnamed, limits, self.threshold, self.sample_rate)
            if not (np.all(limits > 0) and np.isfinite(kind.means[:, 0]).all()):
                raise ValueError(f"the kind {kind.name} has no limits or no carriers")

    def decide_on(self, bursts: Bursts, network: "Network") -> Decision:
        """Each burst by itself, with no tracks."""
        return self.decide_with(self.sort(bursts), np.full(len(bursts), UNTRACKED))

    def sort(self, bursts: Bursts) -> Findings:
        """Find each burst's kind, and read its traits."""
        bursts = bursts.end_to_end()
        blind = Readings.of(bursts, self.tuning)
        found = Findings(blind)
        for number in self._in_order_of_cost:
            self._try_kind(number, bursts, blind, found)

        found.unfit["gaps"] = bursts.has_gaps
        if len(rows := np.flatnonzero(found.readings.kinds == NO_KIND)):
            doubts = unsorted.doubts(bursts[rows], blind[rows], self.kinds, self.sample_rate)
            for reason, holds in doubts.items():
                found.unfit[reason][rows] = holds
        return found

    def decide_with(self, found: Findings, tracked: np.ndarray) -> Decision:
        """Score the bursts, with their carriers put right by what their tracks show."""
        readings, outcomes = found.readings, tracked["outcome"]
        moves = self.tuning.hertz(1) * (np.nan_to_num(tracked["receiver"]) + tracked["jump"])
        named = np.where(outcomes == Attribution.NAMED, tracked["device"], -1)
        is_close = found.has_rival | (outcomes == Attribution.AMBIGUOUS)
        # In limits of acceptance. Revoked devices share a last column.
        scores = np.full((len(tracked), len(self.devices) + 1), np.inf)
        fingerprints = np.zeros((len(tracked), len(TRAITS) + 1))
        for number in set(readings.kinds.tolist()) - {NO_KIND}:
            kind, rows = self.kinds[number], np.flatnonzero(readings.kinds == number)
            cells, columns = (rows[:, None], kind.columns), self._columns[number]
            values, errors = readings.values[cells], readings.variances[cells]
            values[:, 0] -= moves[rows]
            match = kind.match(
                values, errors, named[rows], self.limits[number], self.threshold, self.sample_rate
            )
            is_revoked = columns[match.best] == len(self.devices)
            # A stranger's track within a device's limit may be that device's own tail. So it is
            # put only just beyond the limit, where alerts and claims allow for that.
            is_stranger = outcomes[rows, None] == Attribution.STRANGER
            own = np.maximum(match.scores, is_stranger * (1.001 + match.scores / 4))
            scores[rows[:, None], columns] = own + _REVOKED * is_revoked[:, None]
            is_close[rows] |= match.is_disputed
            fingerprints[rows] = kind.fingerprints(values, number)
            found.spoilt["unread"][rows], found.spoilt["weak"][rows] = (
                match.is_unread,
                match.is_blurred,
            )

        scores = self._with_other_kinds(scores, readings.values[:, 0] - moves) * self.threshold
        return Decision(
            scores,
            scores.argmin(axis=1),
            fingerprints,
            is_close,
            found.unfit,
            found.spoilt,
            readings,
            tracked,
        )

    def _with_other_kinds(self, scores: np.ndarray, carriers: np.ndarray) -> np.ndarray:
        """Without the revoked. Of other kinds' devices, the nearest has the nearest carrier."""
        enrolled = scores[:, :-1]
        if len(rows := np.flatnonzero(np.isinf(enrolled).any(axis=1))):
            gaps = np.nan_to_num(carriers[rows, None]) - self._carriers
            beyond = _OTHER_KIND + np.nan_to_num(scores[rows].min(axis=1, keepdims=True), posinf=0)
            others = beyond + np.tanh(np.abs(gaps) / self.sample_rate) / 2
            enrolled[rows] = np.where(np.isinf(enrolled[rows]), others, enrolled[rows])
        return enrolled

    def _try_kind(self, number: int, bursts: Bursts, blind: Readings, found: Findings) -> None:
        kind = self.kinds[number]
        is_candidate = kind.reader.candidates(blind)
        if isinstance(kind.reader, TemplateReader):
            # This reader costs more, and a keyed burst that has a device needs no other.
            is_candidate &= (found.misfit > 1) | (blind.families == Family.WIDE)
        if len(rows := np.flatnonzero(is_candidate)):
            read = kind.reader.read(bursts[rows], blind[rows], self.sample_rate)
            found.offer(rows, number, kind, read, *self._best_fits(number, read))

    def _best_fits(self, number: int, read: KindReadings) -> tuple[np.ndarray, np.ndarray]:
        """Each burst's misfit to a kind, by which kinds compete for it, and its best device."""
        if len(self.kinds) == 1:
            return np.zeros(len(read.values)), np.zeros(len(read.values), int)
        without_carrier = read.values.copy()
        without_carrier[:, 0] = np.nan
        whole, others = (
            np.sqrt(self.kinds[number].squares(values, read.variances, self.sample_rate))
            / self.limits[number]
            for values in (read.values, without_carrier)
        )
        # The receiver may have moved, so a carrier that fits nobody counts only as a miss.
        misfit = np.minimum(whole.min(axis=1), 1.001 + others.min(axis=1))
        return misfit, self._columns[number][whole.argmin(axis=1)]
