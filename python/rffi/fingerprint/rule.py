# SPDX-License-Identifier: GPL-3.0-or-later
"""The default decision rule: a burst's kind, its traits, and the device that they fit."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..decision import AdjustableRule, Decision
from . import unsorted
from .kind import LEAD, Kind, threshold_for
from .readings import NO_KIND, Family, Readings, wrapped
from .scatter import assumed_drift, assumed_wander
from .template.reader import TemplateReader
from .traits import TRAITS, Tuning

if TYPE_CHECKING:
    from ..model.network import Network

# In the order in which a verdict gives them.
_UNFIT, _SPOILT = ("gaps", "noise", "short", "weak"), ("clipped", "unfamiliar", "unread", "weak")
# Limits of acceptance: how much further off a device is that does not send the burst's kind.
_OTHER_KIND = 10.0
_KINDS_APART = 50.0  # deviations, between the fingerprints of two kinds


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

    def fingerprints(self, number: int, values: np.ndarray) -> np.ndarray:
        """For drawing: one kind's traits in deviations, among all TRAITS, and the kind's place."""
        kind, rows = self.kinds[number], np.full((len(values), len(TRAITS) + 1), np.nan)
        rows[:, kind.columns], rows[:, -1] = kind.standardised(values), _KINDS_APART * (number + 1)
        return rows

    def outranks(self, score: float, other: float) -> bool:
        return other**2 - score**2 > LEAD

    def try_out(self, bursts: Bursts) -> None:
        """Runs every kind's reader, which these bursts need not be candidates for."""
        readings = Readings.of(bursts, self.sample_rate)
        for number, (kind, limits) in enumerate(zip(self.kinds, self._limits, strict=True)):
            with np.errstate(all="ignore"):
                read = kind.reader.read(bursts, readings, self.sample_rate)
                self.fingerprints(number, read.values)
                kind.match(read, limits, self.sample_rate)
            if not (np.all(limits > 0) and np.isfinite(kind.means[:, 0]).all()):
                raise ValueError(f"the kind {kind.name} has no limits or no carriers")

    def decide_on(self, bursts: Bursts, network: "Network") -> Decision:
        bursts = bursts.end_to_end()
        blind = Readings.of(bursts, self.sample_rate)
        found = _Findings(blind, len(self.devices))
        for number in self._in_order_of_cost:
            self._try_kind(number, bursts, blind, found)

        found.unfit["gaps"] = bursts.has_gaps
        if (is_unsorted := found.readings.kinds == NO_KIND).any():
            self._doubt_unsorted(is_unsorted, bursts, found)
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

    def _doubt_unsorted(self, is_unsorted: np.ndarray, bursts: Bursts, found: "_Findings") -> None:
        if len(rows := np.flatnonzero(is_unsorted & (found.readings.families == Family.WIDE))):
            doubts = unsorted.doubts(
                bursts[rows], found.readings[rows], self.kinds, self.sample_rate
            )
            for reason, holds in doubts.items():
                found.unfit.setdefault(reason, np.zeros(len(bursts), bool))[rows] = holds
        is_piece = unsorted.may_lack_its_shortest_period(
            found.readings, bursts.lengths, self.sample_rate
        )
        if len(rows := np.flatnonzero(is_unsorted & is_piece)):
            found.unfit["short"][rows] = unsorted.holds_enrolled_tones(
                bursts[rows], self.kinds, self.sample_rate
            )
        found.unfit["short"] |= is_unsorted & (
            bursts.lengths < unsorted.shortest_stranger(self.kinds)
        )

    def _try_kind(self, number: int, bursts: Bursts, blind: Readings, found: "_Findings") -> None:
        """Kinds may overlap. A burst is given to the one in which it fits a device best."""
        kind, places = self.kinds[number], self._places[number]
        is_candidate = kind.reader.candidates(blind)
        if isinstance(kind.reader, TemplateReader):
            # This reader costs more, and a keyed burst that has a device needs no other.
            is_candidate &= (found.best > 1) | (blind.families == Family.WIDE)
        if not len(rows := np.flatnonzero(is_candidate)):
            return
        read = kind.reader.read(bursts[rows], blind[rows], self.sample_rate)
        match = kind.match(read, self._limits[number], self.sample_rate)
        each = np.arange(len(rows))
        best, best_cost = match.scores[each, match.best], match.costs[each, match.best]
        # Another device scores no better than its lower likelihood allows.
        behind = np.maximum(match.costs - best_cost[:, None], 1e-6) / self.threshold**2
        scores = np.maximum(match.scores, np.sqrt(best[:, None] ** 2 + behind))
        scores[each, match.best] = best
        scores += 2 * (places[match.best] == len(self.devices))[:, None]  # A revoked one's burst.

        is_spoilt = np.any([np.zeros(len(rows), bool), *read.spoilt.values()], axis=0)
        was_spoilt = np.any(list(found.spoilt.values()), axis=0)[rows]
        both = read.is_member & ~is_spoilt & ~was_spoilt & (np.maximum(best, found.best[rows]) <= 1)
        rivals = both & (places[match.best] != found.device[rows])
        found.is_close[rows] |= rivals
        # A kind that reads a burst in full has more right to it than one that cannot.
        wins = read.is_member & (best + 1e9 * is_spoilt < found.best[rows] + 1e9 * was_spoilt)
        won = rows[wins]
        found.scores[won] = np.inf
        found.scores[won[:, None], places] = scores[wins]
        found.best[won], found.device[won] = best[wins], places[match.best[wins]]
        found.is_close[won] = match.is_close[wins] | rivals[wins]
        spoilt = {"unread": match.is_unread, "weak": match.is_blurred} | read.spoilt
        for masks, own in (found.unfit, read.unfit), (found.spoilt, spoilt):
            for reason, mask in masks.items():
                mask[won] = own[reason][wins] if reason in own else False
        found.readings.kinds[won] = number
        cells = won[:, None], kind.columns
        found.readings.values[won] = np.nan
        found.readings.values[cells] = read.values[wins]
        found.readings.variances[cells] = read.variances[wins]
        found.fingerprints[won] = self.fingerprints(number, read.values[wins])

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


class _Findings:
    """What the kinds that were tried so far have made of each burst."""

    def __init__(self, blind: Readings, devices: int) -> None:
        count = len(blind.values)
        self.readings = blind[np.arange(count)]
        self.scores = np.full((count, devices + 1), np.inf)  # in limits of acceptance
        self.best, self.device = np.full(count, np.inf), np.full(count, -1)
        self.is_close = np.zeros(count, bool)
        self.unfit = dict(zip(_UNFIT, np.zeros((len(_UNFIT), count), bool), strict=True))
        self.spoilt = dict(zip(_SPOILT, np.zeros((len(_SPOILT), count), bool), strict=True))
        self.fingerprints = np.zeros((count, len(TRAITS) + 1))
