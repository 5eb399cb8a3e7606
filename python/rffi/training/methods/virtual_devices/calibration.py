# SPDX-License-Identifier: GPL-3.0-or-later
"""Each device's mean, how far a burst on another day may lie from it, and the threshold.

One run cannot show what changes between runs. A new channel is simulated, and drift is
assumed. Where devices have several runs, what those show takes over.
"""

import math

import numpy as np
from msgspec.structs import replace

from ....model.membership import enrolment_of, middle, own_bursts
from ....model.rules.decision import Context
from ....model.rules.fingerprint import LEAKAGE, OFFSET, Fingerprinter, Readings
from ....model.rules.mahalanobis import ADDED_NOISE, MahalanobisRule, Trait
from ....simulation.impairments import Samples, add_noise
from ...evidence import Evidence
from .augmentation import new_channel
from .sample import Change, Sample
from .scatter import about_groups, deviation, variance

_COPIES, _NOISY_COPIES = 1500, 150
# A run's deviation, as a share of how far the devices lie apart: radios that differ more
# also drift more. A trait with no physical cause behind it is trusted least.
_OFFSET_DRIFT, _HARDWARE_DRIFT, _LEARNED_DRIFT = 0.025, 0.1, 0.35
_OFFSET_SPREADS = (2e-4, 0.025)  # cycles per sample
_ASSUMED_RUNS = 4  # what the assumptions count for, beside measured runs
# A trait has half its weight where the devices lie this many deviations apart.
_HALF_WEIGHT = 1.3
_LEAST_WEIGHT, _NO_WEIGHT = 0.03, 1e-24
_MOST_MISFIT = 20  # times the device's median


