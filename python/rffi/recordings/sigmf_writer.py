# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing a labelled SigMF recording that is readable at every moment."""

import json
import shutil
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..errors import RecordingError, SettingError
from ..files import atomically, require_writable
from ..receiver import Receiver
from .formats.sigmf import CUT_FROM_KEY, DATA, META, RECEIVER_KEY
from .recording import BandTuning

SAMPLE = np.dtype("<c8")
# Left free, so that the metadata can always be written.
_SPARE_BYTES = 64 << 20
_LONGEST_NAME = 255  # bytes


class SigmfWriter:
    """Writes `folder/label/TIME.sigmf-*`, from the first sample on."""

    def __init__(
        self, folder: Path, label: str, sample_rate: float, receiver: Receiver | None = None
    ) -> None:
        if not _is_folder_name(label):
            raise SettingError(
                f"the label '{label}' cannot be a folder's name; use printable text of up to "
                f"{_LONGEST_NAME} bytes, with no slash, no leading dot and no space at either end"
            )
        self.path = folder.expanduser() / label / f"{fresh_name()}{META}"
        require_writable(self.path, META)
        self.samples = 0
        self._label, self._sample_rate, self._receiver = label, sample_rate, receiver
        self._captures: list[dict[str, Any]] = []
        self._described_at = -np.inf

    def begin_capture(self, frequency: float | None, utc_seconds: float) -> None:
        """The next sample does not follow on from the last."""
        self._captures.append(capture_entry(self.samples, frequency, utc_seconds))

    def write(self, samples: np.ndarray) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        require_room(self.path.parent, samples.nbytes)
        with self.path.with_suffix(DATA).open("ab") as file:
            file.write(samples.astype(SAMPLE, copy=False).data)
        self.samples += len(samples)
        # So that a power cut leaves a recording too.
        if time.monotonic() > self._described_at + 1:
            self._describe()

    def close(self) -> None:
        data_path = self.path.with_suffix(DATA)
        if self.samples:
            with data_path.open("ab") as file:
                file.truncate(self.samples * SAMPLE.itemsize)  # after a write that failed
            self._describe()
        else:
            data_path.unlink(missing_ok=True)

    def _describe(self) -> None:
        captures = [each for each in self._captures if each["core:sample_start"] < self.samples]
        metadata = described(self._sample_rate, captures, self._receiver)
        whole = {"core:sample_start": 0, "core:sample_count": self.samples}
        metadata["annotations"] = [whole | {"core:label": self._label}]
        with atomically(self.path) as scratch:
            scratch.write_text(json.dumps(metadata, indent=2))
        self._described_at = time.monotonic()


def fresh_name() -> str:
    """Such names sort by time."""
    return f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S_%f}"


def require_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < _SPARE_BYTES + size:
        raise RecordingError(f"{folder}: the disk is nearly full; make room")


def capture_entry(start: int, frequency: float | None, utc_seconds: float) -> dict[str, Any]:
    moment = datetime.fromtimestamp(utc_seconds, timezone.utc)
    capture = {"core:sample_start": start, "core:datetime": f"{moment:%Y-%m-%dT%H:%M:%S.%fZ}"}
    return capture | ({"core:frequency": frequency} if frequency else {})


def described(
    sample_rate: float,
    captures: list[dict[str, Any]],
    receiver: Receiver | None,
    cut_from: BandTuning | None = None,
) -> dict[str, Any]:
    """The metadata of a recording of SAMPLEs."""
    overall: dict[str, Any] = {
        "core:datatype": "cf32_le",
        "core:sample_rate": sample_rate,
        "core:version": "1.2.0",
        "core:recorder": "gr-rffi",
    }
    if receiver:
        overall["core:hw"] = receiver.describe()
    for key, value in (RECEIVER_KEY, receiver), (CUT_FROM_KEY, cut_from):
        if value:
            overall["core:extensions"] = [{"name": "rffi", "version": "1.1.0", "optional": True}]
            overall[key] = msgspec.to_builtins(value)
    return {"global": overall, "captures": captures, "annotations": []}


def _is_folder_name(label: str) -> bool:
    return (
        label.isprintable()
        and 0 < len(label.encode()) <= _LONGEST_NAME
        and label == label.strip().lstrip(".")
        and not {"/", "\\"} & {*label}
    )
