# SPDX-License-Identifier: GPL-3.0-or-later
"""Writing a file or a folder whole, or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import SettingError


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".rffi-", dir=path.parent) as folder:
        scratch = Path(folder, path.name)
        yield scratch
        scratch.replace(path)


def require_writable(path: Path, suffix: str) -> None:
    """Find out before long work, not after it. The suffix keeps a slip from replacing data."""
    if path.is_dir() or path.suffix.lower() != suffix:
        raise SettingError(f"{path}: give the name of a file that ends in {suffix}")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SettingError(f"{path}: {error.strerror}; choose another place") from None
