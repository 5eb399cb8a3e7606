# SPDX-License-Identifier: GPL-3.0-or-later
"""Open-set RF fingerprinting: which enrolled device sent each burst, or none of them."""

from .blocks.burst_windower import burst_windower
from .blocks.classifier import classifier
from .blocks.identifier import identifier
from .blocks.recorder import recorder
from .blocks.recording_source import recording_source
from .blocks.replay import identify
from .blocks.stft_framer import stft_framer
from .errors import RffiError
from .live import monitor, open_source, record
from .model import Model
from .model.editing import calibrate, enroll, revoke
from .receiver import Receiver
from .recordings import find_recordings

__all__ = [
    "Model",
    "Receiver",
    "RffiError",
    "burst_windower",
    "calibrate",
    "classifier",
    "enroll",
    "find_recordings",
    "identifier",
    "identify",
    "monitor",
    "open_source",
    "record",
    "recorder",
    "recording_source",
    "revoke",
    "stft_framer",
]
