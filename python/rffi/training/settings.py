# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user may choose about a training run."""

from dataclasses import dataclass

from ..errors import SettingError

METHOD = "virtual-devices"


@dataclass(frozen=True)
class Settings:
    """`time_budget` bounds the fitting, in seconds. A seed repeats a run that it does not cut."""

    method: str = METHOD
    seed: int = 0
    steps: int = 8000
    time_budget: float | None = None
    false_reject: float = 0.02

    def __post_init__(self) -> None:
        for name, is_valid, allowed in (
            ("method", self.method == METHOD, METHOD),
            ("seed", 0 <= self.seed < 2**63, "from 0 to 2^63 - 1"),
            ("steps", self.steps > 0, "at least 1"),
            ("time_budget", self.time_budget is None or self.time_budget > 0, "above 0 seconds"),
            ("false_reject", 0 < self.false_reject < 1, "between 0 and 1, as in 0.02"),
        ):
            if not is_valid:
                words = name.replace("_", " ")
                raise SettingError(f"{words} is {getattr(self, name)}, but must be {allowed}")