class Calibration:
    def __init__(
        self,
        evidence: Evidence,
        sample: Sample,
        fingerprinter: Fingerprinter,
        names: list[str],
        moving: bool,
    ) -> None:
        self._evidence, self._sample, self._groups = evidence, sample, sample.groups()
        self._fingerprinter, self._names, self._moving = fingerprinter, names, moving
        real = self._read(sample.windows)
        self._traits = real.traits
        excess = about_groups(np.log(real.misfit), sample.by_device())
        self._is_own = self._is_familiar = excess < math.log(_MOST_MISFIT)

    def rule(self, offset_drift: float) -> MahalanobisRule:
        """An `offset_drift` of 0 is taken from the devices' spread."""
        sample, rng = self._sample, self._evidence.rng
        assumed = self._assumed_drift(offset_drift)
        if not self._moving:
            offsets = self._traits[:, :1]
            spread = deviation(about_groups(offsets, self._groups.values()))
            self._set_neighbours_aside(offsets / np.sqrt(spread**2 + assumed[0]))

        # As if the device had moved, and came in 3 dB weaker.
        places = sample.spread_over_devices(_COPIES, self._is_own & sample.is_held_out)
        snr_db = -10 * np.log10(np.maximum(sample.noise, 1e-5))
        moved, misfit = self._change(
            places, lambda x, n: add_noise(new_channel(x, rng), snr_db[n], rng)
        )
        # The enrolled mean has its own runs' channels and drift in it.
        both_ends = 1 + len(self._evidence.devices) / len(self._groups)
        gaps = self._gaps_to_own_run()[places] + math.sqrt(both_ends) * moved
        drift, scatter = both_ends * self._with_measured_drift(assumed), variance(gaps) + 1e-18
        weights = self._weights(drift + scatter)
        self._set_neighbours_aside(self._traits * np.sqrt(weights / (drift + scatter)))

        columns = (
            each.tolist() for each in (weights, drift, scatter, self._noise_variances(places))
        )
        rule = MahalanobisRule(
            self._fingerprinter,
            [Trait(*row) for row in zip(self._names, *columns, strict=True)],
            [
                enrolment_of(self._evidence.devices[n], run, self._traits[own], self._is_own[own])
                for (n, run), own in self._groups.items()
            ],
            revoked=[],
            usual_misfit=self._usual_misfit(places, misfit),
            usual_samples=float(np.median([windows.size for windows in sample.windows])),
            usual_noise=float(np.median(sample.noise)),
            calibration_scores=[math.inf],
            calibration_bursts=int(np.sum(self._is_own & sample.is_held_out)),
            false_reject=self._evidence.false_reject,
        )
        gaps += rng.normal(size=gaps.shape) * np.sqrt(drift)
        return replace(rule, calibration_scores=self._own_scores(rule, places, gaps, misfit))

    def _read(self, bursts: list[Samples]) -> Readings:
        context = Context.of(bursts, self._fingerprinter.head_samples)
        return self._fingerprinter(self._evidence.features(bursts), context)

    def _change(self, places: np.ndarray, change: Change) -> tuple[np.ndarray, np.ndarray]:
        """What the change does to these bursts' traits, and their misfits after it."""
        distinct, repeats = np.unique(places, return_inverse=True)
        before = self._read(self._sample.copies(distinct)).traits[repeats]
        after = self._read(self._sample.copies(places, change))
        return after.traits - before, after.misfit

    def _set_neighbours_aside(self, fingerprints: np.ndarray) -> None:
        self._is_own = np.zeros(len(fingerprints), bool)
        for members in self._groups.values():
            if (usable := members & self._is_familiar).any():
                self._is_own[usable] = own_bursts(fingerprints[usable])

    def _mean(self, members: np.ndarray) -> np.ndarray:
        own = members & self._is_own
        return middle(self._traits[own if own.any() else members])

    def _device_means(self) -> np.ndarray:
        return np.nan_to_num([self._mean(members) for members in self._sample.by_device()])

    def _gaps_to_own_run(self) -> np.ndarray:
        gaps = np.zeros_like(self._traits)
        for members in self._groups.values():
            fitted = members & ~self._sample.is_held_out
            gaps[members] = self._traits[members] - self._mean(fitted if fitted.any() else members)
        return gaps

    def _assumed_drift(self, offset_drift: float) -> np.ndarray:
        """Each trait's variance from one run to the next."""
        spreads = self._device_means().std(axis=0, ddof=1)
        is_learned = np.char.startswith(self._names, "learned")
        deviations = spreads * np.where(is_learned, _LEARNED_DRIFT, _HARDWARE_DRIFT)
        deviations[0] = offset_drift or _OFFSET_DRIFT * np.clip(spreads[0], *_OFFSET_SPREADS)
        return deviations**2

    def _with_measured_drift(self, assumed: np.ndarray) -> np.ndarray:
        runs: dict[int, list[np.ndarray]] = {}
        for (device, _), members in self._groups.items():
            runs.setdefault(device, []).append(np.nan_to_num(self._mean(members)))
        squares = sum(len(means) * np.var(means, axis=0) for means in runs.values())
        return (_ASSUMED_RUNS * assumed + squares) / (_ASSUMED_RUNS + len(self._groups) - len(runs))

    def _weights(self, variances: np.ndarray) -> np.ndarray:
        """A trait on which the devices agree would only widen the threshold for the others."""
        means = self._device_means()
        gaps, freedom = means - means.mean(axis=0), len(means) - 1
        if not self._moving and freedom > 1:
            # The receiver's filter marks a signal by its offset, which counts already.
            gaps -= np.outer(gaps[:, 0], np.linalg.lstsq(gaps[:, :1], gaps, rcond=None)[0])
            freedom -= 1
        ratios = np.square(gaps).sum(axis=0) / freedom / variances
        if (is_leakage := np.isin(self._names, LEAKAGE)).any():
            ratios[is_leakage] = ratios[is_leakage].mean()
        weights = np.maximum(ratios**2 / (ratios**2 + _HALF_WEIGHT**4), _LEAST_WEIGHT)
        weights[self._names.index(OFFSET)] = _NO_WEIGHT if self._moving else 1
        return weights

    def _noise_variances(self, places: np.ndarray) -> np.ndarray:
        """(traits, levels of ADDED_NOISE)."""
        few, rng = places[:: len(places) // _NOISY_COPIES + 1], self._evidence.rng

        def at(snr_db: float) -> np.ndarray:
            return variance(self._change(few, lambda x, _: add_noise(x, snr_db, rng))[0])

        return np.maximum.accumulate([at(db) for db in -10 * np.log10(ADDED_NOISE)]).T

    def _usual_misfit(self, places: np.ndarray, misfit: np.ndarray) -> float:
        """A device with its own kind of signal is far from the template, and usual all the same."""
        owns = (misfit[members[places]] for members in self._sample.by_device())
        return float(max(np.median(misfit), *(np.median(own) / 2 for own in owns if len(own))))

    def _own_scores(
        self, rule: MahalanobisRule, places: np.ndarray, gaps: np.ndarray, misfit: np.ndarray
    ) -> list[float]:
        """Of bursts that lie these gaps from their devices' means."""
        devices = self._sample.devices[places]
        traits = np.array([*rule.means.values()])[devices] + gaps
        readings = Readings(traits, misfit, np.ones(len(places)), np.array(False))
        context = Context.of([self._sample.bursts[n].windows for n in places], 0)
        scores = rule.decide_on(readings, context).device_scores[np.arange(len(places)), devices]
        return np.sort(scores[self._is_own[places]]).round(4).tolist()
