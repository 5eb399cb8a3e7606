# SPDX-License-Identifier: GPL-3.0-or-later
"""The bursts that a survey remembers, and the numbers of their transmitters."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..fingerprint.heard import places_by
from ..fingerprint.sorting import FEWEST_BURSTS
from ..fingerprint.traits import Tuning
from .grouping import transmitters_among
from .kinds import Reader
from .listing import listed
from .priors import TraitSet
from .receiver_move import Witnesses
from .sightings import UNLISTED, are_crowded, are_first

MOST_ROWS = 500
# Bursts of each transmitter: those that are grouped again at each review, and the earlier ones.
_MOST_RECENT, _MOST_PAST = 128, 256
_MOST_UNLISTED = 256  # of each kind


class Census:
    """A review may move any `recent` burst to another transmitter. The `past` ones stay together.

    `merged` leads from each number that has been given up to the one that took its place. The
    list of `readers` may grow.
    """

    def __init__(
        self,
        tuning: Tuning,
        readers: list[Reader],
        last_number: int,
        recent: np.ndarray,
        past: np.ndarray,
    ) -> None:
        self.recent, self.past = recent, past
        self.last_number, self.merged = last_number, dict[int, int]()
        self.unreviewed, self._readers = 0, readers
        self._witnesses = Witnesses(recent, readers, tuning)
        self._moves: dict[int, float] = {}  # by run: what has been taken out of its carriers, in Hz
        self._tuning, self._fresh = tuning, list[np.ndarray]()
        # The rows of earlier surveys are never split, so each is one track.
        self._last_settled = last_number
        for own in self._by_number(self.recent).values():
            self.recent["track"][own] = self.recent["serial"][own[0]]

    def add(self, sightings: np.ndarray) -> None:
        self._fresh.append(sightings)
        self.unreviewed += len(sightings)

    def review(self) -> np.ndarray:
        """Group the recent bursts afresh. Returns those, with their numbers."""
        if not self._fresh:
            return self.recent[:0]
        fresh, self._fresh, self.unreviewed = np.concatenate(self._fresh), [], 0
        recent = self._with_moves_undone(fresh)
        self.recent = recent = recent[recent["serial"].argsort()]
        recent["is_crowded"] |= are_crowded(recent, self._tuning.sample_rate / 2)
        for kind in np.unique(fresh["kind"]).tolist():
            places = np.flatnonzero(recent["kind"] == kind)
            recent["number"][places] = self._numbers(recent[places], self._readers[kind])
        for own in self._by_number(recent).values():
            # What came before the first is no longer there to be seen.
            is_first = are_first(recent[own])
            is_first[0] = recent["transmissions"][own[0]] or not self._has_past(recent[own[0]])
            recent["transmissions"][own] = is_first
        self._retire()
        return recent

    def present_number(self, number: int) -> int:
        while number in self.merged:
            number = self.merged[number]
        return number

    def by_transmitter(self) -> Iterator[np.ndarray]:
        """Each one's bursts in order, by rising number."""
        everything = np.append(self.past, self.recent)
        by_number = self._by_number(everything)
        return (everything[by_number[number]] for number in sorted(by_number))

    def _with_moves_undone(self, fresh: np.ndarray) -> np.ndarray:
        """The recent and the `fresh` bursts, as the earlier survey's receiver would hear them."""
        recent = np.append(self.recent, fresh)
        is_fresh = np.arange(len(recent)) >= len(self.recent)
        for run in np.unique(fresh["run"]).tolist():
            own = recent["run"] == run
            recent["values"][own & is_fresh, 0] -= self._moves.setdefault(run, 0)
            recent["values"][own, 0] -= (move := self._witnesses.move_of(recent[own]))
            self._moves[run] += move
        return recent

    def _has_past(self, sighting: np.void) -> bool:
        return sighting["number"] in self.past["number"]

    def _numbers(self, sightings: np.ndarray, reader: Reader) -> np.ndarray:
        """Of one kind's bursts. A number goes with most of the bursts that had it."""
        own = TraitSet(reader, self._tuning)
        # An earlier survey's row stays with its first burst, and joins no other such row.
        old_numbers, firsts = np.unique(sightings["number"], return_index=True)
        is_settled = np.zeros(len(sightings), bool)
        is_settled[firsts] = (old_numbers != UNLISTED) & (old_numbers <= self._last_settled)
        groups = transmitters_among(sightings, own, is_settled)
        groups = listed(groups, sightings, is_settled, reader, self._tuning)
        votes = Counter(
            (number, place)
            for place, group in enumerate(groups)
            for number in sightings["number"][group].tolist()
        )
        heirs = {number: place for (number, place), _ in reversed(votes.most_common())}
        heirs.pop(UNLISTED, None)
        for place, group in enumerate(groups):
            heirs |= dict.fromkeys(sightings["number"][group[is_settled[group]]].tolist(), place)
        numbers = np.full(len(sightings), UNLISTED)
        for place, group in enumerate(groups):
            inherited = sorted(number for number, heir in heirs.items() if heir == place)
            number, *given_up = inherited or [self._new_number()]
            numbers[group] = number
            self._give_up(given_up, number)
        self._give_up([*{*sightings["number"].tolist()} - {*heirs, UNLISTED}], UNLISTED)
        return numbers

    def _new_number(self) -> int:
        self.last_number += 1
        return self.last_number

    def _give_up(self, numbers: list[int], heir: int) -> None:
        if numbers:
            self.merged |= dict.fromkeys(numbers, heir)
            self.past["number"][np.isin(self.past["number"], numbers)] = heir
            self.past = self.past[self.past["serial"].argsort()]

    def _retire(self) -> None:
        """Keep the time and memory for a review bounded."""
        by_number, recent = self._by_number(self.recent), self.recent
        is_kept = np.zeros(len(recent), bool)
        for kind in np.unique(recent["kind"]):
            strays = np.flatnonzero((recent["kind"] == kind) & (recent["number"] == UNLISTED))
            is_kept[strays[-_MOST_UNLISTED:]] = True

        def worth(number: int) -> tuple[bool, int]:
            """Passers-by go first, and then those that have been silent for longest."""
            own = by_number[number]
            return recent["transmissions"][own].sum() >= FEWEST_BURSTS, own[-1]

        kept = sorted(by_number, key=worth)[-MOST_ROWS:]
        for number in kept:
            is_kept[by_number[number][-_MOST_RECENT:]] = True
        past = np.append(self.past, recent[~is_kept])
        by_number = self._by_number(past)
        self.past = np.concatenate(
            [past[:0], *(_thinned(past[by_number[n]]) for n in kept if n in by_number)]
        )
        self.recent = recent[is_kept]

    @staticmethod
    def _by_number(sightings: np.ndarray) -> dict[int, np.ndarray]:
        by_number = places_by(sightings["number"].tolist())
        by_number.pop(UNLISTED, None)
        return by_number


def _thinned(sightings: np.ndarray) -> np.ndarray:
    """Evenly, with the counts of those that go added to those that stay."""
    if len(sightings) <= _MOST_PAST:
        return sightings
    before = np.cumsum(sightings["bursts"]) - sightings["bursts"]
    parts = before * (_MOST_PAST // 2) // (before[-1] + 1)
    firsts = np.unique(parts, return_index=True)[1]
    kept = sightings[firsts]
    for count in "bursts", "transmissions":
        kept[count] = np.add.reduceat(sightings[count], firsts)
    return kept
