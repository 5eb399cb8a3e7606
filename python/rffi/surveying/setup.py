# SPDX-License-Identifier: GPL-3.0-or-later
"""How a survey cuts its band into bursts, before it knows what is there."""

import math
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from ..errors import SettingError
from ..fingerprint.rule import FingerprintRule
from ..fingerprint.traits import Tuning
from ..model import Model
from ..recordings import Recording, widest_tuning
from ..recordings.finder_rate import choose_finder_rate
from ..recordings.recording import BandTuning
from ..rffi_python import Channel
from ..windowing import Windowing

# Below this frequency, nearly all devices' signals are no wider than LoRa's usual one.
_SUB_GIGAHERTZ, _USUAL_BANDWIDTH = 1e9, 125e3


class Setup(Struct, frozen=True):
    band: BandTuning
    windowing: Windowing
    channels: tuple[float, ...] = ()

    @classmethod
    def for_model(cls, model: Model) -> "Setup":
        card = model.card
        assert isinstance(card.rule, FingerprintRule)
        return cls(BandTuning(card.sample_rate, card.frequency), card.windowing, card.rule.channels)

    @classmethod
    def for_stream(
        cls, band: BandTuning, bandwidth: float | None, channels: tuple[float, ...]
    ) -> "Setup":
        """A stream cannot be tried out first, so its frequency says what to expect."""
        whole = band.sample_rate
        if not bandwidth and _is_sub_gigahertz(band):
            bandwidth = _USUAL_BANDWIDTH
        elif not channels and (bandwidth or whole) >= whole:
            return cls(band, Windowing())
        rate = Windowing.finder_rate_for(min(bandwidth or whole, whole), whole)
        return cls(band, Windowing(finder_rate=rate), channels)

    @classmethod
    def for_recordings(
        cls, recordings: Sequence[Recording], bandwidth: float | None, channels: tuple[float, ...]
    ) -> "Setup":
        """As training would choose, but the first signals need not be the widest."""
        band = BandTuning(*widest_tuning(recordings))
        lowest = BandTuning(min(each.stated_rate() for each in recordings), band.frequency)
        rate = cls.for_stream(lowest, bandwidth, channels).windowing.finder_rate
        if not bandwidth:
            unlabelled = [replace(each, device="") for each in recordings]
            rate = choose_finder_rate(unlabelled, bool(channels), rate or 0)
        return cls(band, Windowing(finder_rate=rate), channels)

    def __post_init__(self) -> None:
        if self.channels and not self.band.frequency:
            raise SettingError("a channel plan needs the centre frequency; give --frequency")

    @property
    def tuning(self) -> Tuning:
        rate = self.windowing.finder_rate or self.band.sample_rate
        return Tuning.of(rate, self.band.frequency, self.channels)

    @property
    def target(self) -> Channel | None:
        """Without the finder, a stream of another tuning is converted to the band."""
        rate, frequency = self.band.sample_rate, self.band.frequency or math.nan
        return None if self.windowing.finder_rate else Channel(rate, frequency, -rate / 2, rate / 2)


def _is_sub_gigahertz(band: BandTuning) -> bool:
    return Tuning.of(band.sample_rate, band.frequency).frequency < _SUB_GIGAHERTZ
