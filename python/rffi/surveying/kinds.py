# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the kinds of signal on the air, and reading each burst as its kind is read."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..bursts import Bursts
from ..fingerprint import unsorted
from ..fingerprint.chirps import ChirpReader
from ..fingerprint.heard import Heard
from ..fingerprint.keyed import KeyedFamily
from ..fingerprint.readings import Family, Readings
from ..fingerprint.robust import largest_group
from ..fingerprint.sorting import signatures_of
from ..fingerprint.template.carrier import CarrierReader
from ..fingerprint.traits import Tuning

Reader = KeyedFamily | ChirpReader | CarrierReader

_MOST_KINDS = 64
_SHORTEST = 256  # samples; a burst with no like others is not listed anyway
# Like bursts that a reader is fitted to: at once, and when no more can be waited for.
_ENOUGH, _FEWEST = 32, {Family.CHIRP: 3, Family.WIDE: 8}
_MOST_WAITING, _MOST_WAITING_SAMPLES = 256, 1 << 22
_LEAST_SOUND = 0.6  # the share of those bursts that the reader must then be able to read


class Batch(NamedTuple):
    bursts: Bursts
    sightings: np.ndarray

    def __add__(self, other: "Batch") -> "Batch":  # type: ignore[override]
        """With a copy of the samples."""
        records = np.append(self.bursts.records, other.bursts.records)
        bursts = Bursts.of([*self.bursts, *other.bursts], records)
        return Batch(bursts, np.append(self.sightings, other.sightings))

    def only(self, which: np.ndarray) -> "Batch":
        return Batch(self.bursts[which], self.sightings[which])


class Kinds:
    """Chirps and wide signals need a reader that is fitted to them, so their first bursts wait."""

    def __init__(self, tuning: Tuning, readers: list[Reader]) -> None:
        self.tuning = tuning
        self.readers = readers or [KeyedFamily("ook"), KeyedFamily("fsk")]
        self._waiting: Batch | None = None
        self._signatures = np.zeros((0, 3))  # of the waiting bursts
        self._untried = 0  # how many have come since readers were last fitted

    def read(self, batch: Batch) -> Iterator[Batch]:
        """Yield the bursts that could be read, with their kinds and traits filled in."""
        readings = Readings.of(batch.bursts, self.tuning)
        batch.sightings["packets"] = readings.modulations["packets"]
        doubts = unsorted.doubts(batch.bursts, readings, [], self.tuning.sample_rate, _SHORTEST)
        is_carrier, records = readings.modulations["is_bare_carrier"], batch.bursts.records
        is_faulty = ~np.isfinite(records["power_db"]) | (records["retuning"] > 0)
        is_left = ~np.any([*doubts.values(), is_carrier, is_faulty], axis=0)
        yield from self._read_as(range(len(self.readers)), batch, readings, is_left)
        is_left &= np.isin(readings.families, [*_FEWEST]) & (
            batch.bursts.ends > batch.bursts.starts + 1
        )
        if is_left.any() and len(self.readers) < _MOST_KINDS:
            is_full = self._hold(batch.only(is_left), readings[is_left])
            if is_full or self._untried >= _ENOUGH:
                yield from self.fit_readers(is_patient=not is_full)

    def fit_readers(self, is_patient: bool = False) -> Iterator[Batch]:
        """Make kinds of the waiting bursts, and yield those that can then be read."""
        if not (self._waiting and self._untried):
            return
        batch, self._untried = self._waiting, 0
        heard = Heard.unlabelled(batch.bursts, self.tuning)
        is_left, is_untried = np.ones((2, len(heard)), bool)
        while len(rows := np.flatnonzero(is_left & is_untried)):
            rows = rows[largest_group(self._signatures[rows], 1)]
            is_untried[rows], family = False, heard.readings.families[rows[0]]
            if len(rows) < (_ENOUGH if is_patient else min(_FEWEST.values())):
                break
            if len(rows) >= _FEWEST[family] and (reader := self._fitted(heard[rows])):
                self.readers.append(reader)
                yield from self._read_as([len(self.readers) - 1], batch, heard.readings, is_left)
            elif len(rows) >= _ENOUGH:
                is_left[rows] = False
        is_left[is_left] = _shares_of_room(batch.bursts[is_left]) <= 1 / 2
        self._waiting, self._signatures = batch.only(is_left), self._signatures[is_left]

    def _read_as(
        self, kinds: range | list[int], batch: Batch, readings: Readings, is_left: np.ndarray
    ) -> Iterator[Batch]:
        """The kinds' members are taken out of `is_left`."""
        for kind in kinds:
            reader = self.readers[kind]
            if len(rows := np.flatnonzero(is_left & reader.candidates(readings))):
                bursts, sightings = batch.only(rows)
                read = reader.read(bursts, readings[rows], self.tuning.sample_rate)
                is_left[rows[read.is_member]], count = False, len(reader.traits)
                sightings["kind"], sightings["values"][:, :count] = kind, read.values
                sightings["variances"][:, :count] = read.variances
                if (is_sound := read.is_sound & np.isfinite(read.values[:, 0])).any():
                    yield Batch(bursts, sightings).only(is_sound)

    def _hold(self, batch: Batch, readings: Readings) -> bool:
        """Returns whether there is no room for more."""
        self._untried += len(batch.sightings)
        self._signatures = np.vstack([self._signatures, signatures_of(batch.bursts, readings)])
        self._waiting = (self._waiting or batch.only(np.zeros(0, int))) + batch
        return bool(_shares_of_room(self._waiting.bursts)[0] > 1)

    def _fitted(self, heard: Heard) -> Reader | None:
        """Sweeps that are not made of LoRa's symbols, and garbled bursts, make no kind."""
        is_chirp = heard.readings.families[0] == Family.CHIRP
        reader = (ChirpReader if is_chirp else CarrierReader).fit(heard)
        read = reader.read(heard.bursts, heard.readings, self.tuning.sample_rate)
        return reader if read.is_sound.mean() >= _LEAST_SOUND else None


def _shares_of_room(waiting: Bursts) -> np.ndarray:
    """What each burst takes, together with all later ones."""
    shares = np.maximum(waiting.lengths / _MOST_WAITING_SAMPLES, 1 / _MOST_WAITING)
    return shares[::-1].cumsum()[::-1]
