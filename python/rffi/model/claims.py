# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether each burst is from the device that it claims to be from."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from ..decision import is_far
from ..errors import SettingError
from .rules import Rule
from .verdicts import Verdicts

log = logging.getLogger(__name__)

_LARGEST_POOL = 1000
# These only doubt which device it is. The other reasons make a burst unfit for any claim.
_OPEN_TO_CLAIMS = (None, "ambiguous", "unfamiliar", "clipped", "unread")


class Claims:
    """With a `pool`, the scores are the mean over so many of the claim's latest bursts."""

    def __init__(self, pool: int = 1) -> None:
        if not 1 <= pool <= _LARGEST_POOL:
            raise SettingError(f"pool is {pool}, but must be from 1 to {_LARGEST_POOL}")
        self._recent: dict[str, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=pool))
        self._model_id: str | None = None
        self._has_warned = False

    def check(self, verdicts: Verdicts, claims: Sequence[str | None], rule: Rule) -> None:
        """Add `claimed` to the verdicts, and make each that has one `known` or `impostor`."""
        columns = verdicts.columns
        if columns["model_id"][0] != self._model_id:
            self._model_id = columns["model_id"][0]
            self._recent.clear()
        columns["claimed"] = list(claims)
        places = {name: place for place, name in enumerate(verdicts.devices)}
        for row, claim in enumerate(claims):
            if claim is None or columns["reason"][row] not in _OPEN_TO_CLAIMS:
                continue
            if claim not in places:
                self._warn_of(claim)
                if columns["status"][row] == "known":
                    columns["status"][row], columns["device"][row] = "impostor", None
                continue
            scores, place = verdicts.scores[row], places[claim]
            # A burst that is far off speaks for itself, and must not taint the honest ones.
            if verdicts.is_sound[row] and not is_far(scores[place], rule.threshold):
                self._recent[claim].append(scores.copy())
                scores = np.mean(self._recent[claim], axis=0)
            score = columns["score"][row] = float(scores[place])
            if score > rule.threshold or rule.outranks(scores.min(), score):
                outcome: tuple[str | None, ...] = "impostor", None, None
            elif verdicts.is_sound[row]:
                outcome = "known", None, claim
            else:
                outcome = "unsure", columns["reason"][row] or "unfamiliar", None
            columns["status"][row], columns["reason"][row], columns["device"][row] = outcome
            columns["stranger"][row] = None

    def _warn_of(self, claim: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("A burst claims to be %r, but the model has no device of that name.", claim)
