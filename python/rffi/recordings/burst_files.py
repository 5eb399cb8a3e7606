# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving each transmitter's bursts, in folders that training and enrolment take as they are."""

import json
import logging
import math
import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import msgspec
import numpy as np
import scipy
from numpy.typing import ArrayLike

from ..bursts import Bursts
from ..errors import RffiError
from ..fingerprint.traits import Tuning
from ..phasors import phasor
from ..receiver import Receiver
from ..rffi_python import CLIPPING_UNIT
from ..windowing import Windowing
from .formats.sigmf import DATA, META, RECEPTION_KEY
from .recording import BandTuning, Reception
from .sigmf_writer import SAMPLE, capture_entry, described, fresh_name, require_room

log = logging.getLogger(__name__)

NOBODY = 0  # the owner of a burst that is held until its transmitter is known
MOST_SAVED_BYTES = 4 << 30
_MOST_BURSTS, _MOST_SAMPLES = 500, 1 << 24  # of each transmitter
_MOST_HELD = 1 << 23  # samples in memory, before they are due to be written
# Zeros on each side, by which the detector finds the burst as it was cut, and keeps its carrier.
_QUIET_SAMPLES = 2560


@dataclass
class _Saved:
    key: int
    owner: int
    run: int
    frequency: float | None
    time: float
    reception: Reception
    count: int
    samples: Callable[[], np.ndarray]  # Most are never written, so they are not prepared till then.


