# SPDX-License-Identifier: GPL-3.0-or-later
"""What a recording's name and folder say about it."""

import os
import re
import unicodedata
from pathlib import Path

_ORACLE = re.compile(r"WiFi_air_X310_([0-9A-Z]+)_(\d+ft_run\d+)", re.IGNORECASE)
_ORACLE_DEMODULATED = re.compile(r"Demod_WiFi_cable_X310_\w+_(IQ#\d+)_(run\d+)", re.IGNORECASE)
_RTL_433 = re.compile(r"_(\d+(?:\.\d+)?)M_(\d+(?:\.\d+)?)k$")


def device_and_run(path: Path) -> tuple[str, str]:
    """From an ORACLE name; otherwise the file's folder, and the folder above that."""
    if match := _ORACLE.fullmatch(path.stem) or _ORACLE_DEMODULATED.fullmatch(path.stem):
        return match[1].upper(), match[2].lower()
    # Not resolve(): a link's own name and place are the user's label.
    folder = Path(os.path.normpath(path.absolute())).parent
    return _label(folder.name), _label(folder.parent.name)


def _label(name: str) -> str:
    # macOS stores accents decomposed, and a name need not be UTF-8 at all.
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def frequency_and_rate(path: Path) -> tuple[float | None, float | None]:
    """From a name as rtl_433 writes it, such as g001_433.92M_250k.cu8."""
    if match := _RTL_433.search(path.stem):
        return float(f"{match[1]}e6"), float(f"{match[2]}e3")
    return None, None


def in_order(name: str) -> list[str | int]:
    """A sort key that puts burst_9 before burst_10, so that files follow time."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d+)", name))]
