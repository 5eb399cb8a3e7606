# SPDX-License-Identifier: GPL-3.0-or-later
"""The Burst Windower's front end, called on a recording without a flowgraph."""

from collections.abc import Iterator

import numpy as np

from .. import rffi_python
from ..windowing import Windowing
from .recording import Recording


def read_windows(
    recording: Recording, windowing: Windowing
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each burst's windows, complex64 (n, window_length), and their n records."""
    front_end = rffi_python.FrontEnd(windowing.at_rate(recording.stated_rate()))

    def ready_bursts() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        windows, records = front_end.pull()
        start = 0
        for end in (np.flatnonzero(records["windows_left"] == 0) + 1).tolist():
            yield windows[start:end], records[start:end]
            start = end

    for capture in recording.captures:
        front_end.begin(capture.start)
        for chunk in recording.chunks(capture):
            front_end.push(chunk)
            yield from ready_bursts()
        front_end.end(whole_file=True)
        yield from ready_bursts()
