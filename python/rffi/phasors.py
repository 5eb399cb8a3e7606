# SPDX-License-Identifier: GPL-3.0-or-later
"""Complex exponentials, quickly."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def phasor(angle: ArrayLike) -> NDArray[np.complex64]:
    # Single-precision sine and cosine are vectorised; the complex exponential is not.
    turns = np.asarray(angle) / (2 * np.pi)
    wrapped = np.asarray((turns - np.rint(turns)) * (2 * np.pi), np.float32)
    result = np.empty(wrapped.shape, np.complex64)
    result.real, result.imag = np.cos(wrapped), np.sin(wrapped)
    return result
