# SPDX-License-Identifier: GPL-3.0-or-later
"""A number for each stranger, which stays with it when it returns."""

import numpy as np

from .verdicts import Verdicts

MOST_STRANGERS = 256
# How far a burst may lie from its stranger's mean, in deviations.
_REACH = 3.0
# The mean follows about this many of the latest bursts, and so a drifting oscillator.
_MEMORY = 30
# Until it has been heard this often, a stranger may be a stray burst of an enrolled device.
REGULAR = 3


class Strangers:
    """When full, it forgets the longest silent, stray bursts first. No number is reused."""

    def __init__(self) -> None:
        self._next_number, self._clock = 1, 0
        self.forget()

    def forget(self) -> None:
        self._numbers: list[int] = []
        self._means = np.empty((0, 0))
        self._counts, self._heard = np.zeros((2, MOST_STRANGERS))

    def number(self, verdicts: Verdicts) -> None:
        """Fill in their `stranger`. Only the default method's fingerprints can be compared."""
        if verdicts.trust is None or "unknown" not in verdicts.columns["status"]:
            return
        if not self._numbers:
            self._means = np.zeros((MOST_STRANGERS, verdicts.fingerprints.shape[1]))
        trust = np.where(np.isnan(verdicts.fingerprints), 0, verdicts.trust)
        fingerprints = np.nan_to_num(verdicts.fingerprints)
        for row, status in enumerate(verdicts.columns["status"]):
            if status == "unknown":
                verdicts.columns["stranger"][row] = self._take(fingerprints[row], trust[row])

    def _take(self, fingerprint: np.ndarray, trust: np.ndarray) -> int:
        held = len(self._numbers)
        counts = np.minimum(self._counts[:held], _MEMORY)
        squares = np.square(self._means[:held] - fingerprint) @ trust / (1 + 1 / counts)
        # One that is often heard outbids an outlier of its own that came before.
        costs = np.where(squares <= _REACH**2, squares - 4 * np.log(counts), np.inf)
        place = int(costs.argmin()) if held else 0
        if not held or np.isinf(costs[place]):
            place = self._make_room()
            self._means[place], self._counts[place] = fingerprint, 0
        self._clock += 1
        self._counts[place] += 1
        self._heard[place] = self._clock
        step = np.minimum(trust, 1) / min(self._counts[place], _MEMORY)
        self._means[place] += step * (fingerprint - self._means[place])
        return self._numbers[place]

    def _make_room(self) -> int:
        if (place := len(self._numbers)) < MOST_STRANGERS:
            self._numbers.append(0)
        else:
            is_regular = self._counts >= REGULAR
            # A quarter stays open to newcomers, which could otherwise never return in time.
            is_kept = is_regular & (is_regular.sum() < 0.75 * MOST_STRANGERS)
            place = int(np.where(is_kept, np.inf, self._heard).argmin())
        self._numbers[place], self._next_number = self._next_number, self._next_number + 1
        return place
