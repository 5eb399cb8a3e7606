# SPDX-License-Identifier: GPL-3.0-or-later
"""What a method is: a network, a way of training it, and a decision rule."""

from collections.abc import Callable
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from torch import nn

from ..framing import Stft
from ..model.rules import Rule
from .evidence import Evidence
from .trainer import Trainer

# Ranges for options.
Count = Annotated[int, Meta(ge=1, le=10**9)]
Weight = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(ge=1e-9, le=1e6)]


class Learned(NamedTuple):
    # Maps float32 (n, *input_shape) to (n, features), each row on its own and at any gain.
    network: nn.Module
    fit_rule: Callable[[Evidence], Rule]
    # From a burst's windows and its device, those of a device that does not exist.
    make_stranger: Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


class Method(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A subclass's fields are its options, and its docstring's first line describes it."""

    window_length: ClassVar[int] = 128
    comparisons_only: ClassVar[bool] = False

    def stft(self) -> Stft | None:
        """The transform ahead of the network, if it does not take IQ samples."""
        return None

    def learn(self, trainer: Trainer) -> Learned:
        raise NotImplementedError
