# SPDX-License-Identifier: GPL-3.0-or-later
"""A number for each stranger, which stays with it when it returns."""

import numpy as np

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
        self._means, self._groups = np.empty((0, 0)), np.zeros(MOST_STRANGERS, int)
        self._counts, self._heard = np.zeros((2, MOST_STRANGERS))

    def number(self, groups: np.ndarray, values: np.ndarray, precisions: np.ndarray) -> list[int]:
        """The number of each burst's sender. No number is shared between two `groups`.

        `values` and `precisions` are (bursts, traits). A trait that was not read is NaN.
        """
        if not self._numbers:
            self._means = np.zeros((MOST_STRANGERS, values.shape[1]))
        return list(map(self._take, groups.tolist(), values, precisions))

    def _take(self, group: int, values: np.ndarray, precisions: np.ndarray) -> int:
        held = len(self._numbers)
        counts = np.minimum(self._counts[:held], _MEMORY)
        squares = np.fmax(np.square(self._means[:held] - values), 0) @ precisions / (1 + 1 / counts)
        is_near = (squares <= _REACH**2) & (self._groups[:held] == group)
        # One that is often heard outbids an outlier of its own that came before.
        costs = np.where(is_near, squares - 4 * np.log(counts), np.inf)
        place = int(costs.argmin()) if held else 0
        if not held or np.isinf(costs[place]):
            place = self._make_room()
            self._means[place], self._groups[place], self._counts[place] = values, group, 0
        self._clock += 1
        self._counts[place] += 1
        self._heard[place] = self._clock
        mean = np.where(np.isnan(self._means[place]), values, self._means[place])
        step = (values - mean) / min(self._counts[place], _MEMORY)
        self._means[place] = np.where(np.isnan(step), mean, mean + step)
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
