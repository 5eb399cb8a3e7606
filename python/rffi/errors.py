# SPDX-License-Identifier: GPL-3.0-or-later
"""The errors that gr-rffi raises for bad input. Each message names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class RffiError(Exception):
    pass


class RecordingError(RffiError):
    pass


class ModelError(RffiError):
    pass


class SettingError(RffiError, ValueError):
    pass


class TrainingError(RffiError):
    pass


class SourceError(RffiError):
    pass


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Put the file's name to whatever goes wrong in reading it."""
    try:
        yield
    except RecordingError as error:
        raise RecordingError(f"{file}: {error}") from None
    except OSError as error:
        raise RecordingError(f"{file}: {error.strerror or error}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Around a library's reader, which may raise anything at all for a damaged file."""
    try:
        yield
    except (RffiError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise RecordingError(f"it is damaged, or is not {kind}: {cause}") from None


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around imports of one of the optional sets of packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise RffiError(
            f"this needs {error.name}; in gr-rffi's source, run: pip install '.[{extra}]'"
            + (" or, if you use ./run: ./run torch" if extra == "train" else "")
        ) from None
