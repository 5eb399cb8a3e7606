# SPDX-License-Identifier: GPL-3.0-or-later
"""Metadata and label files, as text."""

import json
from pathlib import Path
from typing import Any

from ..errors import RecordingError, parsing

LARGEST_TEXT = 64 << 20


def require_size(size: int) -> None:
    if size > LARGEST_TEXT:
        raise RecordingError(f"it is over the limit of {LARGEST_TEXT >> 20} MiB; split it")


def read_text(path: Path) -> str:
    require_size(path.stat().st_size)
    return as_text(path.read_bytes())


def as_text(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise RecordingError("it is not Unicode text; save it as UTF-8") from None


def parse_json(text: str) -> Any:
    """With the keys in lower case."""
    with parsing("JSON"):
        return json.loads(text, object_pairs_hook=lambda pairs: {k.lower(): v for k, v in pairs})
