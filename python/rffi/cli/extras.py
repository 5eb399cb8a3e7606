# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports that need one of the optional sets of packages."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import RffiError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise RffiError(
            f"this needs {error.name}; in gr-rffi's source, run: pip install '.[{extra}]'"
        ) from None
