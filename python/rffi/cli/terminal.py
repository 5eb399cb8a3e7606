# SPDX-License-Identifier: GPL-3.0-or-later
"""Output for people. Names and paths are shown as text, never as markup or escapes."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

results = Console(markup=False, emoji=False, highlight=False)
notes = Console(markup=False, emoji=False, highlight=False, stderr=True)


def printable(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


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


def show_facts(facts: dict[str, object]) -> None:
    for name, value in facts.items():
        results.print(f"{name + ':':18}{printable(value)}", soft_wrap=True)


def hertz(value: float | None, unit: str = "Hz") -> str:
    if value is None:
        return "not stated"
    scale, prefix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:.10g} {prefix}{unit}"


@contextmanager
def progress(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done: a bar on a terminal, lines in a log."""
    quarters_shown = 0
    with Progress(console=notes, disable=not notes.is_terminal) as bar:
        task = bar.add_task(description, total=1)

        def advance(share: float) -> None:
            nonlocal quarters_shown
            bar.update(task, completed=share)
            if not notes.is_terminal and int(share * 4) > quarters_shown:
                quarters_shown = int(share * 4)
                note(f"{description}: {share:.0%}")

        yield advance
