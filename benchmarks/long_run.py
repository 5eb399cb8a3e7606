# SPDX-License-Identifier: GPL-3.0-or-later
"""A flowgraph's memory and speed over a million simulated bursts, half of them from passers-by.

Each passer-by is heard once, on a carrier of its own. It fails if memory keeps growing.
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from figures import trained
from gnuradio import gr, rffi
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.simulation.impairments import shift_frequency
from studio import ENROLLED, Studio

BURSTS, STAGES, BURST_SAMPLES = 1_000_000, 5, 1536
REACH = 0.02  # of the passers-by's carriers, in cycles per sample
MOST_GROWTH = 1.05


class Air(gr.sync_block):
    def __init__(self, studio: Studio) -> None:
        super().__init__("air", None, [np.complex64])
        heard = [x for n in ENROLLED for x in list(studio.scene.receive(n, 2))[:-1]]
        self.gaps = [x[:512] for x, is_burst in heard if not is_burst]
        self.bursts = [x[:BURST_SAMPLES] for x, is_burst in heard if is_burst]
        self.rng, self.sent, self.left = studio.rng, 0, np.zeros(0)

    def next_burst(self) -> np.ndarray:
        self.sent += 1
        place = self.rng.integers(len(self.bursts))
        burst = self.bursts[place]
        if self.sent % 2:
            burst = shift_frequency(burst, self.rng.uniform(-REACH, REACH))
        return np.concatenate([self.gaps[place], burst])

    def work(self, inputs: list, outputs: list) -> int:
        if not len(self.left):
            if self.sent >= BURSTS:
                return -1
            self.left = np.concatenate([self.next_burst() for _ in range(100)])
        piece, self.left = np.split(self.left, [len(outputs[0])])
        outputs[0][: len(piece)] = piece
        return len(piece)


def main(model_path: Path, studio: Studio) -> None:
    rows, statuses, started = [], Counter(), time.perf_counter()

    def take(verdicts) -> None:
        nonlocal started
        statuses.update(verdicts.columns["status"])
        if statuses.total() >= BURSTS // STAGES * 0.999:
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
            now = time.perf_counter()
            speed = statuses.total() / (now - started)
            counts = (statuses[key] for key in ("known", "unknown", "unsure"))
            rows.append([len(rows) + 1, *counts, round(speed), round(resident / 1e6, 1)])
            statuses.clear()
            started = now

    flowgraph, air = gr.top_block(), Air(studio)
    identifier = rffi.identifier(model_path, 5e6, on_verdicts=take)
    flowgraph.connect(air, identifier)
    flowgraph.run()
    show_table(["Fifth", "Known", "Unknown", "Unsure", "Bursts a second", "Resident MB"], rows)
    if len(rows) < STAGES or rows[-1][-1] > MOST_GROWTH * rows[0][-1]:
        sys.exit("Bursts were lost, or memory grew.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        own = Studio(Path(scratch), 0)
        enrolment = own.record(own.scene, ENROLLED, change=lambda x: x[:BURST_SAMPLES])
        trained(enrolment).save(path := Path(scratch, "model.onnx"))
        main(path, own)
