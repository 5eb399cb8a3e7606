# SPDX-License-Identifier: GPL-3.0-or-later
"""How many of a kis model's verdicts stay the same in int8, on later simulated bursts."""

import tempfile
from pathlib import Path

import numpy as np
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.terminal import results
from gnuradio.rffi.training.neural.quantising import in_int8
from gnuradio.rffi.training.split import split_by_time

ENROLLED = 3
# The mixup with which a brief training gives names as well as rejections.
SETTINGS = training.Settings("kis:mixup_beta=2", time_budget=60, bfloat16=True)

with tempfile.TemporaryDirectory() as scratch:
    simulation.simulate(folder := Path(scratch), simulation.Scene(devices=5, runs=1, bursts=120))
    halves = [each.split(each.sample_count // 2) for each in rffi.find_recordings(folder)]
    found = training.collect_bursts([early for early, _ in halves[:ENROLLED]], SETTINGS)
    plain = training.train(found, SETTINGS, int8=False)
    first, second = (
        np.array(
            [v["device"] or v["status"] for v in rffi.identify(model, [late for _, late in halves])]
        )
        for model in (plain, in_int8(plain, split_by_time(found)))
    )
counts = dict(zip(*np.unique(first, return_counts=True), strict=True))
results.print(
    f"{np.mean(first == second):.1%} of {len(first)} verdicts are the same. In fp32: {counts}"
)
