# SPDX-License-Identifier: GPL-3.0-or-later
"""Delay, overload and memory, on simulated OFDM through gr-soapy and the tests' driver.

live.py            the delay at 5 MS/s, and twice the load that can be carried
live.py MINUTES    memory over so long, and a million verdicts, with the panel and JSON lines
"""

import math
import os
import sys
import tempfile
import time
from contextlib import closing, redirect_stdout
from pathlib import Path

import numpy as np
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.monitor import as_json_lines
from gnuradio.rffi.cli.terminal import note, show_facts
from msgspec.structs import replace

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from radio import build_driver, on_air
from signals import RATE

SCENE = simulation.Scene(devices=6, runs=2, seed=3)
BURSTS = SCENE.devices * SCENE.bursts
BURST_SAMPLES = 3840
# The detector closes a burst 128 to 192 samples after its last: the earliest is the hardest.
CLOSING_SAMPLES = 128
# What a USB or network driver can hold back for a reader that is late.
DRIVER_BUFFER_SECONDS = 0.1
DELAY_SECONDS, OVERLOAD_SECONDS, WARM_UP_SECONDS = 60, 10, 60


def watch(model, path, air, rate, loops=math.inf, subscribers=(), **settings):
    """Updates until every burst that was found is judged or shed."""
    settings |= {"rate": rate, "buffer": rate * DRIVER_BUFFER_SECONDS, "stop_at": loops * len(air)}
    source = rffi.open_source(f"soapy:{on_air(path, air, clock=1, **settings)}", model)
    received = 0
    with closing(rffi.monitor(model, source, subscribers=subscribers)) as updates:
        for update in updates:
            yield update
            received, health = received + len(update.verdicts), update.health
            sent = health["samples"] + health["lost_samples"]
            if sent >= loops * len(air) and received + health["shed"] == health["bursts"]:
                return


def measure_delay(model, path, air):
    loops, delays = round(DELAY_SECONDS * RATE / len(air)), []
    for update in watch(model, path, air, RATE, loops):
        now = time.monotonic()
        delays += [now - sum(v["rx_time"]) - v["sample_count"] / RATE for v in update.verdicts]
    from_last_sample = 1e3 * np.array(delays)
    from_closing = from_last_sample - 1e3 * CLOSING_SAMPLES / RATE

    def spread(values):
        return "{:.2f} ms median, {:.2f} at 99%, {:.1f} at most".format(
            *np.percentile(values, [50, 99, 100])
        )

    show_facts(
        {
            "Paced at 5 MS/s": f"{loops * BURSTS} bursts sent, {len(delays)} judged",
            "Dropped": f"{update.health['shed']} shed, {update.health['overflows']} overflows",
            "After closing": f"{spread(from_closing)}; {np.mean(from_closing <= 10):.2%} in 10 ms",
            "After the burst": spread(from_last_sample),
        }
    )
    return len(delays) == loops * BURSTS and np.percentile(from_closing, 99) <= 10


def measure_overload(model, path, air):
    np.tile(air, 10).tofile(path)
    started = time.perf_counter()
    judged = sum(1 for _ in rffi.identify(model, rffi.find_recordings(path, sample_rate=RATE)))
    capacity = len(air) * judged / BURSTS / (time.perf_counter() - started)

    # The same samples at a higher rate, with a model that is for that rate.
    rate = round(2 * capacity, -5)
    fast = model.with_card(replace(model.card, sample_rate=rate))
    loops, lengths = round(OVERLOAD_SECONDS * rate / len(air)), []
    for update in watch(fast, path, air, rate, loops):
        lengths += [verdict["sample_count"] for verdict in update.verdicts]
    shed, overflows = update.health["shed"], update.health["overflows"]
    broken = np.sum(np.abs(np.array(lengths) - BURST_SAMPLES) > 64)
    show_facts(
        {
            "Overload": f"it carries {capacity / 1e6:.0f} MS/s, and is sent {rate / 1e6:.0f}",
            "Bursts": f"{loops * BURSTS} sent, {len(lengths)} judged, {shed} shed",
            "Harm": f"{overflows} overflows, {broken} bursts cut",
        }
    )
    return len(lengths) + shed == loops * BURSTS and shed > 0 and not (overflows or broken)


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure_memory(model, path, air, minutes):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from gnuradio.rffi.blocks.panel import panel
    from PyQt5.QtWidgets import QApplication

    application, shown = QApplication([]), panel(model)
    shown.widget.show()
    updates = watch(model, path, air, RATE, subscribers=[shown], overflow_every=1e8, lose=1e4)
    started, verdicts, warm, peak = time.monotonic(), 0, None, 0
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), closing(updates):
        for update in as_json_lines(updates):
            application.processEvents()
            seconds = time.monotonic() - started - WARM_UP_SECONDS
            if seconds > 0:
                verdicts += len(update.verdicts)
                warm, last = warm or resident_megabytes(), resident_megabytes()
                peak = max(peak, last)
            if seconds > 60 * minutes and verdicts >= 1e6 * minutes / 30:
                break
    show_facts(
        {
            "After warm-up": f"{seconds / 60:.1f} min, {verdicts} verdicts",
            "Dropped": f"{update.health['shed']} shed, {shown.missed} not shown in the panel",
            "Resident memory": f"{warm:.1f} MB at first, {peak:.1f} at most, {last:.1f} at last",
        }
    )
    return peak - warm < 10


def main(folder, minutes=None):
    os.environ.update(build_driver(folder))
    note("Training a model.")
    simulation.simulate(folder / "scene", SCENE)
    enrolled = rffi.find_recordings(sorted((folder / "scene" / "run1").iterdir())[:-1])
    training.train(training.collect_bursts(enrolled)).save(folder / "model.onnx")
    air = np.concatenate(
        [stretch for number in range(SCENE.devices) for stretch, _ in SCENE.receive(number + 1, 2)]
    )
    arguments = rffi.Model.load(folder / "model.onnx"), folder / "air.cf32", air
    if minutes:
        return measure_memory(*arguments, float(minutes))
    return all([measure_delay(*arguments), measure_overload(*arguments)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(None if main(Path(scratch), *sys.argv[1:]) else "A figure falls short.")
