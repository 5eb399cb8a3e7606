# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing among recordings by their labels."""

from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from ..errors import SettingError
from .labels.folders import oracle_feet
from .names import as_label, in_order
from .recording import Recording

_MOST_LISTED = 20


def chosen(
    recordings: list[Recording],
    devices: Iterable[str],
    runs: Iterable[str],
    distances: Iterable[int | str],
) -> list[Recording]:
    """Those that match one pattern of each kind that is given."""
    feet = [str(distance).lower().removesuffix("ft") for distance in distances]
    recordings = _matching(recordings, "device", devices, lambda each: each.device)
    recordings = _matching(recordings, "run", runs, lambda each: each.run)
    return _matching(
        recordings, "ORACLE distance", feet, lambda each: str(oracle_feet(each.run) or "")
    )


def _matching(
    recordings: list[Recording],
    kind: str,
    patterns: Iterable[str],
    name_of: Callable[[Recording], str],
) -> list[Recording]:
    if not (wanted := [patterns] if isinstance(patterns, str) else [*patterns]):
        return recordings
    names, kept = sorted({*map(name_of, recordings)} - {""}, key=in_order), set[str]()
    for pattern in map(as_label, wanted):
        # A name is taken as it is first, since it may have brackets of its own.
        found = {pattern} & {*names} or {
            n for n in names if fnmatchcase(n.casefold(), pattern.casefold())
        }
        if not found:
            listed = ", ".join(names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
            raise SettingError(f"there is no {kind} '{pattern}'; there are: {listed or 'none'}")
        kept |= found
    return [each for each in recordings if name_of(each) in kept]
