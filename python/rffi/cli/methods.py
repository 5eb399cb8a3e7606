# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi methods"""

import msgspec

from ..errors import needing_extra
from .terminal import results


def methods() -> None:
    with needing_extra("train"):
        from ..training.catalogue import METHODS
    for name, kind in METHODS.items():
        defaults = msgspec.structs.asdict(kind())
        results.print(f"{name}\n  {kind.__doc__}", soft_wrap=True)
        pairs = ",".join(f"{option}={value}" for option, value in defaults.items())
        results.print(f"  --method {name}:{pairs}\n", soft_wrap=True)
