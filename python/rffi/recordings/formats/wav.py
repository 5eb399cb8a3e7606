# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV files with I in the left channel and Q in the right."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from ...errors import RecordingError, parsing
from ..names import frequency_and_rate
from ..plausibility import require_quadrature
from ..recording import Capture, Recording
from ..stores import Reader
from .hints import Hints

_KIND = "a WAV file"
_HIGHEST_AUDIO_RATE = 48_000
_PROBE_SAMPLES = 1 << 16


@dataclass(frozen=True, slots=True)
class _WavStore:
    path: Path
    format: str

    @contextmanager
    def open(self) -> Iterator[Reader]:
        with _opened(self.path) as sound:
            yield lambda start, count: _pairs(sound, start, count).view(np.complex64).ravel()


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    with path.open("rb") as file:  # soundfile cannot encode every name.
        with parsing(_KIND):
            sound = soundfile.SoundFile(file.fileno(), closefd=False)
        with sound:
            yield sound


def _pairs(sound: soundfile.SoundFile, start: int, count: int) -> np.ndarray:
    with parsing(_KIND):
        sound.seek(start)
        return sound.read(count, dtype="float32")


def read(path: Path, hints: Hints) -> list[Recording]:
    frequency, _ = frequency_and_rate(path.name)
    with _opened(path) as sound:
        if sound.channels != 2 or not sound.subtype.startswith(("PCM", "FLOAT", "DOUBLE")):
            raise RecordingError(
                f"it is audio (channels: {sound.channels}, coding: {sound.subtype}); IQ needs two "
                "channels of plain samples, so record the baseband"
            )
        probe = _pairs(sound, max(sound.frames - _PROBE_SAMPLES, 0) // 2, _PROBE_SAMPLES)
        require_quadrature(probe.ravel())
        if sound.samplerate <= _HIGHEST_AUDIO_RATE and not frequency and _are_alike(probe):
            raise RecordingError(
                "it is stereo audio: its channels move together; record the baseband"
            )
        store = _WavStore(path, f"WAV {sound.subtype}")
        return [Recording(path, store, sound.samplerate, (Capture(0, sound.frames, frequency),))]


def _are_alike(pairs: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        return len(pairs) > 256 and abs(np.corrcoef(pairs.T)[0, 1]) > 0.5
