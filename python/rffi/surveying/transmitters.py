# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey's rows: what a person needs to recognise each transmitter."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..fingerprint.chirps import ChirpReader
from ..fingerprint.robust import deviation, median
from ..fingerprint.traits import SYMBOL_RATE, Tuning
from ..text import duration, family_name, megahertz, milliseconds, period, printable
from .kinds import Reader

HEADINGS = ("No.", "MHz", "Family", "Baud", "Length", "dBFS", "Heard", "Every", "Last")
_LATEST = 64  # bursts, which describe a transmitter as it is now
_FEWEST_INTERVALS = 2


@dataclass(frozen=True)
class Transmitter:
    number: int
    frequency: float  # in Hz; from the centre, if the source states no frequency
    family: str
    symbol_rate: float | None  # in baud
    burst_seconds: float
    power_db: float  # of full scale
    snr_db: float | None
    bursts: int
    transmissions: int  # bursts with short pauses between them count once
    interval: float | None  # the usual seconds from one transmission to the next
    last_heard: float | None  # Unix time, if the source is live or states its time
    traits: dict[str, tuple[float, float]]  # the median and the standard deviation of each
    device: str | None  # the name that a model gives to most of its bursts

    @classmethod
    def of(
        cls, sightings: np.ndarray, reader: Reader, tuning: Tuning, devices: Sequence[str]
    ) -> "Transmitter":
        latest = sightings[-_LATEST:]
        levels = [latest[field] for field in ("burst_freq", "power_db", "snr_db")]
        columns = np.column_stack([latest["end"] - latest["start"], *levels, latest["values"]])
        middles = median(columns)
        seconds, frequency, power_db, snr_db, *means = middles.tolist()
        spreads = deviation(columns - middles)[4:].tolist()
        traits = {
            name: (mean, spread)
            for name, mean, spread in zip(reader.traits, means, spreads, strict=False)
            if mean == mean
        }
        symbol_rate = traits[SYMBOL_RATE.name][0] if SYMBOL_RATE.name in traits else None
        if isinstance(reader, ChirpReader):
            symbol_rate = tuning.sample_rate / reader.symbol_samples
        elif not tuning.channels:
            frequency = tuning.frequency * tuning.is_stated + means[0]
        votes = np.bincount(latest["device"][latest["run"] == latest["run"][-1]] + 1)
        is_named = votes.argmax() and 2 * votes.max() > votes.sum()
        return cls(
            int(latest["number"][0]),
            frequency,
            reader.family,
            symbol_rate,
            seconds,
            power_db,
            _finite(snr_db),
            int(sightings["bursts"].sum()),
            int(sightings["transmissions"].sum()),
            _interval(sightings),
            _finite(float(latest["time"][-1])),
            traits,
            devices[int(votes.argmax()) - 1] if is_named else None,
        )

    def cells(self, with_date: bool = False) -> list[str]:
        """Under the HEADINGS, and then the device."""
        last = ""
        if self.last_heard is not None and with_date:
            last = time.strftime("%Y-%m-%d %H:%M", time.localtime(min(self.last_heard, 2**35)))
        elif self.last_heard is not None:
            last = f"{duration(max(time.time() - self.last_heard, 0))} ago"
        return [
            str(self.number),
            megahertz(self.frequency),
            family_name(self.family),
            f"{self.symbol_rate:,.0f}" if self.symbol_rate else "",
            milliseconds(self.burst_seconds),
            str(round(self.power_db)),
            f"{self.transmissions:,}",
            period(self.interval) if self.interval else "",
            last,
            printable(self.device or ""),
        ]


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _interval(sightings: np.ndarray) -> float | None:
    """Files that state no time say nothing of the pauses between them."""
    firsts = sightings[sightings["transmissions"] > 0]
    within = np.where(np.diff(firsts["file"]) == 0, np.diff(firsts["start"]), np.nan)
    gaps = (
        np.where(np.isnan(within), np.diff(firsts["time"]), within) / firsts["transmissions"][:-1]
    )
    gaps = gaps[gaps > 0][-_LATEST:]
    return float(np.median(gaps)) if len(gaps) >= _FEWEST_INTERVALS else None
