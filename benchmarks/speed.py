# SPDX-License-Identifier: GPL-3.0-or-later
"""Times each way of using gr-rffi, as a ratio to a peer in the same run.

speed.py [WORD...]    only the rows with one of these words in their names
"""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import peers
import pmt
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.cli.terminal import note, show_table
from gnuradio.rffi.fingerprint.readings import UNTRACKED
from gnuradio.rffi.fingerprint.tracking import Tracking
from gnuradio.rffi.rffi_python import RECORD
from gnuradio.rffi.simulation.impairments import add_noise
from gnuradio.rffi.training.neural.quantising import in_int8
from gnuradio.rffi.training.split import split_by_time
from gnuradio.rffi.training.train import training_job
from msgspec.structs import replace
from peers import seconds_of
from sparse_band import SparseBand

RATE, SAMPLES, ROUNDS = 5e6, 1 << 26, 3
SCENE = simulation.Scene(devices=5, runs=1)


class Row(NamedTuple):
    name: str
    own: object  # These two return samples a second.
    peer_name: str
    peer: object
    least: float | None = None


class Bench:
    """Simulated OFDM from another run than the models', and the ways to time it."""

    def __init__(self, folder):
        self.folder = folder
        simulation.simulate(folder / "scene", SCENE)
        self.recordings = rffi.find_recordings(folder / "scene")
        self.model = training.train(training.collect_bursts(self.recordings))
        self.model.save(folder / "model.onnx")
        heard = (SCENE.receive(number + 1, 2) for number in range(SCENE.devices))
        self.bursts = [x for stretches in heard for x, is_burst in stretches if is_burst]
        self.file = cache(self._file)

    def _file(self, burst, gap, samples=SAMPLES):
        """Bursts of this length, with this much quiet after each."""
        quiet = 0.1 * add_noise(np.zeros(gap, np.complex64), 20, np.random.default_rng(0))
        parts = [part for x in self.bursts for part in (np.resize(x, burst), quiet)]
        path = self.folder / f"{burst}-{gap}-{samples}" / "device-1" / "x_2450M_5000k.cf32"
        path.parent.mkdir(parents=True)
        np.resize(np.concatenate(parts).astype(np.complex64), samples).tofile(path)
        return path

    @cached_property
    def kis(self):
        """Briefly trained, since only its speed counts here. test_methods.py checks int8."""
        settings = training.Settings("kis", time_budget=2)
        found = training.collect_bursts(self.recordings, settings)
        job = training_job(found, settings)
        return in_int8(job.model(job.learn()), split_by_time(found))

    @cached_property
    def crowd(self):
        """The five devices, and 995 more with other offsets."""
        rule = self.model.card.rule
        [kind] = rule.kinds
        first = kind.profiles[0]
        more = [
            replace(first, device=f"more-{n}", mean=[5e4 + 1e3 * n, *first.mean[1:]])
            for n in range(995)
        ]
        kind = replace(kind, profiles=kind.profiles + more)
        rule = replace(rule, kinds=[kind], devices=[each.device for each in kind.profiles])
        return self.model.with_card(replace(self.model.card, rule=rule, devices=rule.devices))

    @cached_property
    def band(self):
        return SparseBand(self.folder / "band")

    def flowgraph(self, path, share, model=None, **settings):
        """A stock File Source, the Identifier and a subscriber, so that every message is built."""
        judged = []
        identifier = rffi.identifier(
            model or self.model,
            RATE,
            on_verdicts=lambda batch: judged.extend(batch.columns["sample_count"]),
            **settings,
        )
        flowgraph, subscriber = gr.top_block(), blocks.message_debug()
        flowgraph.connect(peers.source(path), identifier)
        flowgraph.msg_connect(identifier, "verdicts", subscriber, "store")
        rate = peers.rate_of(flowgraph, path)
        if sum(judged) < share * peers.samples_in(path):
            sys.exit(f"Only {sum(judged)} samples of {path} were judged.")
        return rate

    def pdus(self, length, count):
        identifier, flowgraph, subscriber = (
            rffi.pdu_identifier(self.model),
            gr.top_block(),
            blocks.message_debug(),
        )
        flowgraph.msg_connect(identifier, "verdicts", subscriber, "store")
        block, claim = identifier.to_basic_block(), pmt.to_pmt({"claimed": "device-1"})
        pdu = pmt.cons(
            claim, pmt.init_c32vector(length, self.bursts[0][:length].astype(np.complex64))
        )
        for _ in range(count):
            block._post(pmt.intern("pdus"), pdu)
        started = time.perf_counter()
        flowgraph.start()
        while subscriber.num_messages() < count:
            time.sleep(0.005)
        seconds = time.perf_counter() - started
        flowgraph.stop()
        flowgraph.wait()
        return length * count / seconds


def windower(path):
    flowgraph, block = gr.top_block(), rffi.burst_windower(RATE)
    flowgraph.connect(peers.source(path), block, blocks.null_sink(128 * 8))
    flowgraph.connect((block, 1), blocks.null_sink(RECORD.itemsize))
    return peers.rate_of(flowgraph, path)


