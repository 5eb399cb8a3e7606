# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated recordings on disk, as SigMF or laid out like the ORACLE data set."""

import json
from collections.abc import Iterable
from pathlib import Path

from sigmf import SigMFFile

from ..recordings.formats.sigmf import DATA, META
from ..recordings.marks import Mark
from .air import Band
from .impairments import Samples

Stretches = Iterable[tuple[Samples, bool]]

_DESCRIPTION = "Simulated by gr-rffi"


def device_name(number: int) -> str:
    return f"device-{number}"


def write_sigmf(folder: Path, device: int, run: int, band: Band, heard: Stretches) -> None:
    """runN/device-N/recording.sigmf-*"""
    name = device_name(device)
    marked = ((x, [Mark(0, len(x), name)] * is_burst) for x, is_burst in heard)
    write_marked(folder / f"run{run}" / name, band, marked)


def write_marked(folder: Path, band: Band, heard: Iterable[tuple[Samples, list[Mark]]]) -> None:
    """recording.sigmf-*, with an annotation on each burst."""
    stem = folder / "recording"
    marks, _ = _write_samples(stem, heard, "<c8")
    metadata = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": band.sample_rate,
            "core:description": _DESCRIPTION,
        },
        "captures": [{"core:sample_start": 0, "core:frequency": band.frequency}],
        "annotations": list(map(_annotation, marks)),
    }
    SigMFFile(metadata, data_file=stem.with_suffix(DATA)).tofile(stem.with_suffix(META))


def write_oracle(folder: Path, device: int, run: int, band: Band, heard: Stretches) -> None:
    """With ORACLE's quirks: a wrapped object, and complex128 samples declared as cf32."""
    stem = folder / "2ft" / f"WiFi_air_X310_{device:07d}_2ft_run{run}"
    _, total = _write_samples(stem, ((x, []) for x, _ in heard), "<c16")
    metadata = {
        "global": {
            "core:datatype": "cf32",
            "core:sample_rate": band.sample_rate,
            "core:version": "0.02",
            "core:description": _DESCRIPTION,
        },
        "captures": [{"core:sample_start": 0, "frequency": band.frequency}],
        "annotations": [{"core:sample_start": 0, "core:sample_count": total}],
    }
    wrapped = {"data_file": stem.name + DATA, "_metadata": metadata}
    stem.with_suffix(META).write_text(json.dumps(wrapped, indent=2))


def _annotation(mark: Mark) -> dict[str, object]:
    place = {"core:sample_start": mark.start, "core:sample_count": mark.length}
    band = {"core:freq_lower_edge": mark.low, "core:freq_upper_edge": mark.high}
    return {**place, **(band if mark.low > 0 else {}), "core:label": mark.device}


def _write_samples(
    stem: Path, heard: Iterable[tuple[Samples, list[Mark]]], dtype: str
) -> tuple[list[Mark], int]:
    """Returns the marks by their places in the file, and the number of samples."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    placed, total = [], 0
    with stem.with_suffix(DATA).open("wb") as file:
        for samples, marks in heard:
            placed += [mark._replace(start=total + mark.start) for mark in marks]
            file.write(samples.astype(dtype).tobytes())
            total += len(samples)
    return placed, total
