# SPDX-License-Identifier: GPL-3.0-or-later
"""Sorting labelled bursts into kinds of signal, and enrolling each device in those it sends."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..recordings.quality import is_background
from .chirps import ChirpReader, chirp_signatures, later_pieces_of_chirps, unreadable_chirps
from .heard import Heard, places_by
from .hopping import hops, what_to_give
from .keyed import VOICE_REACH, KeyedReader, keyed_signatures
from .kind import Enrolment, Kind, Reader
from .membership import enrolment_of
from .readings import Family, KindReadings, Readings
from .robust import largest_group, median
from .runs import places_of
from .scatter import with_profiles
from .template.reader import TemplateReader
from .traits import Tuning
from .unsorted import is_featureless, wide_signatures

FEWEST_BURSTS = 3
# A second kind in a device's recordings is a neighbour's, unless it has this share of the
# bursts or lies this near the device's carrier.
_OWN_SHARE, _SAME_CARRIER_PPM = 0.3, 1.0
_GARBLED_DB = 3.0  # wide bursts this much weaker than a device's keyed ones are those, garbled
_FAMILY_GAP = 1e3  # between signatures
_FEWEST_IN_A_RUN = 10  # fewer bursts could all be a neighbour's, and are no run of their own
_LEAST_WEIGHT = 1e-24


class Voice(NamedTuple):
    """The bursts of one kind of signal in one device's recordings."""

    device: str
    places: np.ndarray
    signature: np.ndarray
    others: int = 0  # bursts of other kinds that were set aside beside it


@dataclass
class Sorter:
    """Adds devices to `kinds`. What keeps one out is kept in `troubles`, and stops no other."""

    tuning: Tuning
    kinds: list[Kind] = field(default_factory=list)
    ignore_offset: bool = False
    drift_hz: float | None = None
    seed: int = 0
    on_progress: Callable[[float], None] = lambda share: None
    troubles: dict[str, str] = field(default_factory=dict)

    def enrol(self, heard: Heard) -> None:
        heard = heard[np.flatnonzero(~later_pieces_of_chirps(heard))]
        heard.readings.families[unreadable_chirps(heard)] = Family.WIDE
        signatures = _signatures(heard)
        waiting = [
            voice
            for name, own in heard.by_device().items()
            for voice in self._voices(name, own, heard, signatures)
        ]
        waiting = self._without_hoppers(waiting, heard)
        total = len(waiting)
        for place in range(len(self.kinds)):
            waiting = self._admit(place, waiting, heard)
        while waiting:
            self.on_progress(1 - len(waiting) / total)
            alike = largest_group(np.array([voice.signature for voice in waiting]), 1)
            group = [voice for voice, is_in in zip(waiting, alike, strict=True) if is_in]
            waiting = self._found_kind(group, heard) + [
                voice for voice, is_in in zip(waiting, alike, strict=True) if not is_in
            ]
        kinds = [kind for kind in self.kinds if kind.enrolments]
        places = places_of(kinds, self.tuning)
        self.kinds = [with_profiles(kind, places, self.tuning) for kind in kinds]
        for place, kind in enumerate(self.kinds):
            if not kind.name:
                taken = {each.name for each in self.kinds}
                names = (f"{kind.reader.family}-{number}" for number in itertools.count(1))
                self.kinds[place] = replace(kind, name=next(n for n in names if n not in taken))

    def _voices(
        self, device: str, own: np.ndarray, heard: Heard, signatures: np.ndarray
    ) -> list[Voice]:
        """The device's kinds of signal, without noise, lone pulses and neighbours' kinds."""
        modulations, records = heard.readings.modulations, heard.bursts.records
        left, groups = own[np.isfinite(signatures[own]).all(axis=1)], list[np.ndarray]()
        while len(left) and (not groups or len(groups[-1]) >= FEWEST_BURSTS):
            alike = largest_group(signatures[left], VOICE_REACH)
            groups.append(left[alike])
            left = left[~alike]
        found = sum(map(len, groups)) + len(left)
        groups = _without_background(groups, records["snr_db"])
        # Weak and stray bursts are many, but short.
        groups.sort(key=lambda places: -heard.bursts.lengths[places].sum() * len(places))
        enough = [
            places for places in groups if modulations["packets"][places].sum() >= FEWEST_BURSTS
        ]
        if not enough:
            self.troubles[device] = too_few_bursts(
                device, max(map(len, groups), default=0), FEWEST_BURSTS
            )
            return []
        main, share = enough[0], _OWN_SHARE * (sum(map(len, groups)) + len(left))

        def is_its_own(places: np.ndarray) -> bool:
            if modulations["family"][places[0]] == Family.WIDE != modulations["family"][main[0]]:
                levels = records["power_db"]
                is_whole = (
                    heard.bursts.lengths[places].sum() > heard.bursts.lengths[main].sum() / 20
                )
                if not is_whole or median(levels[places]) < median(levels[main]) - _GARBLED_DB:
                    return False
            carriers = [median(heard.readings.values[each, 0]) for each in (places, main)]
            gap = abs(carriers[0] - carriers[1])
            is_keyed = {*modulations["family"][[places[0], main[0]]]} <= {Family.OOK, Family.FSK}
            is_same_carrier = is_keyed and gap < self.tuning.hertz(_SAME_CARRIER_PPM)
            return len(places) >= share or bool(is_same_carrier)

        kept = [main, *filter(is_its_own, enough[1:])]
        voices = [Voice(device, places, median(signatures[places])) for places in kept]
        return [voices[0]._replace(others=found - sum(map(len, kept))), *voices[1:]]

    def _without_hoppers(self, voices: list[Voice], heard: Heard) -> list[Voice]:
        """A device that is enrolled on one of its channels would be a stranger on the others."""
        if self.ignore_offset:
            return voices
        hoppers = [voice for voice in voices if hops(heard[voice.places], self.tuning)]
        if hoppers:
            theirs = heard[np.concatenate([voice.places for voice in hoppers])]
            self.troubles |= {
                v.device: what_to_give(v.device, theirs, self.tuning) for v in hoppers
            }
        return [voice for voice in voices if not any(voice is each for each in hoppers)]

    def _found_kind(self, group: list[Voice], heard: Heard) -> list[Voice]:
        """Returns the voices that the new kind turns out not to suit."""
        for founders in [group, group[:1]][: len(group)]:
            reader = self._fit_reader(heard[np.concatenate([voice.places for voice in founders])])
            if reader is None:
                continue
            others = [None] * (len(reader.traits) - 1)
            weight = _LEAST_WEIGHT if self.ignore_offset else None
            self.kinds.append(
                Kind(
                    "",
                    reader,
                    [],
                    [self.drift_hz, *others],
                    [weight, *others],
                )
            )
            left = self._admit(-1, group, heard)
            if not self.kinds[-1].enrolments:
                self.kinds.pop()
            if len(left) < len(group):
                return left
        self.troubles[group[0].device] = (
            f"most bursts of device '{group[0].device}' cannot be read, or cannot be told from "
            "noise; record it alone, with more signal"
        )
        return group[1:]

    def _fit_reader(self, heard: Heard) -> Reader | None:
        family = heard.readings.families[0]
        if family == Family.WIDE:
            from .template.fitting import fit_template  # It brings the simulator's impairments.

            heard = heard.with_steady_origins(self.tuning.sample_rate)
            return fit_template(heard, self.tuning, self.ignore_offset, self.seed)
        return (ChirpReader if family == Family.CHIRP else KeyedReader).fit(heard)

    def _admit(self, place: int, voices: list[Voice], heard: Heard) -> list[Voice]:
        """Enrol the voices that are of this kind, and return the others."""
        kind, added, left = self.kinds[place], [], []
        for voice in voices:
            own = heard[voice.places]
            if isinstance(kind.reader, TemplateReader):
                is_near = kind.reader.family == "any" or own.readings.families[0] == Family.WIDE
            else:
                is_near = np.median(kind.reader.distances(own.readings)) <= 1.2
            read = (
                kind.reader.read(own.bursts, own.readings, self.tuning.sample_rate)
                if is_near
                else None
            )
            if read and read.is_sound.mean() >= 0.5:
                added += self._enrolments(kind, voice, own, read)
            else:
                left.append(voice)
        self.kinds[place] = replace(kind, enrolments=kind.enrolments + added)
        return left

    def _enrolments(
        self, kind: Kind, voice: Voice, heard: Heard, read: KindReadings
    ) -> list[Enrolment]:
        sound = np.flatnonzero(read.is_sound)
        runs = places_by(heard.runs[sound])
        by_size = sorted(runs, key=lambda run: -len(runs[run]))
        largest = {run.receiver: run for run in reversed(by_size)}
        names = [
            run if len(runs[run]) >= _FEWEST_IN_A_RUN else largest[run.receiver]
            for run in heard.runs[sound]
        ]
        enrolments, set_aside = [], voice.others + len(heard) - len(sound)
        for run, own in places_by(names).items():
            rows = sound[own]
            some = read._replace(values=read.values[rows], variances=read.variances[rows])
            if enrolment := enrolment_of(kind, heard[rows], some, self.tuning):
                more = set_aside * (run == by_size[0])
                enrolments.append(
                    replace(enrolment, run=run.name, set_aside=enrolment.set_aside + more)
                )
            else:
                self.troubles[voice.device] = (
                    f"the {len(rows)} bursts of device '{voice.device}' in run '{run.name}' seem "
                    "to come from several transmitters; record it alone, or give each its own "
                    "folder"
                )
        return enrolments


