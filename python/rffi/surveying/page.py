# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy
from PIL import Image

from ..errors import RecordingError
from ..fingerprint.kind import ALIKE
from ..fingerprint.traits import COLUMN, TRAITS
from ..pages import write_html
from ..recordings import find_recordings
from ..recordings.formats.sigmf import META
from ..text import megahertz, milliseconds
from .folder import PAGE, SurveyFolder
from .look_alikes import nearest_look_alikes
from .surveyor import Surveyor
from .transmitters import HEADINGS

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"
_WIDTH, _HEIGHT, _LABEL_HEIGHT = 900, 480, 13  # of the map, in its own units
_BINS, _COLUMNS, _RANGE_DB = 64, 420, 45
_MOST_DRAWN = 1 << 15  # samples, beyond which pulses would run together
_PALETTE = [(0, 0, 4), (81, 18, 124), (183, 55, 121), (252, 137, 97), (252, 253, 191)]


class _Picture(NamedTuple):
    url: str
    seconds: float
    sample_rate: float
    frequency: float


class _Axis(NamedTuple):
    """From `low` to `high`, over so many units of the map."""

    low: float
    high: float
    size: float

    def place(self, values: np.ndarray | float) -> np.ndarray:
        return np.round((np.asarray(values) - self.low) / (self.high - self.low) * self.size, 1)

    def ticks(self) -> Iterator[tuple[float, float]]:
        """Round values, each with its place."""
        rough = (self.high - self.low) / 10
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        for value in np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * step:
            yield value, float(self.place(value))


def write_page(surveyor: Surveyor, folder: SurveyFolder) -> None:
    rows, sightings = surveyor.transmitters(), [*surveyor.census.by_transmitter()]
    frequencies = np.concatenate([own["burst_freq"] for own in sightings] or [np.zeros(1)])
    margin = np.ptp(frequencies) / 20 + 5e3
    upwards = _Axis(frequencies.min() - margin, frequencies.max() + margin, _HEIGHT)
    across = _Axis(0, max(surveyor.timeline.seconds, 1e-3), _WIDTH)
    unit, size = next(
        (unit, size)
        for unit, size in (("Days", 86400), ("Hours", 3600), ("Minutes", 60), ("Seconds", 1))
        if size == 1 or across.high > 3 * size
    )
    marks = [
        sorted({*zip(across.place(own["start"]), upwards.place(own["burst_freq"]), strict=True)})
        for own in sightings
    ]
    write_html(
        Path(__file__).with_name("page.html"),
        folder.path / PAGE,
        rows=rows,
        headings=[*HEADINGS, *["Device"] * any(row.device for row in rows)],
        unlisted=surveyor.timeline.serial - sum(row.bursts for row in rows),
        colours=_COLOURS,
        marks=marks,
        labels=_spread_out(np.array([own[-1][1] for own in marks])),
        width=_WIDTH,
        height=_HEIGHT,
        time_unit=unit,
        time_ticks=[*across._replace(high=across.high / size).ticks()],
        frequency_ticks=[*upwards.ticks()],
        pictures=[_picture(folder.row(row.number)) for row in rows],
        look_alikes=nearest_look_alikes(rows, surveyor.tuning),
        alike=ALIKE,
        units={name: TRAITS[column].unit for name, column in COLUMN.items()},
        megahertz=megahertz,
        milliseconds=milliseconds,
    )


def _spread_out(places: np.ndarray) -> np.ndarray:
    """Labels' places, moved apart as far as the map's height allows."""
    order, step = places.argsort(), min(_LABEL_HEIGHT, _HEIGHT / max(len(places), 1))
    room = step * np.arange(len(places))
    spread = np.empty_like(places)
    raised = np.maximum.accumulate(places[order] - room)
    spread[order] = np.minimum(raised, _HEIGHT - step * (len(places) - 1)) + room
    return spread.round(1)


def _picture(folder: Path) -> _Picture | None:
    """The spectrogram of a saved burst of the usual length, unless none is there."""
    with suppress(RecordingError, ValueError):
        [recording] = find_recordings(
            max(folder.glob(f"*/*{META}"), key=lambda p: p.stat().st_size)
        )
        capture = sorted(recording.captures, key=lambda c: c.count)[len(recording.captures) // 2]
        [(_, chunks)] = [(c, [*each]) for c, each in recording.with_captures([capture]).read()]
        samples, rate = np.trim_zeros(np.concatenate(chunks))[:_MOST_DRAWN], recording.stated_rate()
        frames = np.lib.stride_tricks.sliding_window_view(samples, _BINS)
        frames = frames[np.linspace(0, len(frames) - 1, _COLUMNS).astype(int)]
        spectra = scipy.fft.fftshift(scipy.fft.fft(frames * np.hanning(_BINS), 2 * _BINS), axes=1)
        levels = 20 * np.log10(np.abs(spectra.T[::-1]) + 1e-20)
        shades = (1 + (levels - levels.max()) / _RANGE_DB).clip(0, 1)
        image = Image.fromarray((63 * shades).astype(np.uint8))
        stops = np.linspace(0, 63, len(_PALETTE))
        colours = [np.interp(np.arange(64), stops, own) for own in zip(*_PALETTE, strict=True)]
        image.putpalette(np.transpose(colours).astype(np.uint8).tobytes())
        image.save(file := io.BytesIO(), "png", compress_level=3)
        url = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        return _Picture(url, len(samples) / rate, rate, capture.frequency or 0)
    return None
