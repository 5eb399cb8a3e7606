# SPDX-License-Identifier: GPL-3.0-or-later
"""Times each way of getting verdicts, as a ratio to the baseline in the same run."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from baseline import BATCH, WINDOW, FixedBatchBlock, published_graph
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.terminal import note, results, table

REQUIRED_RATIO = 20
SAMPLES = 1 << 26
BASELINE_SAMPLES = 1 << 21
SHORT_BURST = 2 * WINDOW
ROUNDS = 3


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def time_baseline(graph: bytes, path: Path) -> float:
    flowgraph, network = gr.top_block(), FixedBatchBlock(graph)
    flowgraph.connect(
        blocks.file_source(gr.sizeof_gr_complex * BATCH * WINDOW, str(path)),
        network,
        blocks.null_sink(gr.sizeof_float * BATCH * 4),
    )
    return BASELINE_SAMPLES / seconds_of(flowgraph.run)


def time_flowgraph(model: rffi.Model, path: Path, judged_share: float, **settings: object) -> float:
    """Stock File Source, Identifier, and a subscriber, so that every message is built."""
    judged: list[int] = []
    identifier = rffi.identifier(
        model,
        model.card.sample_rate,
        on_verdicts=lambda batch: judged.extend(batch.columns["sample_count"]),
        **settings,
    )
    flowgraph, subscriber = gr.top_block(), blocks.message_debug()
    flowgraph.connect(blocks.file_source(gr.sizeof_gr_complex, str(path)), identifier)
    flowgraph.msg_connect(identifier, "verdicts", subscriber, "store")
    seconds = seconds_of(flowgraph.run)
    samples = path.stat().st_size // gr.sizeof_gr_complex
    if sum(judged) < judged_share * samples:
        sys.exit(f"Only {sum(judged)} of {samples} samples were judged.")
    return samples / seconds


def time_network(model: rffi.Model, path: Path) -> float:
    windows = np.fromfile(path, np.complex64).reshape(-1, 2048, WINDOW)
    return windows.size / seconds_of(lambda: [len(model.network.features(w)) for w in windows])


def time_function(model: rffi.Model, path: Path) -> float:
    return SAMPLES / seconds_of(
        lambda: list(rffi.identify(model, rffi.find_recordings(path), "continuous"))
    )


def time_command(*arguments: object) -> float:
    command = ["rffi", "identify", "--json", *map(str, arguments)]
    return seconds_of(lambda: subprocess.run(command, check=True, capture_output=True))


def write_signal(path: Path, scene: simulation.Scene, samples: int) -> Path:
    heard = np.concatenate([stretch for stretch, _ in scene.receive(device=1, run=2)])
    np.resize(heard, samples).tofile(path)
    return path


def main(folder: Path) -> None:
    note("Training a model.")
    simulation.simulate(folder / "scene", simulation.Scene(devices=5, runs=1))
    found = training.collect_bursts(rffi.find_recordings(folder / "scene"))
    model = training.train(found)
    model.save(model_path := folder / "model.onnx")
    graph = published_graph()

    endless_scene, bursty_scene = simulation.Scene(continuous=True), simulation.Scene()
    endless = write_signal(folder / "endless.cf32", endless_scene, SAMPLES)
    part = write_signal(folder / "part.cf32", endless_scene, SAMPLES // 4)
    brief = write_signal(folder / "brief.cf32", endless_scene, BASELINE_SAMPLES)
    bursty = write_signal(folder / "bursty.cf32", bursty_scene, SAMPLES)
    small = write_signal(folder / "small.cf32", bursty_scene, 100_000)

    cases = {
        "Baseline": lambda: time_baseline(graph, brief),
        "Flowgraph, every window": lambda: time_flowgraph(model, endless, 1, segment="continuous"),
        "Flowgraph, bursts fill half the time": lambda: time_flowgraph(model, bursty, 0.4),
        f"Flowgraph, a verdict every {SHORT_BURST} samples": lambda: time_flowgraph(
            model, part, 1, segment="continuous", max_windows=SHORT_BURST // WINDOW
        ),
        "The network alone, on one core": lambda: time_network(model, part),
        "rffi.identify(), every window": lambda: time_function(model, endless),
        "rffi identify, every window, with start-up": lambda: (
            SAMPLES / time_command(model_path, endless, "--segment", "continuous")
        ),
    }
    note(f"Timing {ROUNDS} rounds.")
    rounds = [[case() for case in cases.values()] for _ in range(ROUNDS)]
    rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
    rows = [
        (name, f"{rate / 1e6:.2f}", f"{rate / rates[0]:.0f}x")
        for name, rate in zip(cases, rates, strict=True)
    ]
    results.print(table(["Simulated OFDM", "MS/s", "To baseline"], rows))
    results.print(f"rffi identify on a small file: {time_command(model_path, small):.2f} s")
    if rates[1] < REQUIRED_RATIO * rates[0]:
        sys.exit(f"The flowgraph is under {REQUIRED_RATIO} times the baseline.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
