# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole bursts in, numbered transmitters out."""

import time
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..model import Judge, Model
from ..narrowing import narrowed
from ..receiver import Receiver, Run, distinct
from ..recordings.burst_files import MOST_SAVED_BYTES, NOBODY, BurstFiles
from .census import Census
from .folder import State, SurveyFolder
from .kinds import Batch, Kinds
from .ledger import Ledger
from .sightings import Timeline
from .tracks import Tracks
from .transmitters import Transmitter


class Surveyor:
    """It goes on from `state`. `runs` has that of each recording, or the one of a stream."""

    def __init__(
        self,
        state: State,
        runs: Sequence[Run],
        receivers: Sequence[Receiver | None],
        is_live: bool,
        folder: SurveyFolder | None,
        model: Model | None,
    ) -> None:
        setup = state.setup
        self.tuning, self._folder = setup.tuning, folder
        self.kinds, self._tracks = Kinds(self.tuning, [*state.readers]), Tracks(self.tuning)
        recent, past = state.sightings()
        recent["device"] = past["device"] = -1  # An earlier survey may have had another model.
        self.census = Census(self.tuning, self.kinds.readers, state.last_number, recent, past)
        self.timeline = Timeline(state.bursts, state.seconds, is_live, setup.band.frequency)
        self.ledger = Ledger(state.bursts)
        self._judge = model and Judge(model, runs)
        self._devices = model.card.devices if model else []
        self._began_at = time.time() - state.seconds

        numbers = {run: n for n, run in enumerate(dict.fromkeys(runs), state.runs + 1)}
        self._run_of = np.array([numbers[run] for run in runs])
        receiver_in = dict(zip(self._run_of.tolist(), receivers, strict=False))
        self._state = replace(
            state, runs=max(numbers.values()), receivers=distinct([*state.receivers, *receivers])
        )
        self._files = folder and BurstFiles(
            lambda number, run: (folder.row(number) / f"run-{run}", receiver_in.get(run)),
            setup.band,
            setup.windowing,
            self.tuning,
            MOST_SAVED_BYTES - folder.saved_bytes(),
        )

    @property
    def must_save(self) -> bool:
        return bool(self._files and self._files.is_due)

    def hear(self, bursts: Bursts) -> None:
        bursts = narrowed(bursts, self._state.setup.windowing.finder_rate)
        sightings = self.timeline.sight(bursts.records)
        sightings["run"] = self._run_of.take(bursts.records["recording"], mode="clip")
        if self._judge:
            verdicts = self._judge.judge(bursts)
            places = {name: place for place, name in enumerate(self._devices)}
            sightings["device"] = [places.get(name, -1) for name in verdicts.columns["device"]]
        self.ledger.add(bursts.records, sightings)
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):  # Samples may be NaN.
            self._track(self.kinds.read(Batch(bursts, sightings)))

    def review(self, is_hasty: bool) -> None:
        """With `is_hasty`, a new kind of signal does not wait for more of its bursts."""
        if is_hasty:
            self._track(self.kinds.fit_readers())
        reviewed = self.census.review()
        self.ledger.assign(reviewed)
        if self._files and len(reviewed):
            numbers = dict(reviewed[["serial", "number"]].tolist())
            self._files.reassign(
                lambda serial, number: numbers.get(serial, self.census.present_number(number))
            )

    def transmitters(self) -> list[Transmitter]:
        return [
            Transmitter.of(own, self.kinds.readers[own["kind"][0]], self.tuning, self._devices)
            for own in self.census.by_transmitter()
        ]

    def save(self) -> None:
        """The state comes first, so that no folder's number can be given again."""
        if self._folder and self._files:
            state = replace(
                self._state,
                readers=self.kinds.readers,
                recent=self.census.recent.tobytes(),
                past=self.census.past.tobytes(),
                last_number=self.census.last_number,
                bursts=self.timeline.serial,
                seconds=self.timeline.seconds,
            )
            self._folder.save(state)
            self._files.write()

    def _track(self, batches: Iterable[Batch]) -> None:
        if not (batches := [*batches]):
            return
        sightings = np.concatenate([each.sightings for each in batches])
        sightings = sightings[sightings["serial"].argsort()]
        self._tracks.follow(sightings, self.kinds.readers)
        self.census.add(sightings)
        if self._files:
            for bursts, own in batches:
                times = np.where(np.isnan(own["time"]), self._began_at + own["start"], own["time"])
                self._files.keep(bursts, times, own["serial"], NOBODY, own["run"])
