# SPDX-License-Identifier: GPL-3.0-or-later
"""The STFT Framer, with keyword settings."""

from .. import rffi_python
from ..framing import Stft


class stft_framer(rffi_python.stft_framer):
    """A window in, a frame out: by default 768 samples to 64 frequencies by 89 times."""

    def __init__(self, window_length: int = 768, fft_length: int = 64, hop: int = 8) -> None:
        super().__init__(Stft(fft_length, hop).over(window_length))
