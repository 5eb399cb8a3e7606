# SPDX-License-Identifier: GPL-3.0-or-later
"""Which device sent what, and in which run."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ...errors import RecordingError
from ..marks import Marks
from ..recording import Recording
from ..windows import same_samples

log = logging.getLogger(__name__)


def labelled(recordings: Sequence[Recording]) -> list[Recording]:
    """Those that name a device, for work that needs to know the sender."""
    kept = [recording for recording in recordings if recording.device]
    if recordings and not kept:
        raise RecordingError(f"{recordings[0].path}: no label names its device; see --labels")
    if len(kept) < len(recordings):
        log.warning("Recordings with no label, and so left out: %d", len(recordings) - len(kept))
    return kept


def as_one_device(recordings: Sequence[Recording], name: str) -> list[Recording]:
    """Of a marked file, it gets the bursts of those devices that are among the recordings."""
    renamed = []
    for views in same_samples(recordings):
        first, devices = recordings[views[0]], {recordings[view].device for view in views}
        marks = first.marks and Marks.of(
            [
                mark._replace(device=name if mark.device in devices else "")
                for mark in first.marks.in_order
            ]
        )
        renamed.append(replace(first, device=name, marks=marks))
    return renamed
