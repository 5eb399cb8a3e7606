# SPDX-License-Identifier: GPL-3.0-or-later
"""How samples are stored, under SigMF's names."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..errors import RecordingError


@dataclass(frozen=True)
class Datatype:
    name: str
    component: np.dtype

    @property
    def sample_size(self) -> int:
        return 2 * self.component.itemsize

    def decode(self, components: np.ndarray) -> np.ndarray:
        """Interleaved I and Q as complex64, with an integer's full scale at 1."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = components.astype(np.float32, copy=False)
        if self.component.kind != "f":
            full_scale = 2.0 ** (8 * self.component.itemsize - 1)
            if self.component.kind == "u":
                values -= full_scale - 0.5
            values /= full_scale
        return values.view(np.complex64)


@cache
def parse_datatype(name: str) -> Datatype:
    match = re.fullmatch(r"([cr])(f32|f64|[iu](?:8|16|32))(_le|_be)?", name.strip().lower())
    if not match:
        raise RecordingError(f"'{name}' is not a SigMF datatype, such as cf32_le or cu8")
    if match[1] == "r":
        raise RecordingError(f"it holds real samples ({name}); record complex IQ samples")
    order = ">" if match[3] == "_be" else "<"
    return Datatype(match[0], np.dtype(f"{order}{match[2][0]}{int(match[2][1:]) // 8}"))
