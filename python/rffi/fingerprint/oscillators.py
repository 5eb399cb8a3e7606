# SPDX-License-Identifier: GPL-3.0-or-later
"""How far a carrier drifts from one run to the next, by the class of its oscillator."""

import numpy as np

from .traits import CARRIER, Tuning

# Standard deviations, in ppm. A plain crystal's is the trait's own.
_RESONATOR_DRIFT, _COMPENSATED_DRIFT = 2.0, 0.008
# A crystal is not pulled by its keying, and wanders less than this within a run.
_CRYSTAL_PULL_PPM, _CRYSTAL_WANDER_PPM = 0.07, 0.3
# Plain crystals lie 10 ppm apart, so several that agree this well are compensated ones.
_COMPENSATED_PPM, _FEWEST_COMPENSATED = 0.75, 3
_FEWEST_OCCASIONS = 25  # which show that a compensated one stays put


def is_resonator(pulse_chirp: np.ndarray, wander: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Whether each OOK device has a SAW resonator. Both are in Hz, and NaN for other devices."""
    is_pulled = np.abs(pulse_chirp) > tuning.hertz(_CRYSTAL_PULL_PPM)
    return is_pulled | (~np.isnan(pulse_chirp) & (wander > tuning.hertz(_CRYSTAL_WANDER_PPM)))


def is_compensated(carriers: np.ndarray, occasions: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Whether each of a kind's devices has a TCXO. This can tighten a device, and never loosen."""
    ordered, reach = np.sort(carriers), tuning.hertz(_COMPENSATED_PPM)
    near = np.searchsorted(ordered, carriers + reach) - np.searchsorted(ordered, carriers - reach)
    is_typical = (near >= _FEWEST_COMPENSATED) & (near > len(carriers) / 2)
    return is_typical & (occasions >= _FEWEST_OCCASIONS)


def carrier_drift(
    resonator: np.ndarray, compensated: np.ndarray, wander: np.ndarray, tuning: Tuning
) -> np.ndarray:
    """Each device's standard deviation, in Hz. A resonator drifts at least as far as it wanders."""
    return np.select(
        [resonator, compensated],
        [np.maximum(tuning.hertz(_RESONATOR_DRIFT), wander), tuning.hertz(_COMPENSATED_DRIFT)],
        tuning.hertz(CARRIER.drift.ppm),
    )
