# SPDX-License-Identifier: GPL-3.0-or-later
"""From a survey's rows to labelled recordings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import SettingError
from ..recordings import Recording
from ..recordings.names import NEIGHBOUR_PREFIX, typed_name
from .folder import ROW_PREFIX

_ROW = re.compile(rf"{ROW_PREFIX}([0-9]{{1,18}})")


def name_transmitters(recordings: Sequence[Recording], names: Mapping[int, str]) -> list[Recording]:
    """A survey's recordings, for training. The rows that `names` leaves out become neighbours."""
    rows = {each.device: int(row[1]) for each in recordings if (row := _ROW.fullmatch(each.device))}
    if not rows:
        raise SettingError("these recordings have no rows to name; give the folder of a survey")
    if absent := names.keys() - rows.values():
        listed = ", ".join(map(str, sorted(rows.values())))
        raise SettingError(f"no bursts are saved of transmitter {min(absent)}; there are {listed}")
    labels = {
        row: typed_name(names.get(number, f"{NEIGHBOUR_PREFIX}{number}"))
        for row, number in rows.items()
    }
    return [replace(each, device=labels.get(each.device, each.device)) for each in recordings]
