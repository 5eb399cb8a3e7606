# SPDX-License-Identifier: GPL-3.0-or-later
"""Files in; samples, rate, frequency, device and run out."""

from .agreement import at_model_rate, common_tuning
from .recording import Capture, Recording
from .search import Paths, find_recordings
from .windows import read_batches, read_windows

__all__ = [
    "Capture",
    "Paths",
    "Recording",
    "at_model_rate",
    "common_tuning",
    "find_recordings",
    "read_batches",
    "read_windows",
]
