# SPDX-License-Identifier: GPL-3.0-or-later
"""What a method is: a network, a way of training it, and a decision rule."""

from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta, Struct

from ..framing import Stft

if TYPE_CHECKING:
    from .neural.job import Learned
    from .neural.trainer import Trainer

# Ranges for options.
Count = Annotated[int, Meta(ge=1, le=10**9)]
Weight = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(ge=1e-9, le=1e6)]


class Method(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A subclass's fields are its options, and its docstring's first line describes it."""

    window_length: ClassVar[int] = 128
    comparisons_only: ClassVar[bool] = False

    def stft(self) -> Stft | None:
        """The transform ahead of the network, if it does not take IQ samples."""
        return None

    def learn(self, trainer: "Trainer") -> "Learned":
        raise NotImplementedError


class DefaultMethod(Method, frozen=True, kw_only=True):
    """The default: sorts bursts into kinds, and reads each kind's physical traits. No network."""

    # For Doppler and cloned oscillators.
    ignore_offset: bool = False
    # The deviation of a carrier from one run to the next. 0 takes it from the oscillator's class.
    drift_hz: Annotated[float, Meta(ge=0, le=1e9)] = 0.0
