# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey of recordings or of a live source, through the real flowgraph."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from ..blocks.burst_reader import burst_reader
from ..blocks.running import Runner
from ..bursts import Bursts
from ..errors import RecordingError, SettingError
from ..fingerprint.rule import FingerprintRule
from ..interrupts import deferred_interrupts
from ..live import Source
from ..live.troubles import Troubles
from ..model import Model
from ..receiver import Run
from ..recordings import Paths, Recording, find_recordings
from ..recordings.labels.assigning import NO_LABELS
from ..recordings.recording import BandTuning
from ..training.settings import Settings
from ..tuning import rate_suffices, why_rate_falls_short
from .folder import State, SurveyFolder, stored_state
from .ledger import BurstLines
from .page import write_page
from .setup import Setup
from .surveyor import Surveyor
from .transmitters import Transmitter

log = logging.getLogger(__name__)

_MOST_UNREVIEWED = 2048  # bursts
_REVIEW_SHARE = 0.2  # of a live survey's time, at most
_LEAST_WAIT = 0.2  # seconds between its reviews
_SAVE_SECONDS = 5, 600  # The wait grows with the survey's age, to spare a memory card.


@dataclass(frozen=True)
class Findings:
    transmitters: list[Transmitter]
    unlisted: int  # bursts that were too few or too poor to group
    # A dictionary for each burst that no earlier Findings had.
    bursts: BurstLines = field(repr=False)


def survey(
    source: Source | Sequence[Recording] | Paths,
    folder: str | os.PathLike | None = None,
    model: str | os.PathLike | Model | None = None,
    *,
    bandwidth: float | None = None,
    channel_plan: Sequence[float] = (),
    seconds: float | None = None,
    on_update: Callable[[Findings], None] = lambda findings: None,
) -> Findings:
    """Group the bursts by transmitter, until the source ends, `seconds` pass, or Ctrl-C.

    `source` is recordings, their paths, or what `open_source` returns. A `folder` gets each
    transmitter's bursts and a page, and a later survey into it goes on with the same numbers. A
    `model` gives the names of enrolled devices. `bandwidth` is that of the widest signal, in Hz.

    With an open source, `on_update` is called up to five times a second. Recordings' bursts are
    all given at the end, with their final numbers.
    """
    for name, value in ("bandwidth", bandwidth), ("seconds", seconds):
        if value is not None and not value > 0:
            raise SettingError(f"{name} is {value}, but must be above 0")
    channels = Settings(channel_plan=channel_plan).channels
    model = None if model is None else Model.load(model)
    if model and not isinstance(model.card.rule, FingerprintRule):
        raise SettingError(f"{model.name}: a survey needs a model of the default method")
    is_paced = isinstance(source, Source)
    stream = source if isinstance(source, Source) else _replay_of(source, folder)
    recordings: Sequence[Recording] = getattr(stream.blocks[0], "recordings", ())

    with ExitStack() as stack:
        place = None if folder is None else stack.enter_context(SurveyFolder(folder))
        state = place and stored_state(place.path)
        if not state:
            state = State(_setup(stream, recordings, model, bandwidth, channels))
        elif bandwidth or channels not in ((), state.setup.channels):
            log.warning("%s keeps the bandwidth and the channel plan that it began with.", folder)
        _require_rates(state.setup, stream, recordings, model)
        pairs = zip_longest(stream.runs, stream.receivers)
        runs = [Run.of(name or "", receiver) for name, receiver in pairs] or [Run()]
        surveyor = Surveyor(state, runs, stream.receivers, is_paced, place, model)
        listener = _Listener(surveyor, place, [str(each.path) for each in recordings])
        # Ctrl-C is a live survey's usual end, but leaves one of recordings unfinished.
        with suppress(*[KeyboardInterrupt] * is_paced), deferred_interrupts() as interrupts:
            deadline = time.monotonic() + (seconds or math.inf)
            try:
                listener.listen(
                    stream,
                    state.setup,
                    on_update if is_paced else None,
                    lambda: bool(interrupts) or time.monotonic() > deadline,
                )
            finally:
                surveyor.review(is_hasty=True)
                listener.save()
        return listener.findings()