def framer(path):
    flowgraph = gr.top_block()
    # As large a buffer as the Burst Windower, which is its usual source, has.
    (source := peers.source(path, 768)).set_min_output_buffer(0, (1 << 19) // 768)
    flowgraph.connect(source, rffi.stft_framer(), blocks.null_sink(64 * 89 * 4))
    return peers.rate_of(flowgraph, path)


def command(*arguments):
    words = ["rffi", *map(str, arguments)]
    return seconds_of(
        partial(
            subprocess.run, words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    )


def rows_of(bench):
    file, model, graph = bench.file, bench.folder / "model.onnx", peers.published_graph()

    def baseline():
        return peers.fixed_batches(graph, file(3840, 0, 1 << 21))

    def half_full(samples=SAMPLES):
        return file(4096, 4096, samples)

    def bare():
        return bench.flowgraph(half_full(), 0.45)

    def function():
        found = rffi.find_recordings(half_full())
        return SAMPLES / seconds_of(lambda: sum(1 for _ in rffi.identify(bench.model, found)))

    def short():
        return bench.flowgraph(file(256, 256, 1 << 24), 0.4)

    def untracked(measure):
        def follow(self, readings, records, is_fit):
            return np.full(len(records), UNTRACKED)

        with mock.patch.object(Tracking, "follow", follow):
            return measure()

    sparse, frames, large = (
        partial(file, 4096, 400_000),
        partial(file, 3840, 0, 768 << 15),
        8 * SAMPLES,
    )
    return [
        Row(
            "Every window",
            lambda: bench.flowgraph(file(3840, 0), 1, segment="continuous"),
            "baseline",
            baseline,
            50,
        ),
        Row(
            "kis in int8, every window",
            lambda: bench.flowgraph(file(3840, 0, 1 << 22), 1, bench.kis, segment="continuous"),
            "baseline",
            baseline,
            2.5,
        ),
        Row("4,096-sample bursts, half full", bare, "baseline", baseline),
        Row(
            "4,096-sample bursts, 1% full",
            lambda: bench.flowgraph(sparse(), 0.009),
            "baseline",
            baseline,
        ),
        Row("256-sample bursts, half full", short, "baseline", baseline, 12),
        Row("Tracking, 4,096-sample bursts", bare, "untracked", partial(untracked, bare), 0.9),
        Row("Tracking, 256-sample bursts", short, "untracked", partial(untracked, short), 0.9),
        Row(
            "A verdict every 256 samples",
            lambda: bench.flowgraph(file(3840, 0, 1 << 24), 1, segment="continuous", max_windows=2),
            "baseline",
            baseline,
            12,
        ),
        Row(
            "1,000 devices, half full",
            lambda: bench.flowgraph(half_full(), 0.45, bench.crowd),
            "5 devices",
            bare,
            0.5,
        ),
        Row(
            "A sparse band, 32 narrow devices",
            lambda: bench.band.rate(),
            "stock spectrum",
            lambda: peers.power_spectrum(bench.band.path),
            0.5,
        ),
        Row(
            "Burst Windower, 1% full",
            lambda: windower(sparse()),
            "stock blocks",
            lambda: peers.energy_detector(sparse()),
            2,
        ),
        Row(
            "STFT Framer", lambda: framer(frames()), "SciPy", lambda: peers.scipy_stft(frames()), 3
        ),
        Row(
            "rffi identify --json, 4 GB",
            lambda: large / command("identify", model, half_full(large), "--json"),
            "flowgraph",
            bare,
            0.8,
        ),
        Row("rffi.identify(), 0.5 GB", function, "flowgraph", bare),
        Row(
            "rffi evaluate, 0.5 GB",
            lambda: SAMPLES / command("evaluate", model, half_full()),
            "flowgraph",
            bare,
        ),
        Row("PDUs of 3,840 samples", partial(bench.pdus, 3840, 4000), "baseline", baseline),
        Row("PDUs of 256 samples", partial(bench.pdus, 256, 10_000), "baseline", baseline),
    ]


def show_waits(bench):
    model, out = bench.folder / "model.onnx", bench.folder / "out.onnx"
    small, new = bench.file(3840, 4000, 100_000), bench.folder / "new"
    simulation.simulate(new, simulation.Scene(devices=6, runs=1, bursts=50))
    cases = {
        "rffi --help": (["--help"], 0.3),
        "rffi identify, 12 bursts": (["identify", model, small], 1.5),
        "rffi evaluate, 12 bursts": (["evaluate", model, small], None),
        "rffi enroll, 50 bursts": (["enroll", model, new / "run1" / "device-6", "-o", out], None),
        "rffi train, 500 bursts": (["train", bench.folder / "scene", "-o", out], None),
    }
    waits = {
        name: (statistics.median(command(*words) for _ in range(ROUNDS)), most)
        for name, (words, most) in cases.items()
    }
    show_table(
        ["Command", "Seconds", "At most"],
        [[name, f"{wait:.2f}", most or ""] for name, (wait, most) in waits.items()],
    )
    return [name for name, (wait, most) in waits.items() if most and wait > most]


def main(folder, *words):
    note("Training a model.")
    bench, table, misses = Bench(folder), [], []
    for row in rows_of(bench):
        if words and not any(word in row.name for word in words):
            continue
        # In turns, so that a change in the machine's load falls on both.
        pairs = [(row.own(), row.peer()) for _ in range(ROUNDS)]
        own, peer = np.median(pairs, axis=0)
        table.append(
            [
                row.name,
                f"{own / 1e6:.1f}",
                row.peer_name,
                f"{peer / 1e6:.2f}",
                f"{own / peer:.2f}",
                row.least or "",
            ]
        )
        if own / peer < (row.least or 0):
            misses.append(row.name)
    show_table(["Simulated", "MS/s", "Peer", "Its MS/s", "Ratio", "At least"], table)
    return misses + (show_waits(bench) if not words or "commands" in words else [])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if missed := main(Path(scratch), *sys.argv[1:]):
            sys.exit(f"These fall short: {'; '.join(missed)}")
