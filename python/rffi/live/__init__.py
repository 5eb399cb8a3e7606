# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios and streams, and the flowgraphs that record or watch them."""

from .monitoring import Update, monitor
from .recording import record
from .source import Setup, Source
from .spec import open_source

__all__ = ["Setup", "Source", "Update", "monitor", "open_source", "record"]