def _without_background(groups: list[np.ndarray], snr_db: np.ndarray) -> list[np.ndarray]:
    levels = [np.median(snr_db[places]) for places in groups]
    faint = is_background(np.array(levels), np.nanmax([*levels, -np.inf]))
    return [places for places, is_faint in zip(groups, faint, strict=True) if not is_faint]


def too_few_bursts(device: str, count: int, fewest: int) -> str:
    return (
        f"device '{device}' has {count} usable bursts, and needs {fewest}; record more of it, with "
        "more signal or, if it never pauses, use --segment continuous"
    )


def signatures_of(bursts: Bursts, readings: Readings) -> np.ndarray:
    """(bursts, 3), which lie within 1 of their kind's."""
    families, signatures = readings.families, np.full((len(bursts), 2), np.nan)
    is_keyed, is_chirp = np.isin(families, [Family.OOK, Family.FSK]), families == Family.CHIRP
    signatures[is_keyed] = keyed_signatures(readings[is_keyed])
    signatures[is_chirp] = chirp_signatures(readings[is_chirp])
    wide = np.flatnonzero(families == Family.WIDE)
    signatures[wide] = wide_signatures(bursts[wide], readings[wide])
    return np.column_stack([_FAMILY_GAP * families, signatures])


def _signatures(heard: Heard) -> np.ndarray:
    """With NaN for noise and lone pulses, which count only where a device sends nothing else."""
    families, signatures = heard.readings.families, signatures_of(heard.bursts, heard.readings)
    wide = np.flatnonzero(families == Family.WIDE)
    is_doubtful = heard.readings.modulations["is_bare_carrier"].copy()
    is_doubtful[wide] |= is_featureless(heard.bursts[wide], heard.readings[wide])
    for own in heard.by_device().values():
        if np.any(families[own] != Family.WIDE):
            signatures[own[is_doubtful[own]]] = np.nan
    return signatures
