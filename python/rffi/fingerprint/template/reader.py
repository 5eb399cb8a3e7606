# SPDX-License-Identifier: GPL-3.0-or-later
"""From a wide burst's statistics to the traits of its transmitter."""

from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from msgspec import Struct

from ...bursts import Bursts
from ...decision import Matrix, Vector
from ..readings import Family, KindReadings, Readings
from ..traits import NO_PERIOD
from .alignment import Aligner
from .leakage import LeakageReader
from .prefix import PrefixReader, refined

# Ratios of noise to signal power, above that of the enrolment, at which traits were measured.
ADDED_NOISE = 10 ** (np.arange(-30, 6, 5) / 10)

# The kurtosis is 2 for noise, and 1 for a constant envelope.
_NOISE_KURTOSIS = 1.3
# Misfits, as multiples of the usual one: the least that counts, and that of a new payload.
_CLEAN, _UNUSUAL = 0.6, 4.0
# An unusual burst is another kind of signal if its correlations are less like the template's
# than this cosine, or its kurtosis is over half of the way from a constant envelope to noise.
OTHER_SIGNAL, _OTHER_KURTOSIS = 0.4, 0.55
_CLIPPED_VARIANCE = 10  # the factor by which clipping may raise the offset's
_FEWEST_TURNS = 0.75


class Projected(NamedTuple):
    """A row for each burst."""

    # The carrier offset in cycles per sample, any leakage, and then the projections.
    traits: np.ndarray
    read_share: np.ndarray  # of the samples that each trait is usually read from
    misfit: np.ndarray  # the mean square of all else that differs from the template
    likeness: np.ndarray  # the cosine to the template's correlations
    kurtosis_gap: np.ndarray
    is_noise: np.ndarray
    is_blurred: np.ndarray  # in its cyclic prefixes


class Template(Struct, frozen=True, dict=True):
    """The matrices' rows weigh the aligned statistics' difference to the aligner's template."""

    aligner: Aligner
    leakage: LeakageReader | None
    projections: Matrix
    misfit_probes: Matrix
    noise_weights: Vector
    noise_bias: float
    prefix: PrefixReader | None = None

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.array([self.noise_weights, *self.projections, *self.misfit_probes], np.float32)

    def __call__(self, bursts: Bursts) -> Projected:
        statistics = self.aligner.statistics(bursts)
        offsets, differences = self.aligner(statistics)
        outputs = np.einsum("nd,od->no", differences, self._weights)
        noise, projected, probed = np.split(outputs, [1, 1 + len(self.projections)], axis=1)
        carriers, is_blurred = refined(self.prefix, bursts, offsets + self.aligner.carrier)
        leakage = [self.leakage(bursts, carriers)] if self.leakage else []
        traits = np.column_stack([carriers, *leakage, projected])
        read_share = np.ones_like(traits)
        if self.leakage:
            read_share[:, 1:3] = self.leakage.read_share(bursts)[:, None]
        return Projected(
            traits,
            read_share,
            np.square(probed).mean(axis=1),
            self.aligner.likeness(differences),
            np.abs(differences[:, -statistics.envelope.shape[1]]),
            (noise[:, 0] + self.noise_bias > 0) & (statistics.envelope[:, 0] > _NOISE_KURTOSIS),
            is_blurred,
        )


class TemplateReader(Struct, frozen=True, tag="template"):
    # A migrated model's template stands for whatever family its devices send.
    family: Literal["wide", "any"]
    template: Template
    traits: list[str]
    # Each trait's variance from payload, noise and channel, in a burst of the usual misfit and
    # length, and what each of ADDED_NOISE adds to it.
    scatter: Vector
    noise: Matrix
    usual_misfit: float
    usual_samples: float
    usual_noise: float
    min_samples: int
    min_snr_db: float
    most_clipping: float

    most_growth: ClassVar[float] = np.inf  # `min_snr_db` stands for it

    def describe(self) -> str:
        signal = "a wide signal" if self.family == "wide" else "any signal, as in format 1"
        return f"{signal}, of {self.min_samples} samples and {self.min_snr_db:g} dB SNR or more"

    def carrier_period(self, sample_rate: float) -> float:
        return NO_PERIOD

    def candidates(self, readings: Readings) -> np.ndarray:
        """Clipping can give any signal a constant envelope, so no family is ruled out."""
        return np.ones(len(readings.values), bool)

    def read(self, bursts: Bursts, readings: Readings, sample_rate: float) -> KindReadings:
        found = self.template(bursts)
        shortness = np.maximum(self.usual_samples / bursts.lengths, 1)
        misfit = found.misfit / self.usual_misfit / shortness
        scatter, added = np.array(self.scatter), np.nan_to_num(bursts.noise - self.usual_noise)
        noise = np.column_stack(
            [np.interp(added, [0, *ADDED_NOISE], [0, *own]) for own in self.noise]
        )
        # Noise raises the misfit too, and must not count twice.
        widened = np.maximum(
            np.maximum(misfit, _CLEAN)[:, None] * scatter, _CLEAN * scatter + noise
        )

        is_unusual = ~(misfit <= _UNUSUAL)
        is_clipped = readings.modulations["clipping"] > self.most_clipping
        is_short = bursts.lengths < self.min_samples
        # A clipped burst has another envelope, and a stub may hold only a preamble.
        is_other = ~is_clipped & (found.kurtosis_gap > _OTHER_KURTOSIS)
        if self.family == "wide":
            is_other |= readings.families != Family.WIDE
        is_other = (is_other & ~is_short) | ~(found.likeness >= OTHER_SIGNAL)
        # An unusual burst may be two that collided, whose mean looks like a third device. It earns
        # no name, and only its offset is trusted to make it a stranger.
        values = found.traits
        if self.template.leakage:
            # With no quiet beside it, a burst's own mean is taken for the receiver's DC. A
            # carrier that hardly turns in the burst loses its leakage that way.
            is_still = np.abs(values[:, 0]) * bursts.lengths < _FEWEST_TURNS
            values[is_still & np.isnan(bursts.records["snr_db"]), 1:3] = np.nan
        values[:, 0] = readings.offsets(values[:, 0] * sample_rate)
        values[is_unusual | is_clipped, 1:] = np.nan
        widened[is_clipped] *= _CLIPPED_VARIANCE
        is_two = found.is_blurred & ~is_clipped & ~is_short & (bursts.ends - bursts.starts > 1)
        if self.template.prefix and is_two.any():
            is_two[is_two] = self.template.prefix.repeat_in_a_half(bursts[is_two])
        return KindReadings(
            values,
            widened * np.maximum(shortness[:, None], 1 / found.read_share),
            ~(is_unusual & is_other),
            {
                "noise": found.is_noise & ~is_two,
                "short": is_short,
                "weak": bursts.records["snr_db"] < self.min_snr_db,
                "collision": is_two,
            },
            {"clipped": is_clipped, "collision": found.is_blurred, "unfamiliar": is_unusual},
        )
