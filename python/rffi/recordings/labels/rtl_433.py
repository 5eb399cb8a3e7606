# SPDX-License-Identifier: GPL-3.0-or-later
"""The packets that rtl_433 decoded from files: `rtl_433 -F json -K PATH FILE...`."""

import re

from ...errors import RecordingError
from ..names import as_label
from ..text_files import parse_json
from .listing import Entry

_PLACE = re.compile(r"@(\d{1,9}(?:\.\d+)?)s")


def read(text: str, usual_file: str) -> list[Entry]:
    """`usual_file` is the file of a packet that names none."""
    entries = []
    for line, content in enumerate(text.splitlines(), 1):
        # Its notes may have been saved along with the packets.
        if not content.lstrip().startswith("{"):
            continue
        try:
            packet = parse_json(content)
        except RecordingError as error:
            raise RecordingError(f"line {line}: {error}") from None
        if "model" not in packet:
            continue
        if not (place := _PLACE.fullmatch(str(packet.get("time")))):
            raise RecordingError(
                f"line {line} does not say where in a file its packet lies; decode the saved "
                "files again, with rtl_433 -F json -K PATH FILE..."
            )
        device = "-".join(str(packet[key]) for key in ("model", "id", "channel") if key in packet)
        file = str(packet.get("tag") or packet.get("file") or usual_file)
        if not file:
            raise RecordingError(f"line {line} does not name its file; run rtl_433 with -K PATH")
        entries.append(Entry(line, file, as_label(device), seconds=float(place[1])))
    if not entries:
        raise RecordingError("it has no packet from rtl_433 -F json, with one object to a line")
    return entries
