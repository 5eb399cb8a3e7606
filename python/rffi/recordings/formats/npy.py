# SPDX-License-Identifier: GPL-3.0-or-later
"""NumPy's .npy files."""

from pathlib import Path
from typing import Any

from numpy.lib import format as npy

from ...errors import parsing
from ..recording import Recording
from .arrays import MappedArray, as_recording
from .hints import Hints


def read(path: Path, hints: Hints) -> list[Recording]:
    with parsing("a .npy file"), path.open("rb") as file:
        read_header: Any = (
            npy.read_array_header_1_0
            if npy.read_magic(file) == (1, 0)
            else npy.read_array_header_2_0
        )
        shape, is_fortran, dtype = read_header(file)
        array = MappedArray(path, file.tell(), shape, dtype, is_fortran)
    return [as_recording(array.as_array(), hints)]