class BurstFiles:
    """Each recording appears whole, and is never added to, so a folder may be moved at any time.

    The bursts were cut by `windowing` from the `band`. `place_of(owner, run)` gives a folder, and
    the receiver to name in it.
    """

    def __init__(
        self,
        place_of: Callable[[int, int], tuple[Path, Receiver | None]],
        band: BandTuning,
        windowing: Windowing,
        tuning: Tuning,
        bytes_left: int = MOST_SAVED_BYTES,
    ) -> None:
        self._place_of, self._band, self._tuning = place_of, band, tuning
        self._is_padded = windowing.segment == "bursts"
        # With no frequency to state, only its place in the whole band can keep a burst's offset.
        self._keeps_centres = bool(band.frequency and windowing.finder_rate)
        self._rate = tuning.sample_rate if self._keeps_centres else band.sample_rate
        self._bytes_left, self._has_failed = bytes_left, False
        self._held: list[_Saved] = []
        self._held_samples = 0
        self._written: dict[Path, list[_Saved]] = {}
        self._bursts, self._samples = Counter[int](), Counter[int]()  # written, by owner

    @property
    def owners(self) -> set[int]:
        return {*+self._bursts}

    @property
    def is_due(self) -> bool:
        return self._held_samples > _MOST_HELD

    def keep(
        self,
        bursts: Bursts,
        times: ArrayLike,
        keys: ArrayLike = 0,
        owners: ArrayLike = NOBODY,
        runs: ArrayLike = 0,
        shifts: ArrayLike = 0,
    ) -> None:
        """Each argument is for all bursts, or by burst. `shifts` move them up, in Hz."""
        centres = self._tuning.stream_offsets(bursts.records) + bursts.records["window_shift"]
        given = np.broadcast_arrays(times, keys, owners, runs, shifts, centres)
        for windows, record, time, key, owner, run, shift, centre in zip(
            bursts.end_to_end(), bursts.records, *(each.tolist() for each in given), strict=True
        ):
            frequency = self._band.frequency
            if frequency and self._keeps_centres:
                frequency, centre = frequency + centre, 0
            if not (self._has_failed or self._is_full(owner)):
                reception = self._reception(record)
                samples = partial(self._prepared, windows.flatten(), centre + shift)
                self._held.append(
                    _Saved(key, owner, run, frequency, time, reception, windows.size, samples)
                )
                self._held_samples += windows.size

    def reassign(self, owner_of: Callable[[int, int], int]) -> None:
        """From a burst's key and owner to its new owner. Recordings that change are taken back."""
        for path, saved in [*self._written.items()]:
            if any(owner_of(each.key, each.owner) != each.owner for each in saved):
                self._held += self._taken_back(path)
        for each in self._held:
            each.owner = owner_of(each.key, each.owner)

    def write(self) -> None:
        """One recording for each owner and run. A failure ends the saving, and nothing else."""
        parts, strays = defaultdict[tuple[int, int], list[_Saved]](list), []
        for each in sorted(self._held, key=lambda each: each.key):
            if each.owner == NOBODY:
                strays.append(each)
            elif not self._is_full(each.owner):
                parts[each.owner, each.run].append(each)
                self._count(each, 1)
        sizes = accumulate(each.count for each in reversed(strays))
        self._held = [s for s, n in zip(strays[::-1], sizes, strict=True) if n < _MOST_HELD / 2]
        self._held_samples = sum(each.count for each in self._held)
        try:
            for (owner, run), saved in parts.items():
                self._write(saved, *self._place_of(owner, run))
        except (RffiError, OSError) as error:
            self._has_failed, self._held, self._held_samples = True, [], 0
            log.warning("No more bursts are saved. %s", error)

    def _is_full(self, owner: int) -> bool:
        return self._bursts[owner] >= _MOST_BURSTS or self._samples[owner] >= _MOST_SAMPLES

    def _count(self, saved: _Saved, sign: int) -> None:
        self._bursts[saved.owner] += sign
        self._samples[saved.owner] += sign * saved.count

    def _reception(self, record: np.void) -> Reception:
        share = self._tuning.sample_rate / self._rate
        snr_db = float(record["snr_db"]) + 10 * math.log10(share)
        return Reception(
            min(int(record["clipping"]) * CLIPPING_UNIT, 1),
            min(float(record["passband"]), 1) * share,
            round(snr_db, 2) if abs(snr_db) < 300 else None,
        )

    def _prepared(self, samples: np.ndarray, shift: float) -> np.ndarray:
        if (ratio := self._rate / self._tuning.sample_rate) != 1:
            samples = scipy.signal.resample(samples, round(len(samples) * ratio))
        if shift:
            samples = samples * phasor(2 * np.pi * shift / self._rate * np.arange(len(samples)))
        return np.pad(samples, round(_QUIET_SAMPLES * ratio) * self._is_padded).astype(SAMPLE)

    def _write(self, saved: list[_Saved], folder: Path, receiver: Receiver | None) -> None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        path, captures, start = folder / f"{fresh_name()}{META}", [], 0
        data = path.with_suffix(DATA)
        with tempfile.TemporaryDirectory(prefix=".rffi-", dir=folder.parent) as scratch:
            with Path(scratch, data.name).open("wb") as file:
                for each in saved:
                    samples = each.samples()
                    self._take_room(folder.parent, samples.nbytes)
                    file.write(samples.data)
                    reception = {RECEPTION_KEY: msgspec.to_builtins(each.reception)}
                    captures.append(capture_entry(start, each.frequency, each.time) | reception)
                    each.samples = partial(
                        np.fromfile, data, SAMPLE, len(samples), offset=start * SAMPLE.itemsize
                    )
                    start += len(samples)
            metadata = described(self._rate, captures, receiver, cut_from=self._band)
            Path(scratch, path.name).write_text(json.dumps(metadata, indent=2))
            folder.mkdir(exist_ok=True)
            # Both go into this very folder, even if it is moved between the two.
            target = os.open(folder, os.O_RDONLY)
            try:
                for name in data.name, path.name:
                    os.rename(Path(scratch, name), name, dst_dir_fd=target)
            finally:
                os.close(target)
        self._written[path] = saved

    def _take_room(self, folder: Path, size: int) -> None:
        require_room(folder, size)
        if size > self._bytes_left:
            raise RffiError(f"{folder}: the limit of {MOST_SAVED_BYTES >> 30} GiB is reached")
        self._bytes_left -= size

    def _taken_back(self, path: Path) -> Iterator[_Saved]:
        """Nothing comes back from a folder that has been moved."""
        saved = self._written.pop(path)
        for each in saved:
            self._count(each, -1)
        with suppress(OSError):
            for each in saved:
                samples = each.samples()
                self._bytes_left += samples.nbytes
                yield replace(each, samples=samples.view)
            path.unlink()
            path.with_suffix(DATA).unlink()
            os.removedirs(path.parent)
