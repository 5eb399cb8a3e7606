# SPDX-License-Identifier: GPL-3.0-or-later
"""WiSig's compact sets: bursts by transmitter, receiver and day."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import RecordingError
from ..recording import Recording
from . import inert_pickle
from .arrays import MOST_BURSTS, as_recording, label_text
from .hints import Hints

_LISTS = ("tx_list", "rx_list", "capture_date_list", "equalized_list")
_MOST_CELLS = 200_000


def read(path: Path, hints: Hints) -> list[Recording]:
    content = inert_pickle.load(path)
    if not isinstance(content, dict) or not all(
        isinstance(content.get(key), list) for key in (*_LISTS, "data")
    ):
        raise RecordingError(f"it is not a WiSig set: a dictionary of {', '.join(_LISTS)} and data")
    senders, receivers, days, versions = (
        [label_text(each) for each in content[key]] for key in _LISTS
    )
    if (
        len(senders) * max(len(receivers), 1) * max(len(days), 1) * max(len(versions), 1)
        > _MOST_CELLS
    ):
        raise RecordingError(f"it is over the limit of {_MOST_CELLS:,} arrays")
    # Equalising takes away much of a fingerprint, and a live stream has none.
    wanted = next((version for version in versions if version in ("0", "False")), None)

    recordings, bursts = [], 0
    for sender, by_receiver in _entries(senders, content["data"]):
        for receiver, by_day in _entries(receivers, by_receiver):
            for day, by_version in _entries(days, by_day):
                for version, cell in _entries(versions, by_version):
                    if version != (wanted or versions[0]) or cell == []:
                        continue
                    array = inert_pickle.as_mapped(path, cell).as_array()
                    if 0 not in array.shape:
                        recordings.append(
                            replace(
                                as_recording(array, Hints()),
                                device=sender,
                                run=f"{day}_rx{receiver}",
                            )
                        )
                        if (bursts := bursts + len(recordings[-1].captures)) > MOST_BURSTS:
                            raise RecordingError(f"it is over the limit of {MOST_BURSTS:,} bursts")
    if not recordings:
        raise RecordingError("it holds no bursts")
    return recordings


def _entries(names: list[str], nested: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(nested, list) or len(nested) != len(names):
        raise RecordingError(f"its data is not nested as its {', '.join(_LISTS)} say")
    return zip(names, nested, strict=True)
