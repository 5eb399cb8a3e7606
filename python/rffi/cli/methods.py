# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi methods"""

import msgspec

from ..errors import RffiError
from .terminal import results


def methods() -> None:
    from ..training.catalogue import METHODS, method_named

    for name in METHODS:
        try:
            kind = method_named(name)
        except RffiError as error:
            results.print(f"{name}\n  {error}\n", soft_wrap=True)
            continue
        defaults = msgspec.structs.asdict(kind())
        results.print(f"{name}\n  {kind.__doc__}", soft_wrap=True)
        pairs = ",".join(f"{option}={value}" for option, value in defaults.items())
        results.print(f"  --method {name}:{pairs}\n", soft_wrap=True)
