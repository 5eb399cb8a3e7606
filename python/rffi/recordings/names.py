# SPDX-License-Identifier: GPL-3.0-or-later
"""What a recording's name says about it."""

import re
import unicodedata

from ..errors import SettingError

# A device that is named so is known, but is not the user's, and is never missed.
NEIGHBOUR_PREFIX = "neighbour-"

_NUMBER = r"\d+(?:\.\d+)?"
# Each has the groups `frequency` and perhaps `rate`, as a number and then any unit's prefix.
_TUNINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"gqrx_\d{8}_\d{6}_(?P<frequency>\d+)_(?P<rate>\d+)_fc",
        # Universal Radio Hacker writes a decimal point as an underscore.
        r"-(?P<frequency>\d+(?:[_,]\d+)?[kmg]?)Hz-(?P<rate>\d+(?:[_,]\d+)?[kmg]?)Sps",
        rf"(?<![\da-z.])(?P<frequency>{_NUMBER}[kmg]?)Hz[-_ ](?P<rate>{_NUMBER}[kmg]?)sps",
        rf"(?<![\da-z.])(?P<frequency>{_NUMBER}M)(?:Hz)?_(?P<rate>{_NUMBER}k)(?![a-z])",  # rtl_433
        rf"-f(?P<frequency>{_NUMBER}e\+\d\d)-s(?P<rate>{_NUMBER}e\+\d\d)",  # osmocom_fft
        # hackrf_transfer and the programs that write WAV, whose header has the rate.
        r"(?:_\d{8}_\d{6}Z|^baseband)_(?P<frequency>\d+k?)Hz",
    )
]
_EXPONENTS = {"k": "e3", "m": "e6", "g": "e9"}


def frequency_and_rate(name: str) -> tuple[float | None, float | None]:
    """Only from the forms that tools write: a lone `2m` or `125kHz` could mean anything."""
    for pattern in _TUNINGS:
        if match := pattern.search(name):
            return _value(match["frequency"]), _value(match.groupdict().get("rate"))
    return None, None


def _value(text: str | None) -> float | None:
    if text is None:
        return None
    text = re.sub("[_,]", ".", text.lower())
    return float(text[:-1] + _EXPONENTS.get(text[-1], text[-1]))


def as_label(name: str) -> str:
    # macOS stores accents decomposed, and a name need not be UTF-8 at all.
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
    return name.strip()


def typed_name(name: str) -> str:
    """A device's name as a user gave it."""
    if not (label := as_label(name)):
        raise SettingError("a device's name is empty; give it one")
    return label


def in_order(name: str) -> list[str | int]:
    """A sort key that puts burst_9 before burst_10, so that files follow time."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]{1,99})", name))]
