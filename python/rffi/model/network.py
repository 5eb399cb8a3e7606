# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's graph, run by ONNX Runtime."""

import numpy as np
import onnxruntime

# Few enough for the graph's intermediate values to stay in the cache.
_BATCH_WINDOWS = 512


class Network:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The other cores are the flowgraph's.
        options.intra_op_num_threads = 1
        # Failures are raised, and need not be logged as well.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def features(self, windows: np.ndarray) -> np.ndarray:
        """complex64 (n, window_length) to float32 (n, features)."""
        pairs = np.ascontiguousarray(windows).view(np.float32).reshape(*windows.shape, 2)
        return np.concatenate(
            [
                self._session.run(None, {self._input: pairs[first : first + _BATCH_WINDOWS]})[0]
                for first in range(0, len(pairs), _BATCH_WINDOWS)
            ]
        )
