# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a control for kis: the simulator's devices, with flaws that show in a single window.

What kis gains here over the simulator's defaults is the part of a shortfall that lies in the data.

Usage: kis_control.py NEW_FOLDER
"""

import sys
from dataclasses import replace

from gnuradio.rffi.simulation import Scene, simulate
from gnuradio.rffi.simulation.radio import Device


class PlainFlaws(Scene):
    def device(self, number: int) -> Device:
        """A strong carrier, 50 kHz from the next device's. Devices 4 and 5 lie among 1 to 3."""
        ppm = [-40, 0, 40, -20, 20][number - 1]
        return replace(super().device(number), oscillator_ppm=ppm + 10, leakage_dbc=-5)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    simulate(sys.argv[1], PlainFlaws(devices=5, runs=1, bursts=70, continuous=True), "oracle")
