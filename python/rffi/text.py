# SPDX-License-Identifier: GPL-3.0-or-later
"""Values as text for people. Users' names and paths are made safe to show."""


def printable(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def as_cell(value: object) -> object:
    """For a CSV file. A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def hertz(value: float | None, unit: str = "Hz") -> str:
    if value is None:
        return "not stated"
    scale, prefix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:.10g} {prefix}{unit}"


def family_name(family: str) -> str:
    return family.upper() if family in ("ook", "fsk") else family


def megahertz(value: float) -> str:
    """To 100 Hz, which tells most units of one model apart."""
    return f"{value / 1e6:.4f}"


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def period(seconds: float) -> str:
    return milliseconds(seconds) if seconds < 10 else duration(seconds)


def duration(seconds: float) -> str:
    for unit, size in ("days", 86400), ("hours", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"
