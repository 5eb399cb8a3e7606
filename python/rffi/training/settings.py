# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user may choose about a training run."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

from ..errors import SettingError
from ..windowing import Segment
from .catalogue import DEFAULT_METHOD, MethodChoice, choose_method
from .method import DefaultMethod

_MOST_CHANNELS = 4096


@dataclass(frozen=True)
class Settings:
    """`method` is a name or a Python file, with any options after it: "kis:batch=32".

    `schedule` is the share of the method's steps to take, and `time_budget` bounds them in
    seconds. A seed repeats a run that the budget does not cut. `channel_plan` has the centre
    frequencies, in Hz, among which devices hop. Without `finder`, only the whole band's power is
    watched for bursts, even where the signals are narrow.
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
    channel_plan: Sequence[float] = ()
    finder: bool = True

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
        self._check_channels()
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

    @property
    def channels(self) -> tuple[float, ...]:
        return tuple(sorted({*map(float, self.channel_plan)}))

    @property
    def may_use_finder(self) -> bool:
        """The published methods take the receiver's samples as they are."""
        is_default = isinstance(self.choice.method, DefaultMethod)
        return self.finder and is_default and self.segment != "continuous"

    def _check_channels(self) -> None:
        if len(self.channels) > _MOST_CHANNELS:
            raise SettingError(f"the channel plan is over the limit of {_MOST_CHANNELS} channels")
        for channel in self.channels:
            if not 1e5 <= channel <= 1e13:
                raise SettingError(
                    f"the channel plan holds {channel:g}, but must be centre frequencies in Hz, "
                    "as in 868.1e6,868.3e6"
                )
        if self.channels and not self.may_use_finder:
            raise SettingError(
                "a channel plan needs the default method, and the finder with --segment bursts"
            )

    def require_exportable(self) -> None:
        if self.choice.method.comparisons_only:
            raise SettingError(
                f"{self.choice.name} needs to know how many devices are on the air, so it makes "
                "no model; use it in `rffi compare`"
            )
