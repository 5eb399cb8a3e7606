# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user may choose about a training run."""

from dataclasses import astuple, dataclass
from functools import cached_property

from ..errors import SettingError
from ..windowing import Segment
from .catalogue import DEFAULT_METHOD, MethodChoice, choose_method


@dataclass(frozen=True)
class Settings:
    """`method` is a name or a Python file, with any options after it: "kis:batch=32".

    `schedule` is the share of the method's steps to take, and `time_budget` bounds them in
    seconds. A seed repeats a run that the budget does not cut.
    """

    method: str = DEFAULT_METHOD
    seed: int = 0
    schedule: float = 1.0
    time_budget: float | None = None
    false_reject: float = 0.02
    segment: Segment | None = None
    window_length: int | None = None
    max_windows: int | None = None
    bfloat16: bool = False

    def __post_init__(self) -> None:
        for name, is_valid, allowed in (
            ("seed", 0 <= self.seed < 2**63, "from 0 to 2^63 - 1"),
            ("schedule", 0 < self.schedule <= 1000, "a share above 0, as in 0.1"),
            ("time_budget", self.time_budget is None or self.time_budget > 0, "above 0 seconds"),
            ("false_reject", 0 < self.false_reject < 1, "between 0 and 1, as in 0.02"),
        ):
            if not is_valid:
                words = name.replace("_", " ")
                raise SettingError(f"{words} is {getattr(self, name)}, but must be {allowed}")
        if stft := self.choice.method.stft():
            stft.over(self.window_samples)

    def __reduce__(self) -> tuple[type, tuple]:
        """Another process loads a method's file for itself."""
        return Settings, astuple(self)

    @cached_property
    def choice(self) -> MethodChoice:
        return choose_method(self.method)

    @property
    def window_samples(self) -> int:
        default = self.choice.method.window_length
        return default if self.window_length is None else self.window_length

    def require_exportable(self) -> None:
        if self.choice.method.comparisons_only:
            raise SettingError(
                f"{self.choice.name} needs to know how many devices are on the air, so it makes "
                "no model; use it in `rffi compare`"
            )
