# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts as SigMF annotations, for Inspectrum and IQEngine."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import RecordingError, blaming, parsing
from ..files import atomically, require_writable
from .formats import raw
from .formats.sigmf import GENERATOR, META
from .recording import Recording
from .stores import ByteStore
from .text_files import LARGEST_TEXT, read_text
from .windows import same_samples

Verdict = dict[str, Any]


def annotate(
    verdicts: Iterable[Verdict], recordings: Sequence[Recording], frequency: float | None = None
) -> Iterator[Verdict]:
    """Pass on the verdicts of `identify`, and write each recording's into its metadata.

    They replace those of an earlier call, and leave all other annotations. A raw file gets
    metadata of its own beside it. `frequency` is the model's.
    """
    unwritten = {index: recordings[index] for index, *_ in same_samples(recordings)}
    for recording in unwritten.values():
        with blaming(recording.path):
            require_writable(_document(recording)[0], META)

    # One file may be several recordings, cut by their labels.
    by_file = {recording.path: recording for recording in unwritten.values()}
    for path, own in groupby(verdicts, key=lambda verdict: recordings[verdict["recording"]].path):
        annotations: list[dict[str, Any]] = []
        for verdict in own:
            if len(annotations) <= LARGEST_TEXT // 100:
                annotations.append(_annotation(verdict, frequency))
            yield verdict
        _write(by_file.pop(path), annotations)
    for recording in by_file.values():
        _write(recording, [])


def _annotation(verdict: Verdict, frequency: float | None) -> dict[str, Any]:
    label = {"known": verdict["device"], "unknown": f"stranger {verdict['stranger'] or ''}".strip()}
    score = "" if verdict["score"] is None else f"score {verdict['score']:.2f}, "
    # A recording that states no frequency is drawn about 0.
    centre = verdict["burst_freq"] - (0 if verdict["rx_freq"] else frequency or 0)
    return {
        "core:sample_start": verdict["sample_start"],
        "core:sample_count": verdict["sample_count"],
        # Inspectrum draws no box without these.
        "core:freq_lower_edge": centre - verdict["bandwidth"] / 2,
        "core:freq_upper_edge": centre + verdict["bandwidth"] / 2,
        "core:label": label.get(verdict["status"], f"unsure: {verdict['reason']}"),
        "core:comment": f"{verdict['status']}, {score}model {verdict['model_id']}",
        "core:generator": GENERATOR,
    }


def _document(recording: Recording) -> tuple[Path, dict[str, Any]]:
    """Where its metadata is or will be, and what that holds."""
    path, store = recording.path, recording.store
    if path.suffix.lower() == META and path.is_file():
        with parsing("JSON"):
            document = json.loads(read_text(path))
        if "global" in document and all(key == key.lower() for key in document):
            return path, document
    elif (
        path.suffix.lower() in raw.SUFFIXES
        and isinstance(store, ByteStore)
        and len(store.extent_starts) == 1
    ):
        if (beside := path.with_name(path.name + META)).exists():
            raise RecordingError(f"it has metadata already; give {beside.name} instead")
        tuned_to = recording.captures[0].frequency if recording.captures else None
        overall: dict[str, Any] = {
            "core:datatype": store.format,
            "core:version": "1.2.0",
            "core:dataset": path.name,
        }
        overall |= {"core:sample_rate": recording.sample_rate} if recording.sample_rate else {}
        capture = {"core:sample_start": 0} | ({"core:frequency": tuned_to} if tuned_to else {})
        return beside, {"global": overall, "captures": [capture]}
    raise RecordingError("only standard SigMF recordings and raw files can be annotated")


def _write(recording: Recording, annotations: list[dict[str, Any]]) -> None:
    with blaming(recording.path):
        path, document = _document(recording)
        for annotation in annotations:
            annotation["core:sample_start"] += int(document["global"].get("core:offset", 0))
        theirs = [
            each
            for each in document.get("annotations", [])
            if each.get("core:generator") != GENERATOR
        ]
        document["annotations"] = sorted(
            theirs + annotations, key=lambda each: float(each.get("core:sample_start", 0))
        )
        if len(text := json.dumps(document, indent=2)) > LARGEST_TEXT:
            raise RecordingError(
                f"its annotations would be over the limit of {LARGEST_TEXT >> 20} MiB; split it"
            )
        with atomically(path) as scratch:
            scratch.write_text(text + "\n")
            if path.exists():
                shutil.copymode(path, scratch)
