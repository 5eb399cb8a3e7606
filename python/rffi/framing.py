# SPDX-License-Identifier: GPL-3.0-or-later
"""What a network takes: windows of IQ samples, or their STFT frames."""

import msgspec
import numpy as np

from . import rffi_python
from .errors import SettingError


class Stft(msgspec.Struct, frozen=True):
    fft_length: int = 64
    hop: int = 8

    def over(self, window_length: int) -> rffi_python.StftSettings:
        """The settings of the C++ transform, which checks their ranges."""
        try:
            return rffi_python.StftSettings(window_length, self.fft_length, self.hop)
        except ValueError as error:
            raise SettingError(f"the STFT's {error}") from None


def input_shape(window_length: int, stft: Stft | None) -> tuple[int, int]:
    return (stft.fft_length, stft.over(window_length).columns()) if stft else (window_length, 2)


def network_inputs(windows: np.ndarray, stft: Stft | None) -> np.ndarray:
    """complex64 (n, window_length) to float32 (n, *input_shape)."""
    if stft:
        return stft.over(windows.shape[1]).transform(windows)
    return np.ascontiguousarray(windows).view(np.float32).reshape(*windows.shape, 2)
