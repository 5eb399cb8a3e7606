# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole bursts, as every stage after the front end takes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .rffi_python import RECORD

# Bursts with shorter pauses are repeats within one transmission. They share a temperature and a
# hand, and so are one piece of evidence.
PAUSE_SECONDS = 0.25


@dataclass(frozen=True)
class Bursts:
    """Burst n is `rows[starts[n]:ends[n]]`, and its facts are `records[n]`."""

    rows: np.ndarray  # complex64 (windows, window_length), or a float32 STFT frame for each
    starts: np.ndarray
    ends: np.ndarray
    records: np.ndarray

    @classmethod
    def ending_in(cls, rows: np.ndarray, records: np.ndarray) -> "Bursts":
        """From the front end's rows, each with its record. An unfinished burst is left out."""
        ends = np.flatnonzero(records["windows_left"] == 0) + 1
        return cls(rows, ends - np.diff(ends, prepend=0), ends, records[ends - 1])

    @classmethod
    def of(cls, windows: Sequence[np.ndarray], records: np.ndarray | None = None) -> "Bursts":
        """From each burst's windows, end to end. Without records, no floor was seen."""
        counts = np.array([len(own) for own in windows])
        if records is None:
            records = np.zeros(len(windows), RECORD)
            records["hop"], records["snr_db"] = windows[0].shape[1], np.nan
            records["sample_count"] = counts * windows[0].shape[1]
            records[["sample_rate", "window_rate", "passband"]] = 1, 1, 1
        ends = np.cumsum(counts)
        return cls(np.concatenate(windows), ends - counts, ends, records)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, which: np.ndarray | slice) -> "Bursts":
        """Some of the bursts, with no copy of their rows."""
        return Bursts(self.rows, self.starts[which], self.ends[which], self.records[which])

    def __iter__(self) -> Iterator[np.ndarray]:
        """Each burst's rows."""
        edges = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return (self.rows[start:end] for start, end in edges)

    @property
    def lengths(self) -> np.ndarray:
        """In samples at the windows' rate."""
        ratios = self.records["window_rate"] / self.records["sample_rate"]
        return np.rint(self.records["sample_count"] * ratios).astype(np.int64)

    @property
    def noise(self) -> np.ndarray:
        """The floor's power over the burst's, or NaN where no floor was seen."""
        return 10 ** (-self.records["snr_db"] / 10)

    @property
    def has_gaps(self) -> np.ndarray:
        """Whether samples were skipped between its windows."""
        return self.records["hop"] > self.rows.shape[1]

    def end_to_end(self) -> "Bursts":
        """With windows that overlap cut anew, so that a burst's rows are its samples in order."""
        length, hops = self.rows.shape[1], self.records["hop"]
        if (hops >= length).all():
            return self
        joined = (
            np.append(own[:-1, :hop], own[-1]) for own, hop in zip(self, hops.tolist(), strict=True)
        )
        records = self.records.copy()
        records["hop"] = np.maximum(hops, length)
        return Bursts.of(
            [x[: len(x) // length * length].reshape(-1, length) for x in joined], records
        )

    def halves(self) -> "Bursts":
        """All first halves, and then all second ones. Each burst must have two rows or more."""
        middles, records = (self.starts + self.ends) // 2, np.tile(self.records, 2)
        records["sample_count"] //= 2
        starts, ends = np.append(self.starts, middles), np.append(middles, self.ends)
        return Bursts(self.rows, starts, ends, records)

    def heads(self, span: int) -> np.ndarray:
        """Each burst's first samples, (bursts, span), with zeros past its last window."""
        heads = np.zeros((len(self), span), np.complex64)
        for head, own in zip(heads, self, strict=True):
            samples = own.ravel()[:span]
            head[: len(samples)] = samples
        return heads


def stated_times(records: np.ndarray) -> np.ndarray:
    """Of the bursts' starts, in seconds, or NaN where the stream states none."""
    return records["time_seconds"] + records["time_fraction"]


class Gatherer:
    """Takes the front end's rows in batches of any size, and keeps a burst until it has ended."""

    def __init__(self) -> None:
        self._unfinished: list[tuple[np.ndarray, np.ndarray]] = []

    def feed(self, rows: np.ndarray, records: np.ndarray) -> Bursts:
        """The result may share `rows`, and so lasts only as long as they do."""
        bursts = Bursts.ending_in(rows, records)
        taken = bursts.ends[-1] if len(bursts) else 0
        if taken and self._unfinished:
            parts = [*self._unfinished, (rows[:taken], records[:taken])]
            bursts = Bursts.ending_in(*map(np.concatenate, zip(*parts, strict=True)))
            self._unfinished = []
        if taken < len(rows):
            self._unfinished.append((rows[taken:].copy(), records[taken:].copy()))
        return bursts
