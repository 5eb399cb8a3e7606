# SPDX-License-Identifier: GPL-3.0-or-later
"""Output for people. Names and paths are shown as text, never as markup or escapes."""

import logging
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.live import Live
from rich.progress import Progress
from rich.table import Table

from ..text import duration, printable

results = Console(markup=False, emoji=False, highlight=False)
notes = Console(markup=False, emoji=False, highlight=False, stderr=True)


def note(message: str) -> None:
    notes.print(printable(message), soft_wrap=True)


class NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # The blocks log only the errors that a command goes on to raise.
        if record.levelno < logging.ERROR:
            note(record.getMessage())


def table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    """Names in the first column, and figures aligned to the right in the others."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        grid.add_column(printable(heading), justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(printable, row))
    return grid


def at_full_width(grid: Table) -> Table:
    """A figure that is folded over two lines misleads."""
    grid.width = results.measure(grid, options=results.options.update_width(10_000)).maximum
    return grid


def show_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    results.print(at_full_width(table(headings, rows)), crop=False)


def show_facts(facts: dict[str, object]) -> None:
    for name, value in facts.items():
        results.print(f"{name + ':':18}{printable(value)}", soft_wrap=True)


def count_statuses(statuses: Counter[str]) -> str:
    return ", ".join(f"{statuses[status]} {status}" for status in ("known", "unknown", "unsure"))


@contextmanager
def stopping_as_on_ctrl_c() -> Iterator[None]:
    """For commands whose normal end is to be stopped, perhaps by a service manager."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that rewrites one line on a terminal, or adds one to a log now and then."""
    logged_at = time.monotonic()
    with Live(console=notes, transient=True, auto_refresh=False) as line:

        def show(text: str) -> None:
            nonlocal logged_at
            if notes.is_terminal:
                line.update(text, refresh=True)
            elif time.monotonic() > logged_at + 5:
                logged_at = time.monotonic()
                note(text)

        yield show


@contextmanager
def progress(description: str, logged: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done: a bar on a terminal, lines in a log."""
    quarters_shown, first = 0, None
    with Progress(console=notes, transient=not logged, disable=not notes.is_terminal) as bar:
        task = bar.add_task(description, total=1)

        def advance(share: float) -> None:
            nonlocal quarters_shown, first
            # A resumed run does not start at 0.
            first = first or (time.monotonic(), share)
            bar.update(task, completed=share)
            if logged and not notes.is_terminal and int(share * 4) > quarters_shown:
                quarters_shown = int(share * 4)
                left = ""
                if first[1] < share < 1:
                    seconds = (time.monotonic() - first[0]) * (1 - share) / (share - first[1])
                    left = f", {duration(seconds)} left"
                note(f"{description}: {share:.0%}{left}")

        yield advance
