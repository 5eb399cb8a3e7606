# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated recordings on disk, as SigMF or laid out like the ORACLE data set."""

import json
from collections.abc import Iterable
from pathlib import Path

from sigmf import SigMFFile

from ..recordings.formats.sigmf import DATA, META
from .impairments import Samples
from .waveforms import Waveform

Stretches = Iterable[tuple[Samples, bool]]

_DESCRIPTION = "Simulated by gr-rffi"


def device_name(number: int) -> str:
    return f"device-{number}"


def write_sigmf(folder: Path, device: int, run: int, waveform: Waveform, heard: Stretches) -> None:
    """runN/device-N/recording.sigmf-*, with an annotation on each burst."""
    name = device_name(device)
    stem = folder / f"run{run}" / name / "recording"
    bursts, _ = _write_samples(stem, heard, "<c8")
    metadata = {
        "global": {
            "core:datatype": "cf32_le",
            "core:sample_rate": waveform.sample_rate,
            "core:description": _DESCRIPTION,
        },
        "captures": [{"core:sample_start": 0, "core:frequency": waveform.frequency}],
        "annotations": [
            {"core:sample_start": start, "core:sample_count": count, "core:label": name}
            for start, count in bursts
        ],
    }
    SigMFFile(metadata, data_file=stem.with_suffix(DATA)).tofile(stem.with_suffix(META))


def write_oracle(folder: Path, device: int, run: int, waveform: Waveform, heard: Stretches) -> None:
    """With ORACLE's quirks: a wrapped object, and complex128 samples declared as cf32."""
    stem = folder / "2ft" / f"WiFi_air_X310_{device:07d}_2ft_run{run}"
    _, total = _write_samples(stem, heard, "<c16")
    metadata = {
        "global": {
            "core:datatype": "cf32",
            "core:sample_rate": waveform.sample_rate,
            "core:version": "0.02",
            "core:description": _DESCRIPTION,
        },
        "captures": [{"core:sample_start": 0, "frequency": waveform.frequency}],
        "annotations": [{"core:sample_start": 0, "core:sample_count": total}],
    }
    wrapped = {"data_file": stem.name + DATA, "_metadata": metadata}
    stem.with_suffix(META).write_text(json.dumps(wrapped, indent=2))


def _write_samples(stem: Path, heard: Stretches, dtype: str) -> tuple[list[tuple[int, int]], int]:
    """Returns each burst's start and length, and the number of samples."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    bursts, total = [], 0
    with stem.with_suffix(DATA).open("wb") as file:
        for samples, is_burst in heard:
            if is_burst:
                bursts.append((total, len(samples)))
            file.write(samples.astype(dtype).tobytes())
            total += len(samples)
    return bursts, total
