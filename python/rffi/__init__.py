# SPDX-License-Identifier: GPL-3.0-or-later
"""Open-set RF fingerprinting: which enrolled device sent each burst, or none of them."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `rffi --help` is quick and `rffi doctor` runs where they fail.
_NAMES_IN = {
    "blocks.alerts": ("access_report", "alerts"),
    "blocks.burst_windower": ("burst_finder", "burst_windower"),
    "blocks.classifier": ("classifier",),
    "blocks.identifier": ("identifier",),
    "blocks.outlets": ("log", "mqtt_sink"),
    "blocks.pdu_identifier": ("pdu_identifier",),
    "blocks.recorder": ("recorder",),
    "blocks.recording_source": ("recording_source",),
    "blocks.replay": ("identify",),
    "blocks.stft_framer": ("stft_framer",),
    "errors": ("RffiError",),
    "live": ("monitor", "open_source", "record"),
    "model": ("Model",),
    "model.editing": ("calibrate", "enroll", "rename", "revoke"),
    "receiver": ("Receiver",),
    "recordings": ("find_recordings",),
    "surveying": ("name_transmitters", "survey"),
}
_MODULE_OF = {name: module for module, names in _NAMES_IN.items() for name in names}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
