# SPDX-License-Identifier: GPL-3.0-or-later
"""Which device sent what, and in which run."""

import logging
from collections.abc import Sequence

from ...errors import RecordingError
from ..recording import Recording

log = logging.getLogger(__name__)


def labelled(recordings: Sequence[Recording]) -> list[Recording]:
    """Those that name a device, for work that needs to know the sender."""
    kept = [recording for recording in recordings if recording.device]
    if recordings and not kept:
        raise RecordingError(f"{recordings[0].path}: no label names its device; see --labels")
    if len(kept) < len(recordings):
        log.warning("Recordings with no label, and so left out: %d", len(recordings) - len(kept))
    return kept
