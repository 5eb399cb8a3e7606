# SPDX-License-Identifier: GPL-3.0-or-later
"""A trained network as an ONNX graph."""

import logging
import warnings

import numpy as np
import torch

from ..errors import TrainingError
from ..model.network import Network


def export_graph(network: torch.nn.Module, windows: np.ndarray) -> bytes:
    """Export, and check on these complex64 windows that ONNX Runtime agrees with PyTorch."""
    example = torch.view_as_real(torch.from_numpy(windows))
    # The exporter reports on optional packages and on its own internals.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["windows"],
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
    tolerance = 1e-3 * np.abs(expected).max()
    if not np.abs(Network(content).features(windows) - expected).max() <= tolerance:
        raise TrainingError(
            "the exported network does not agree with the trained one; try another --seed"
        )
    return content
