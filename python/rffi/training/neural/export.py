# SPDX-License-Identifier: GPL-3.0-or-later
"""A trained network as an ONNX graph."""

import logging
import warnings

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from ...errors import TrainingError
from ...model.network import Network


def export_graph(network: torch.nn.Module, inputs: np.ndarray) -> bytes:
    """Export, and check on these inputs that ONNX Runtime agrees with PyTorch."""
    example = torch.from_numpy(inputs)
    network.eval()
    # The exporter reports on optional packages and on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["windows" if inputs.shape[2] == 2 else "frames"],
            output_names=["features"],
            dynamic_shapes=({0: "n"},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    # The exporter's notes hold stack traces, with paths on the machine that trained.
    graph = proto.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    content = proto.SerializeToString()

    with torch.no_grad():
        expected = network(example).numpy()
    if not np.isfinite(expected).all():
        raise TrainingError("training diverged; try another --seed, or a lower learning rate")
    exported = Network(content)

    def differs(features: np.ndarray) -> bool:
        return not np.abs(features - expected).max() <= 1e-3 * np.abs(expected).max()

    if differs(exported.features(inputs)):
        raise TrainingError("ONNX Runtime's results for the exported network are not PyTorch's")
    if differs(np.concatenate([exported.features(row[None]) for row in inputs])):
        raise TrainingError("the network's result for a window depends on the others in its batch")
    if differs(exported.features(inputs * 8)):
        raise TrainingError("the network's results depend on gain; begin it with UnitPower()")
    return content


def count_multiply_adds(network: torch.nn.Module, inputs: np.ndarray) -> int:
    """Of the convolutions and matrix products, for one row."""

    def count(rows: int) -> int:
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            network(torch.from_numpy(inputs[:rows]))
        return counter.get_total_flops() // 2

    # The counter cannot see into oneDNN's LSTM.
    torch.backends.mkldnn.enabled, was_enabled = False, torch.backends.mkldnn.enabled  # type: ignore
    try:
        # Work on the weights alone is done once, when the graph is loaded.
        return count(2) - count(1)
    finally:
        torch.backends.mkldnn.enabled = was_enabled