class _Listener:
    """Decides when to review, to report and to save."""

    def __init__(self, surveyor: Surveyor, folder: SurveyFolder | None, files: list[str]) -> None:
        self._surveyor, self._folder, self._files = surveyor, folder, files
        self._began_at = self._review_at = time.monotonic()
        self._save_at = self._began_at + _SAVE_SECONDS[0]
        self._saved_bursts = surveyor.timeline.serial
        self._transmitters: list[Transmitter] | None = None

    def listen(
        self,
        source: Source,
        setup: Setup,
        on_update: Callable[[Findings], None] | None,
        should_stop: Callable[[], bool],
    ) -> None:
        runner, troubles, surveyor = Runner[Bursts](), Troubles(), self._surveyor
        reader = burst_reader(source, setup.windowing, setup.target, runner.put)
        with closing(source.feed(reader, runner)) as batches:
            for bursts in batches:
                if bursts:
                    surveyor.hear(bursts)
                    self._transmitters = None
                if surveyor.must_save or surveyor.census.unreviewed >= _MOST_UNREVIEWED:
                    surveyor.review(is_hasty=False)
                if surveyor.must_save:
                    surveyor.save()
                if on_update and time.monotonic() >= self._review_at:
                    troubles.say(reader.windower.health())
                    on_update(self._live_review())
                if should_stop():
                    break
        if reader.gatherer.error:
            raise reader.gatherer.error

    def findings(self) -> Findings:
        surveyor = self._surveyor
        rows = self._transmitters = self._transmitters or surveyor.transmitters()
        unlisted = surveyor.timeline.serial - sum(each.bursts for each in rows)
        lines = surveyor.ledger.take(self._files, surveyor.census.present_number)
        return Findings(rows, unlisted, lines)

    def save(self) -> None:
        self._transmitters = None
        if self._folder:
            self._surveyor.save()
            write_page(self._surveyor, self._folder)

    def _live_review(self) -> Findings:
        began, heard = time.monotonic(), self._surveyor.timeline.serial
        self._surveyor.review(is_hasty=True)
        findings = self.findings()
        now = time.monotonic()
        self._review_at = now + max((now - began) / _REVIEW_SHARE, _LEAST_WAIT)
        if now >= self._save_at and heard != self._saved_bursts:
            self.save()
            wait = min(max((now - self._began_at) / 10, _SAVE_SECONDS[0]), _SAVE_SECONDS[1])
            self._save_at, self._saved_bursts = time.monotonic() + wait, heard
        return findings


def _replay_of(given: Sequence[Recording] | Paths, folder: str | os.PathLike | None) -> Source:
    """Without the bursts that the survey has saved, whose folder may lie among the recordings."""
    items = [given] if isinstance(given, str | os.PathLike) else [*given]
    recordings = [each for each in items if isinstance(each, Recording)]
    if paths := [each for each in items if not isinstance(each, Recording)]:
        recordings += find_recordings(paths, labels=NO_LABELS)
    if folder is not None:
        own = Path(folder).expanduser().resolve()
        recordings = [r for r in recordings if not (r.cut_from and own in r.path.resolve().parents)]
    if not recordings:
        raise RecordingError("there are no recordings to survey, beside those that it has saved")
    return Source.replaying("the recordings", recordings)


def _setup(
    source: Source,
    recordings: Sequence[Recording],
    model: Model | None,
    bandwidth: float | None,
    channels: tuple[float, ...],
) -> Setup:
    if model:
        if bandwidth or channels:
            raise SettingError(f"{model.name} has its own bandwidth and channel plan; give neither")
        return Setup.for_model(model)
    if recordings:
        return Setup.for_recordings(recordings, bandwidth, channels)
    return Setup.for_stream(BandTuning(source.sample_rate, source.frequency), bandwidth, channels)


def _require_rates(
    setup: Setup, source: Source, recordings: Sequence[Recording], model: Model | None
) -> None:
    rate = setup.tuning.sample_rate
    stated = [(str(each.path), each.stated_rate()) for each in recordings]
    for name, own in stated or [(source.name, source.sample_rate)]:
        if not rate_suffices(own, rate):
            raise RecordingError(
                f"{name}: its sample rate is {own:.12g}, but the survey reads bursts at "
                f"{rate:.12g}; give it a survey of its own, in a new folder and with no model"
            )
    if model and (problem := why_rate_falls_short(rate, model.card.reading_rate, model.name)):
        raise SettingError(f"the survey's {problem}")
