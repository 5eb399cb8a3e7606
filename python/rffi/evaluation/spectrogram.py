# SPDX-License-Identifier: GPL-3.0-or-later
"""A picture of a recording, with the bursts that were found in it."""

import math
import os
from pathlib import Path

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy import fft, signal

from ..errors import SettingError
from ..files import atomically
from ..recordings import Recording
from ..recordings.finder_rate import found_as_in_training
from ..text import printable

_BINS, _COLUMNS = 128, 1400


def draw_spectrogram(
    recording: Recording, path: str | os.PathLike, start: float = 0, seconds: float = math.inf
) -> None:
    """Write a PNG of so many `seconds` of the file from `start` on."""
    rate = recording.stated_rate()
    end = recording.captures[-1].end if recording.captures else 0
    if not (0 <= start * rate <= end - _BINS and seconds * rate >= _BINS):
        raise SettingError(
            f"{recording.path}: it lasts {end / rate:.6g} s, and that leaves nothing to draw"
        )
    first = round(start * rate)
    end = round(min(end, first + seconds * rate))
    shown = recording.with_captures(each.within(first, end) for each in recording.captures)
    levels = 10 * np.log10(_peak_powers(shown, first, end) + 1e-20)

    figure = Figure(figsize=(12, 4.5), layout="constrained")
    axes = figure.subplots()
    floor, peak = np.percentile(np.maximum(levels, levels.max() - 90), [20, 100])
    extent = first / rate, end / rate, -rate / 2e3, rate / 2e3
    image = axes.imshow(
        levels.T, origin="lower", aspect="auto", extent=extent, vmin=floor, vmax=peak
    )
    figure.colorbar(image, ax=axes, label="dB of full scale", pad=0.01)
    axes.set(xlabel="Seconds", ylabel="kHz from the centre")

    facts = found_as_in_training(shown)[
        ["sample_start", "sample_count", "burst_shift", "bandwidth"]
    ]
    boxes = []
    for place, count, shift, width in facts.tolist():
        # With a bin to spare on each side, so that the line does not hide a narrow burst.
        height = (width + 2 * rate / _BINS) / 1e3
        boxes.append(Rectangle((place / rate, shift / 1e3 - height / 2), count / rate, height))
    outlines = PatchCollection(boxes, facecolor="none", edgecolor="#ff3030", linewidth=0.8)
    axes.add_collection(outlines, autolim=False)
    title = f"{printable(recording.path.name)}: {len(boxes)} bursts, in red boxes"
    axes.set_title(title, parse_math=False)
    with atomically(Path(path)) as scratch:
        figure.savefig(scratch, format="png", dpi=120)


def _peak_powers(recording: Recording, first: int, end: int) -> np.ndarray:
    """(columns, bins). A mean would lose a short burst in a long file."""
    columns = min(_COLUMNS, (end - first) // _BINS)
    taper = signal.get_window("hann", _BINS).astype(np.float32)
    powers = np.zeros((columns, _BINS), np.float32)
    for capture, chunks in recording.read():
        place = capture.start - first
        for chunk in chunks:
            frames = chunk[: len(chunk) // _BINS * _BINS].reshape(-1, _BINS)
            with np.errstate(all="ignore"):
                spectra = np.nan_to_num(
                    np.abs(fft.fft(frames * (taper / taper.sum()))) ** 2, posinf=0
                )
            own = (place + _BINS // 2 + _BINS * np.arange(len(frames))) * columns // (end - first)
            reached, starts = np.unique(own, return_index=True)
            if len(frames):
                powers[reached] = np.maximum(powers[reached], np.maximum.reduceat(spectra, starts))
            place += len(chunk)
    return fft.fftshift(powers, axes=1)
