# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower's front end, called on a recording without a flowgraph."""

import math
from collections.abc import Iterator

import numpy as np

from .. import rffi_python
from ..windowing import Windowing
from .recording import Recording


def read_batches(
    recording: Recording, windowing: Windowing, target: rffi_python.Channel | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the windows of some whole bursts, complex64 (n, window_length), and n records."""
    front_end = rffi_python.FrontEnd(windowing.at_rate(recording.stated_rate(), target=target))

    def ready() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        windows, records = front_end.pull()
        if len(windows):
            yield windows, records

    for capture in recording.captures:
        front_end.begin(capture.start, capture.frequency or math.nan)
        for chunk in recording.chunks(capture):
            front_end.push(chunk)
            yield from ready()
        front_end.end(whole_file=True)
        yield from ready()


def read_windows(
    recording: Recording, windowing: Windowing
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As read_batches(), one burst at a time."""
    for windows, records in read_batches(recording, windowing):
        start = 0
        for end in (np.flatnonzero(records["windows_left"] == 0) + 1).tolist():
            yield windows[start:end], records[start:end]
            start = end
