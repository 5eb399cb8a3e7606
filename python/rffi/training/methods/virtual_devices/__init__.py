# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method, which learns what to read from devices that it invents."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ....model.rules import Rule
from ....simulation import impairments
from ...evidence import Evidence
from ...method import Learned, Method
from ...trainer import Trainer
from .calibration import Calibration
from .directions import fit_fingerprinter
from .lags import choose_lags
from .network import WindowStatistics
from .sample import Sample

_STRANGER_REACH = 0.005  # cycles per sample


class VirtualDevices(Method, frozen=True, kw_only=True):
    """The default: carrier offset, leakage and other traits, read so that channels do not count."""

    # For Doppler and cloned oscillators.
    ignore_offset: bool = False
    # The deviation of a carrier from one run to the next. 0 takes it from the data.
    drift_hz: Annotated[float, Meta(ge=0, le=1e9)] = 0.0

    def learn(self, trainer: Trainer) -> Learned:
        lags = choose_lags(trainer.split.fit)
        turns = [lags.exponent * lag for lag in lags.lags]

        def fit(evidence: Evidence) -> Rule:
            sample, moving = Sample.of(evidence.split), self.ignore_offset
            trainer.on_progress(0.3)
            fingerprinter, names = fit_fingerprinter(evidence, sample.fitted(), turns, moving)
            trainer.on_progress(0.7)
            calibration = Calibration(evidence, sample, fingerprinter, names, moving)
            return calibration.rule(self.drift_hz / evidence.sample_rate)

        def make_stranger(windows: np.ndarray, device: int, rng: np.random.Generator) -> np.ndarray:
            shift = rng.uniform(-_STRANGER_REACH, _STRANGER_REACH)
            samples = impairments.compress(
                impairments.unit_power(windows.ravel()), rng.uniform(4, 12)
            )
            return impairments.shift_frequency(samples, shift).reshape(windows.shape)

        return Learned(WindowStatistics(trainer.input_shape[0], lags), fit, make_stranger)
