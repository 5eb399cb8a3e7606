# SPDX-License-Identifier: GPL-3.0-or-later
"""What users have without gr-rffi. Each function returns samples a second."""

import time

import numpy as np
import onnxruntime
from gnuradio import blocks, fft, gr
from gnuradio.rffi.training.neural.export import export_graph
from gnuradio.rffi.training.neural.networks import two_convolutions
from scipy import signal

WINDOW, BATCH = 128, 128


def seconds_of(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def samples_in(path):
    return path.stat().st_size // gr.sizeof_gr_complex


def source(path, length=1):
    return blocks.file_source(gr.sizeof_gr_complex * length, str(path))


def rate_of(flowgraph, path):
    return samples_in(path) / seconds_of(flowgraph.run)


def published_graph() -> bytes:
    """The kis network for three devices, untrained: only its speed counts."""
    network = two_convolutions((WINDOW, 2), classes=4, dropout=0)
    return export_graph(network, np.ones((2, WINDOW, 2), np.float32))


class FixedBatchBlock(gr.sync_block):
    """The baseline. As in gr-dnn, one ONNX Runtime call, with default options, for 128 windows."""

    def __init__(self, graph: bytes) -> None:
        super().__init__("baseline", [(np.complex64, BATCH * WINDOW)], [(np.float32, BATCH * 4)])
        self.session = onnxruntime.InferenceSession(graph)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        for batch, output in zip(input_items[0], output_items[0], strict=True):
            windows = batch.view(np.float32).reshape(BATCH, WINDOW, 2)
            output[:] = self.session.run(None, {"windows": windows})[0].ravel()
        return len(output_items[0])


def fixed_batches(graph, path):
    flowgraph, network = gr.top_block(), FixedBatchBlock(graph)
    flowgraph.connect(source(path, BATCH * WINDOW), network, blocks.null_sink(4 * BATCH * 4))
    return rate_of(flowgraph, path)


def energy_detector(path):
    flowgraph = gr.top_block()
    average, threshold = blocks.moving_average_ff(64, 1 / 64), blocks.threshold_ff(2e-4, 4e-4)
    flowgraph.connect(
        source(path), blocks.complex_to_mag_squared(), average, threshold, blocks.null_sink(4)
    )
    return rate_of(flowgraph, path)


def power_spectrum(path, bins=1024):
    flowgraph = gr.top_block()
    transform = fft.fft_vcc(bins, True, fft.window.hann(bins), True)
    flowgraph.connect(
        source(path, bins),
        transform,
        blocks.complex_to_mag_squared(bins),
        blocks.null_sink(4 * bins),
    )
    return rate_of(flowgraph, path)


def scipy_stft(path):
    """The STFT Framer's frames, from batches that stay in the cache."""
    batches = np.fromfile(path, np.complex64).reshape(-1, 32, 768)

    def transform():
        for batch in batches:
            spectra = signal.stft(
                batch, nperseg=64, noverlap=56, return_onesided=False, boundary=None, padded=False
            )[2]
            np.fft.fftshift(np.abs(spectra), axes=1)

    return batches.size / seconds_of(transform)
