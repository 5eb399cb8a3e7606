# SPDX-License-Identifier: GPL-3.0-or-later
"""Users' names and paths, made safe to show."""


def printable(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
