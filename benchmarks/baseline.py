# SPDX-License-Identifier: GPL-3.0-or-later
"""The speed baseline: a block that works as gr-dnn's does, running a published network."""

import numpy as np
import onnxruntime
from gnuradio import gr
from gnuradio.rffi.training.export import export_graph
from gnuradio.rffi.training.networks import two_convolutions

WINDOW, BATCH = 128, 128


def published_graph() -> bytes:
    """The kis network for three devices, untrained: only its speed counts."""
    network = two_convolutions((WINDOW, 2), classes=4, dropout=0)
    return export_graph(network, np.ones((2, WINDOW, 2), np.float32))


class FixedBatchBlock(gr.sync_block):
    """One ONNX Runtime call, with default options, for each item of 128 windows."""

    def __init__(self, graph: bytes) -> None:
        super().__init__("baseline", [(np.complex64, BATCH * WINDOW)], [(np.float32, BATCH * 4)])
        self.session = onnxruntime.InferenceSession(graph)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        for batch, output in zip(input_items[0], output_items[0], strict=True):
            windows = batch.view(np.float32).reshape(BATCH, WINDOW, 2)
            output[:] = self.session.run(None, {"windows": windows})[0].ravel()
        return len(output_items[0])
