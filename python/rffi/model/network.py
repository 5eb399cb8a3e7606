# SPDX-License-Identifier: GPL-3.0-or-later
"""A model's graph, run by ONNX Runtime."""

import numpy as np
import onnxruntime

from ..bursts import Bursts
from ..errors import SettingError
from ..framing import Stft, network_inputs
from ..workers import on_all_cores

# In one call: few enough for the graph's intermediate values to stay in the cache.
_MOST_ROWS, _MOST_MULTIPLY_ADDS = 256, 3e8


def _provider_named(name: str) -> str:
    available = {
        each.removesuffix("ExecutionProvider").lower(): each
        for each in onnxruntime.get_available_providers()
    }
    available.pop("azure", None)  # It runs nothing of ours, and would leave all to the CPU.
    if full_name := available.get(name.removesuffix("ExecutionProvider").lower()):
        return full_name
    raise SettingError(
        f"ONNX Runtime has no provider '{name}' here, only {', '.join(available)}; in the place "
        "of onnxruntime, install onnxruntime-gpu for cuda or onnxruntime-openvino for openvino"
    )


class Network:
    def __init__(self, graph: bytes, provider: str = "cpu") -> None:
        self.provider, full_name = provider, _provider_named(provider)
        options = onnxruntime.SessionOptions()
        # Whole batches go to the other cores: that gains more than splitting each operation.
        options.intra_op_num_threads = 1
        # Failures are raised, and need not be logged as well.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=[full_name], enable_fallback=False
        )
        # ONNX Runtime goes on without a provider whose libraries do not load.
        if self._session.get_providers()[0] != full_name:
            raise SettingError(f"{full_name} did not start; install the libraries that it needs")
        self.input_name = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.stft: Stft | None = None
        self.multiply_adds = 0

    def features(self, rows: np.ndarray) -> np.ndarray:
        """Complex windows, or their frames, to float32 (n, features), on one core."""
        return np.concatenate([self._run(rows[part]) for part in self._parts(len(rows))])

    def means(self, bursts: Bursts) -> np.ndarray:
        """Each burst's mean features, on several cores."""
        counts = bursts.ends - bursts.starts
        starts = np.cumsum(counts) - counts
        is_packed = np.array_equal(starts, bursts.starts)
        rows = bursts.rows[: bursts.ends[-1]] if is_packed else np.concatenate(list(bursts))

        def summed(part: slice) -> tuple[int, np.ndarray]:
            first, end = np.searchsorted(starts, [part.start + 1, part.stop])
            edges = np.append(0, starts[first:end] - part.start)
            # Here, while they are in the cache.
            return first - 1, np.add.reduceat(self._run(rows[part]), edges)

        results = on_all_cores(summed, self._parts(len(rows)))
        sums = np.zeros((len(starts), results[0][1].shape[1]))
        for first, some in results:
            sums[first : first + len(some)] += some
        return sums / counts[:, None]

    def _parts(self, count: int) -> list[slice]:
        batch = int(min(max(_MOST_MULTIPLY_ADDS / max(self.multiply_adds, 1), 16), _MOST_ROWS))
        return [slice(first, first + batch) for first in range(0, count, batch)]

    def _run(self, rows: np.ndarray) -> np.ndarray:
        inputs = network_inputs(rows, self.stft) if np.iscomplexobj(rows) else rows
        return self._session.run(None, {self.input_name: inputs})[0]
