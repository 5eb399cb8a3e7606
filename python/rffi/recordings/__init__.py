# SPDX-License-Identifier: GPL-3.0-or-later
"""Files in; samples, rate, frequency, device and run out."""

from .recording import Capture, Recording
from .search import Paths, find_recordings
from .windows import read_windows

__all__ = ["Capture", "Paths", "Recording", "find_recordings", "read_windows"]
