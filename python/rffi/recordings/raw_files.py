# SPDX-License-Identifier: GPL-3.0-or-later
"""Files that hold samples and nothing else."""

from pathlib import Path

from ..errors import RecordingError, SettingError
from .datatype import parse_datatype
from .names import frequency_and_rate
from .recording import Capture, Recording, count_samples

FORMATS = {"cf32": "cf32_le", "cf64": "cf64_le", "cs16": "ci16_le", "cs8": "ci8", "cu8": "cu8"}
_FORMAT_OF_SUFFIX = {f".{name}": name for name in FORMATS} | {".cfile": "cf32", ".fc32": "cf32"}
# The last four are common for samples, but do not say in which format.
SUFFIXES = {*_FORMAT_OF_SUFFIX, ".bin", ".dat", ".iq", ".raw"}


def open_raw(path: Path, raw_format: str | None) -> Recording:
    choices = ", ".join(FORMATS)
    if raw_format is not None and raw_format not in FORMATS:
        raise SettingError(f"the format is '{raw_format}', but must be one of {choices}")
    named = _FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if named and raw_format and named != raw_format:
        raise RecordingError(f"its name says {named}, not {raw_format}; drop --format or rename it")
    chosen = named or raw_format
    if chosen is None:
        raise RecordingError(
            f"its name does not say how it is stored; if it is raw IQ, give --format ({choices})"
        )
    datatype = parse_datatype(FORMATS[chosen])
    frequency, sample_rate = frequency_and_rate(path)
    capture = Capture(0, count_samples(path, datatype), frequency)
    return Recording(path, path, datatype, sample_rate, (capture,))
