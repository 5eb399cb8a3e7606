# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF archives. They are read in place, and nothing is unpacked to disk."""

import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ...errors import RecordingError, parsing
from ..names import in_order
from ..recording import Recording
from ..text_files import LARGEST_TEXT, as_text, require_size
from .hints import Hints
from .sigmf import META, Dataset, described

_MOST_MEMBERS = 200_000
_ALL_METADATA = 4 * LARGEST_TEXT
# A compressed tar is unpacked from its start for each recording.
_MOST_UNPACKED, _MOST_COMPRESSED_RECORDINGS = 4 << 30, 32
_UNPACK = "unpack it, and give the folder"
_KIND = "a SigMF archive"


@dataclass(frozen=True, slots=True)
class _Archive:
    path: Path
    zip_member: str | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.zip_member:
            with parsing(_KIND), zipfile.ZipFile(self.path) as archive:
                member = archive.open(self.zip_member)
            with member:
                yield member
        else:
            opener: Any = {".gz": gzip.open, ".xz": lzma.open}.get(self.path.suffix.lower(), open)
            with opener(self.path, "rb") as file:
                yield file


class _BoundedReads:
    """tarfile reads a long name or an extended header whole, whatever size it claims."""

    def __init__(self, file: IO[bytes]) -> None:
        self.seek, self.tell, self._file, self._left = file.seek, file.tell, file, 2 * _ALL_METADATA

    def read(self, size: int) -> bytes:
        require_size(size)
        self._left -= size
        if size < 0 or self._left < 0:
            raise RecordingError(f"its headers and metadata are over the limit; {_UNPACK}")
        return self._file.read(size)


Listing = Iterator[tuple[str, Dataset, bytes | None]]  # a member, and its content if it is metadata


def read(path: Path, hints: Hints) -> list[Recording]:
    datasets, texts, text_size = {}, {}, 0
    with parsing(_KIND):
        members = _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
        for name, dataset, content in members:
            place = PurePosixPath(*(part for part in name.split("/") if part not in ("", "..")))
            datasets[place] = dataset
            if content is not None and not place.name.startswith("."):
                texts[place], text_size = content, text_size + len(content)
            if text_size > _ALL_METADATA:
                raise RecordingError(
                    f"its metadata is over the limit of {_ALL_METADATA >> 20} MiB; {_UNPACK}"
                )
    if not texts:
        raise RecordingError(f"it holds no {META} file")
    if path.suffix.lower() != ".sigmf" and len(texts) > _MOST_COMPRESSED_RECORDINGS:
        raise RecordingError(
            f"it is over the limit of {_MOST_COMPRESSED_RECORDINGS} compressed recordings; "
            f"{_UNPACK}"
        )

    recordings = []
    for place in sorted(texts, key=lambda each: in_order(str(each))):

        def beside(name: str, at: PurePosixPath = place) -> Dataset | None:
            return datasets.get(at.parent / name)

        try:
            found = described(path / place, as_text(texts[place]), beside, hints)
        except RecordingError as error:
            raise RecordingError(f"{place}: {error}") from None
        # An archive of one recording is labelled as a file is, and one of several as a folder.
        recordings.append(replace(found, path=path) if len(texts) == 1 else found)
    return recordings


def _tar_members(path: Path) -> Listing:
    archive, is_plain = _Archive(path), path.suffix.lower() == ".sigmf"
    with archive.open() as file:
        bounded: Any = _BoundedReads(file)
        with tarfile.open(fileobj=bounded, mode="r:") as tar:
            for number, member in enumerate(tar):
                end = member.offset_data + member.size
                _require_limits(number, 0 if is_plain else end)
                if member.size < 0:
                    raise RecordingError("it is damaged: a member has a negative size")
                if member.isreg() and not member.issparse():
                    content = bounded.read(member.size) if _is_metadata(member.name) else None
                    yield (
                        member.name,
                        Dataset(archive, member.size, member.offset_data, is_plain),
                        content,
                    )


def _zip_members(path: Path) -> Listing:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        _require_limits(len(members), sum(member.file_size for member in members))
        for member in members:
            content = None
            if _is_metadata(member.filename):
                require_size(member.file_size)
                with archive.open(member) as file:
                    content = file.read(member.file_size)
            yield (
                member.filename,
                Dataset(_Archive(path, member.filename), member.file_size, 0, False),
                content,
            )


def _is_metadata(name: str) -> bool:
    return name.lower().endswith(META)


def _require_limits(members: int, unpacked: int) -> None:
    if members > _MOST_MEMBERS:
        raise RecordingError(f"it is over the limit of {_MOST_MEMBERS:,} members; {_UNPACK}")
    if unpacked > _MOST_UNPACKED:
        raise RecordingError(
            f"it is over the limit of {_MOST_UNPACKED >> 30} GiB when unpacked; {_UNPACK}"
        )
