# SPDX-License-Identifier: GPL-3.0-or-later
"""Letting long work end in good order on Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupts() -> Iterator[list[int]]:
    """Yield a list that gets any SIGINT or SIGTERM, to act at the end. A second acts at once."""
    pending: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM) if is_main}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def defer(number: int, frame: object) -> None:
        pending.append(number)
        restore()

    for number, handler in before.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, defer)
    try:
        yield pending
    finally:
        restore()
    if pending:
        signal.raise_signal(pending[0])
