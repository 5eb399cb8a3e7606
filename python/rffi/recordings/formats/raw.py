# SPDX-License-Identifier: GPL-3.0-or-later
"""Files that hold samples and nothing else."""

from pathlib import Path

from ...errors import RecordingError, SettingError
from ..datatype import parse_datatype
from ..names import frequency_and_rate
from ..plausibility import require_plausible
from ..recording import Capture, Recording
from ..stores import ByteStore, PlainFile, whole_samples
from . import file_meta
from .hints import Hints

FORMATS = {
    "cf32": "cf32_le",
    "cf64": "cf64_le",
    "cs16": "ci16_le",
    "cu16": "cu16_le",
    "cs8": "ci8",
    "cu8": "cu8",
}
_OTHER_NAMES = {
    "cf32": ("cfile", "fc32", "32fc", "complex"),
    "cf64": ("fc64", "64fc"),
    # Universal Radio Hacker counts the bits of I and Q together.
    "cs16": ("sc16", "16sc", "ci16", "complex32s"),
    "cu16": ("complex32u",),
    "cs8": ("sc8", "8sc", "ci8", "complex16s"),
    "cu8": ("8uc", "complex16u"),
}
_FORMAT_OF_SUFFIX = {
    f".{name}": key for key, names in _OTHER_NAMES.items() for name in (key, *names)
}
# The last four are common for samples, but do not say in which format.
SUFFIXES = (*_FORMAT_OF_SUFFIX, ".bin", ".dat", ".iq", ".raw")


def read(path: Path, hints: Hints) -> list[Recording]:
    if file_meta.has_header(path):
        return file_meta.read(path, hints)
    datatype = parse_datatype(FORMATS[_format_of(path, hints.raw_format)])
    store = ByteStore(PlainFile(path), datatype)
    count = whole_samples(path, path.stat().st_size, datatype.sample_size)
    require_plausible(store, count)
    frequency, sample_rate = frequency_and_rate(path.name)
    return [Recording(path, store, sample_rate, (Capture(0, count, frequency),))]


def _format_of(path: Path, given: str | None) -> str:
    choices, name = ", ".join(FORMATS), path.name.lower()
    if given is not None and given not in FORMATS:
        raise SettingError(f"the format is '{given}', but must be one of {choices}")
    is_from_gqrx = name.startswith("gqrx_") and name.endswith("_fc.raw")
    named = "cf32" if is_from_gqrx else _FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if named and given and named != given:
        raise RecordingError(f"its name says {named}, not {given}; drop --format or rename it")
    if chosen := named or given:
        return chosen
    raise RecordingError(
        f"its name does not say how it is stored; if it is raw IQ, give --format ({choices})"
    )
