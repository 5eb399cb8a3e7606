# SPDX-License-Identifier: GPL-3.0-or-later
"""Fitting the reader of a wide kind, and measuring how well it reads.

One run cannot show what another channel does to a trait, so that is simulated, on bursts that
the template was not fitted to.
"""

import math

import numpy as np

from ...simulation.impairments import add_noise
from ..heard import Heard, places_by
from ..robust import about_groups, deviation, lower_median, median, variance
from ..traits import CARRIER, Tuning
from .augmentation import HARDWARE_AXES, new_channel
from .directions import fit_directions
from .reader import ADDED_NOISE, Projected, Template, TemplateReader
from .sample import Change, copies, spread_over_devices

_COPIES, _NOISY_COPIES = 600, 80
_MOST_STRAY = 5  # deviations
_MOST_NOISE = 0.25  # the share of held-out bursts that may pass for noise
_MOST_MISFIT = 20  # times the device's median
# No name is given where noise makes the region that a device claims this many times larger.
_MOST_GROWTH = 3.0
_LEAST_CLIPPING = 0.003  # which changes a trait by less than its scatter


def fit_template(heard: Heard, tuning: Tuning, is_moving: bool, seed: int) -> TemplateReader | None:
    """None if new bursts would pass for noise. With `is_moving`, they need not share a carrier."""
    rng, rate = np.random.default_rng(seed), tuning.sample_rate
    is_held_out = _held_out(heard)
    template, names = fit_directions(heard[~is_held_out], is_moving, rng)
    real = template(heard.bursts)
    if real.is_noise[is_held_out].mean() > _MOST_NOISE:
        return None
    by_device = heard.by_device().values()
    is_familiar = about_groups(np.log(real.misfit), by_device) < math.log(_MOST_MISFIT)
    strays = about_groups(real.traits, heard.by_device_and_run().values())
    is_neighbours = np.any(np.abs(strays) > _MOST_STRAY * deviation(strays), axis=1)
    usable = is_held_out & is_familiar & ~is_neighbours
    places = spread_over_devices(heard, _COPIES, usable if usable.any() else is_held_out)
    usual_samples = float(np.median(heard.bursts.lengths))
    shortness = np.maximum(usual_samples / heard.bursts.lengths, 1)[places]

    # As if the device had moved, and came in 3 dB weaker. The enrolled mean has a channel too.
    noise = np.nan_to_num(heard.bursts.noise)
    snr_db = -10 * np.log10(np.maximum(noise, 1e-5))
    moved, misfit = _effect(
        template, heard, places, lambda x, n: add_noise(new_channel(x, rng), snr_db[n], rng)
    )
    gaps = (strays[places] + math.sqrt(2) * moved) / np.sqrt(shortness)[:, None]
    scatter = variance(gaps) + 1e-18
    # The carrier's is by device, so that one that wanders widens no other.
    owners = places_by(heard.devices[places]).values()
    scatter[0] = lower_median(np.array([variance(gaps[members, 0]) for members in owners])) + 1e-18
    misfits = [np.median((misfit / shortness)[members]) for members in owners]

    # A fixed payload moves a flaw's reading steadily, and by as much as it moves all else.
    is_flaw = [name in HARDWARE_AXES for name in names]
    scatter = np.maximum(scatter, np.multiply(is_flaw, np.median(misfits)))

    few = places[:: len(places) // _NOISY_COPIES + 1]
    added = np.maximum.accumulate(
        [
            variance(_effect(template, heard, few, lambda x, _, db=db: add_noise(x, db, rng))[0])  # type: ignore[misc]
            for db in -10 * np.log10(ADDED_NOISE)
        ]
    )
    to_units = np.array([rate**2] + [1] * (len(names) - 1))
    scatter, added = scatter * to_units, added * to_units
    weakest = max(2 * median(noise[members]) for members in by_device)
    tolerated = float(np.median(noise)) + _tolerated_noise(scatter, added, tuning)
    return TemplateReader(
        "wide",
        template,
        names,
        scatter.tolist(),
        added.T.tolist(),
        usual_misfit=float(np.median(misfits)),
        usual_samples=usual_samples,
        usual_noise=float(np.median(noise)),
        min_samples=int(min(np.quantile(heard.bursts.lengths[own], 0.1) for own in by_device) / 2),
        min_snr_db=round(-10 * math.log10(max(weakest, tolerated)), 1),
        most_clipping=_LEAST_CLIPPING
        + 2 * float(np.quantile(heard.readings.modulations["clipping"], 0.9)),
    )


def _held_out(heard: Heard) -> np.ndarray:
    """A quarter of each device's bursts, or one, in unbroken stretches."""
    is_held_out = np.zeros(len(heard), bool)
    for own in heard.by_device().values():
        stretches = np.arange(len(own)) * min(len(own), 8) // len(own)
        is_held_out[own] = stretches % 4 == 2
    return is_held_out


def _effect(
    template: Template, heard: Heard, places: np.ndarray, change: Change
) -> tuple[np.ndarray, np.ndarray]:
    """What the change does to these bursts' traits, and their misfits after it."""

    def read(some: np.ndarray, *how: Change) -> Projected:
        parts = [template(bursts) for bursts in copies(heard, some, *how)]
        return Projected(*map(np.concatenate, zip(*parts, strict=True)))

    distinct, repeats = np.unique(places, return_inverse=True)
    after = read(places, change)
    return after.traits - read(distinct).traits[repeats], after.misfit


def _tolerated_noise(scatter: np.ndarray, added: np.ndarray, tuning: Tuning) -> float:
    """How much noise, over the signal's power, a burst may have above the usual."""
    usual = scatter + np.eye(len(scatter))[0] * 2 * tuning.hertz(CARRIER.drift.ppm) ** 2
    levels = np.geomspace(ADDED_NOISE[0], ADDED_NOISE[-1], 71)
    variances = np.column_stack([np.interp(levels, ADDED_NOISE, own) for own in added.T])
    # The traits beside the carrier count as two, since few tell devices apart.
    weights = np.array([1] + [2 / max(len(scatter) - 1, 2)] * (len(scatter) - 1))
    growth = np.log1p(variances / usual) @ weights / 2
    return float(levels[max(0, np.sum(growth <= math.log(_MOST_GROWTH)) - 1)])
