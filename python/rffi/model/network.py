# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's graph, run by ONNX Runtime."""

import numpy as np
import onnxruntime

from ..framing import Stft, network_inputs

# In one call: few enough for the graph's intermediate values to stay in the cache.
_MOST_ROWS, _MOST_MULTIPLY_ADDS = 512, 3e8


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
        self.stft: Stft | None = None
        self.multiply_adds = 0

    def features(self, rows: np.ndarray) -> np.ndarray:
        """Complex windows, or frames that were made of them, to float32 (n, features)."""
        batch = int(np.clip(_MOST_MULTIPLY_ADDS / max(self.multiply_adds, 1), 16, _MOST_ROWS))
        parts = []
        for first in range(0, len(rows), batch):
            inputs = rows[first : first + batch]
            if np.iscomplexobj(inputs):
                inputs = network_inputs(inputs, self.stft)
            parts.append(self._session.run(None, {self._input: inputs})[0])
        return np.concatenate(parts)
