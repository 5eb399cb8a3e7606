# SPDX-License-Identifier: GPL-3.0-or-later
from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import ArrayLike

RECORD: np.dtype
FILE_START_KEY: str
FILE_END_KEY: str
FREQUENCY_TOLERANCE: float
RATE_TOLERANCE: float
LARGEST_DECIMATION: float
STRETCH: int
TRACKED: np.dtype
MOST_TRACKS: int
REGULAR: int
MOST_CLIPPING: float
CLIPPING_UNIT: float

class Channel:
    sample_rate: float
    def __init__(
        self, sample_rate: float, frequency: float, band_low: float, band_high: float
    ) -> None: ...

class Settings:
    def __init__(
        self,
        sample_rate: float,
        window_length: int,
        hop: int,
        max_windows: int,
        segment: str,
        finder_rate: float | None,
        frequency: float | None,
        target: Channel | None,
    ) -> None: ...

class FrontEnd:
    def __init__(self, settings: Settings) -> None: ...
    def begin(
        self, first_sample: int, sample_rate: float, frequency: float, recording: int
    ) -> None: ...
    def push(self, samples: np.ndarray) -> None: ...
    def end(self, whole_file: bool) -> None: ...
    def pull(self) -> tuple[np.ndarray, np.ndarray]: ...
    def clipped(self) -> int: ...

class burst_windower(gr.block):
    def __init__(self, settings: Settings, live: bool) -> None: ...
    def health_message(self) -> Any: ...

class StftSettings:
    def __init__(self, window_length: int, fft_length: int, hop: int) -> None: ...
    def columns(self) -> int: ...
    def transform(self, windows: np.ndarray) -> np.ndarray: ...

class stft_framer(gr.sync_block):
    def __init__(self, settings: StftSettings) -> None: ...

class TraitModel:
    def __init__(
        self,
        column: int,
        weight: float,
        wander: float,
        relative: float,
        drift: float,
        centre: float,
        spread: float,
        contrast: float,
    ) -> None: ...

class DeviceModel:
    def __init__(
        self, frame: int, limit: float, mean: np.ndarray, variance: np.ndarray, scatter: np.ndarray
    ) -> None: ...

class KindModel:
    def __init__(
        self, traits: list[TraitModel], devices: list[DeviceModel], period: float
    ) -> None: ...

class Fleet:
    def __init__(self, kinds: list[KindModel], follows_receiver: bool = True) -> None: ...

class Tracker:
    def __init__(self, enrolled: Fleet, expected: list[float]) -> None: ...
    def enrol(self, enrolled: Fleet, expected: list[float]) -> None: ...
    def hear(
        self, kinds: np.ndarray, values: np.ndarray, errors: np.ndarray, seconds: np.ndarray
    ) -> np.ndarray: ...
    def tracks(self) -> list[int]: ...

def log_evidences(
    values: np.ndarray,
    errors: np.ndarray,
    walks: np.ndarray,
    days: np.ndarray,
    scatters: np.ndarray,
    drifts: np.ndarray,
    priors: list[list[float]],
) -> np.ndarray: ...
def publish_pdus(
    block: gr.basic_block,
    port: str,
    columns: dict[str, list[Any]],
    vectors: np.ndarray,
    bases: list[Any] = ...,
    kept: set[str] = ...,
) -> None: ...
def as_dictionary(message: Any) -> dict[str, Any] | None: ...
def samples_of(message: Any) -> np.ndarray | None: ...
def measure_modulations(
    windows: np.ndarray,
    starts: ArrayLike,
    ends: ArrayLike,
    clipping: ArrayLike,
    passbands: ArrayLike,
) -> np.ndarray: ...
def measure_statistics(
    windows: np.ndarray, starts: np.ndarray, ends: np.ndarray, exponent: int, lags: list[int]
) -> tuple[np.ndarray, np.ndarray]: ...
def prefix_correlations(
    windows: np.ndarray, starts: np.ndarray, ends: np.ndarray, lag: int, period: int
) -> np.ndarray: ...
def squared_distances(
    values: np.ndarray,
    errors: np.ndarray,
    periods: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray: ...
