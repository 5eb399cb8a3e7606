# SPDX-License-Identifier: GPL-3.0-or-later
"""Files in; samples, rate, frequency, device and run out."""

from .agreement import at_model_rate, common_tuning, widest_tuning
from .finding import find_recordings
from .labels import labelled
from .recording import Capture, Recording
from .search import Paths
from .windows import read_bursts

__all__ = [
    "Capture",
    "Paths",
    "Recording",
    "at_model_rate",
    "common_tuning",
    "find_recordings",
    "labelled",
    "read_bursts",
    "widest_tuning",
]
