# SPDX-License-Identifier: GPL-3.0-or-later
"""Open-set RF fingerprinting: which enrolled device sent each burst, or none of them."""

from .blocks.alerts import access_report, alerts
from .blocks.burst_windower import burst_windower
from .blocks.classifier import classifier
from .blocks.identifier import identifier
from .blocks.outlets import log, mqtt_sink
from .blocks.pdu_identifier import pdu_identifier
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
    "access_report",
    "alerts",
    "burst_windower",
    "calibrate",
    "classifier",
    "enroll",
    "find_recordings",
    "identifier",
    "identify",
    "log",
    "monitor",
    "mqtt_sink",
    "open_source",
    "pdu_identifier",
    "record",
    "recorder",
    "recording_source",
    "revoke",
    "stft_framer",
]
