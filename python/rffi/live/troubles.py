# SPDX-License-Identifier: GPL-3.0-or-later
"""Saying once what a stream's health shows to be wrong. After that it is only counted."""

import logging
from collections.abc import Mapping
from typing import Any

log = logging.getLogger(__name__)

# By the key of the health that shows each.
_SENTENCES = {
    "shed": "Bursts come faster than they are judged or read, so some are shed.",
    "overflows": "The source overflowed, and samples were lost.",
    "clipped": "The signal is clipping, which blurs fingerprints: lower the gain.",
    "converted": "The stream is shifted or resampled to the model's tuning.",
}


class Troubles:
    def __init__(self) -> None:
        self._unsaid = dict(_SENTENCES)

    def say(self, health: Mapping[str, Any]) -> None:
        for key in [key for key in self._unsaid if health[key]]:
            log.warning(self._unsaid.pop(key))
