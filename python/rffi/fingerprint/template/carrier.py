# SPDX-License-Identifier: GPL-3.0-or-later
"""A reader of wide signals that needs no labels, and so reads only the carrier and its leakage."""

from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ...bursts import Bursts
from ..heard import Heard
from ..readings import Family, KindReadings, Readings, wrapped
from ..robust import deviation, median
from ..traits import CARRIER, LEAKAGE_I, LEAKAGE_Q, NO_PERIOD
from ..unsorted import wide_signatures
from .alignment import Aligner
from .directions import fit_plain_aligner
from .lags import choose_lags
from .leakage import LeakageReader
from .preamble import fit_leakage_reader, leakage_error
from .prefix import PrefixReader, fit_prefix_reader, refined
from .reader import OTHER_SIGNAL

_FARTHEST = 0.04  # cycles per sample, from the middle of a burst's band to its carrier


class CarrierReader(Struct, frozen=True, tag="carrier"):
    signature: list[float]
    aligner: Aligner
    prefix: PrefixReader | None
    leakage: LeakageReader | None = None
    error: float = 0  # of the carrier, in cycles per sample, times the root of the burst's length
    leakage_error: float = 0

    family: ClassVar[Literal["wide"]] = "wide"

    @classmethod
    def fit(cls, heard: Heard) -> "CarrierReader":
        """Each burst must have two windows or more."""
        bursts, lags = heard.bursts, choose_lags(heard)
        aligner = fit_plain_aligner(heard, lags)
        prefix = fit_prefix_reader(heard, lags, aligner(aligner.statistics(bursts))[0])
        signature = median(wide_signatures(bursts, heard.readings)).tolist()
        reader = cls(signature, aligner, prefix and replace(prefix, refines=True))
        # A burst's halves have one sender, and differ by twice the error of the whole.
        first, second = reader._carriers(bursts.halves())[0].reshape(2, -1)
        error = deviation(wrapped(first - second, 1) / 2 * np.sqrt(bursts.lengths)).item()
        carriers = reader._carriers(bursts)[0]
        if leakage := fit_leakage_reader(heard, carriers, np.ones(len(heard), bool)):
            reader = replace(reader, leakage_error=leakage_error(leakage, bursts, carriers))
        return replace(reader, error=error, leakage=leakage)

    @property
    def traits(self) -> list[str]:
        return [CARRIER.name, *[LEAKAGE_I.name, LEAKAGE_Q.name] * bool(self.leakage)]

    def carrier_period(self, sample_rate: float) -> float:
        return NO_PERIOD

    def candidates(self, readings: Readings) -> np.ndarray:
        return readings.families == Family.WIDE

    def read(self, bursts: Bursts, readings: Readings, sample_rate: float) -> KindReadings:
        carriers, likeness, is_blurred = self._carriers(bursts)
        leakage = [self.leakage(bursts, carriers)] if self.leakage else []
        values = np.column_stack([readings.offsets(carriers * sample_rate), *leakage])
        variances = np.full_like(values, self.leakage_error**2)
        variances[:, 0] = (self.error * sample_rate) ** 2 / bursts.lengths
        gaps = np.linalg.norm(wide_signatures(bursts, readings) - self.signature, axis=1)
        is_member = (likeness >= OTHER_SIGNAL) & (gaps <= 1.5)
        # A template from one channel can match another's bursts at a false place, far off.
        middles = (bursts.records["burst_shift"] - bursts.records["window_shift"]) / sample_rate
        is_astray = np.abs(wrapped(carriers - middles, 1)) > _FARTHEST
        spoilt = {"collision": is_blurred, "unfamiliar": is_astray}
        return KindReadings(values, variances, is_member, {}, spoilt)

    def _carriers(self, bursts: Bursts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In cycles per sample; the likeness to the template; and whether prefixes are blurred."""
        offsets, differences = self.aligner(self.aligner.statistics(bursts))
        carriers, is_blurred = refined(self.prefix, bursts, offsets + self.aligner.carrier)
        return carriers, self.aligner.likeness(differences), is_blurred
