# SPDX-License-Identifier: GPL-3.0-or-later
"""The speed baseline: a block that works as gr-dnn's does, running a published network."""

import numpy as np
import onnxruntime
import torch
from gnuradio import gr
from gnuradio.rffi.training.export import export_graph
from torch import nn

WINDOW, BATCH = 128, 128


class PublishedNetwork(nn.Module):
    """The knowledge-inference-and-sharing network for three devices. Only its speed counts."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.BatchNorm2d(1), nn.Conv2d(1, 256, (1, 3)), nn.ReLU()),
            *(nn.Conv2d(256, 80, (2, 3)), nn.ReLU(), nn.Flatten()),
            *(nn.Linear(9920, 256), nn.ReLU(), nn.Linear(256, 4)),
        )

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.layers(windows.transpose(1, 2)[:, None])


def published_graph() -> bytes:
    return export_graph(PublishedNetwork().eval(), np.ones((2, WINDOW), np.complex64))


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
