# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method on simulated days, with a receiver that is steady, moved or warming.

Usage: drift.py [ofdm] [lora] [fsk] [ook]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from figures import judged, trained
from gnuradio.rffi.simulation.waveforms import WAVEFORMS
from studio import ENROLLED, STRANGERS, Studio, over_draws, show, steady

MOVES = 0.5, 1, 5, 50  # ppm
WARMING_PPM, DOPPLER_HZ = 10, 20e3


def cases(studio: Studio, waveform: str) -> Iterator[tuple[str, np.ndarray]]:
    scene = replace(studio.scene, waveform=waveform)
    model, sign = trained(studio.record(scene, ENROLLED)), (-1) ** scene.seed
    doppler = 1e6 * DOPPLER_HZ / WAVEFORMS[waveform].frequency
    moved = {"steady": steady} | {
        f"moved {ppm} ppm": lambda share, ppm=ppm: sign * ppm for ppm in MOVES
    }
    moving = {
        "warming evenly": lambda share: sign * WARMING_PPM * share,
        "warming and settling": lambda share: sign * WARMING_PPM * (1 - np.exp(-3 * share)) / 0.95,
    }
    scattered = {"Doppler": lambda share: studio.rng.uniform(-doppler, doppler)}
    for name, ppm in (moved | moving | scattered).items():
        yield name, judged(model, studio.later(scene, ppm=ppm))
    for name, ppm in moved.items():
        alone = [judged(model, studio.later(scene, [each], ppm)) for each in ENROLLED]
        yield f"one device, {name}", np.concatenate(alone)
    for name, ppm in (moved | moving).items():
        yield f"only strangers, {name}", judged(model, studio.later(scene, STRANGERS, ppm))


if __name__ == "__main__":
    for waveform in sys.argv[1:] or WAVEFORMS:
        outcomes = over_draws(lambda studio, own=waveform: dict(cases(studio, own)), 10)
        show({f"{waveform}, {name}": rows for name, rows in outcomes.items()})
