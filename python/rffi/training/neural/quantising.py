# SPDX-License-Identifier: GPL-3.0-or-later
"""A large network in 8-bit integers, where that leaves its verdicts as they were."""

import logging
import tempfile
from pathlib import Path

import numpy as np
from onnxruntime import quantization

from ...framing import network_inputs
from ...model import Model
from ..held_out import judge_bursts
from ..split import Split

log = logging.getLogger(__name__)

# A smaller network spends its time elsewhere than in the products.
_FEWEST_MULTIPLY_ADDS = 5e6
_RANGE_WINDOWS = 512
# Stricter than the 99% that is promised, since new bursts differ from the held-out ones.
_LEAST_AGREEMENT = 0.995


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, name: str, inputs: np.ndarray) -> None:
        self._feeds = ({name: part} for part in np.array_split(inputs, len(inputs) // 32 + 1))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def in_int8(model: Model, split: Split) -> Model:
    fitted = [burst.windows for own in split.fit for burst in own]
    some = fitted[:: len(fitted) // _RANGE_WINDOWS + 1]
    windows = np.array([each[place % len(each)] for place, each in enumerate(some)])
    examples = _Examples(model.network.input_name, network_inputs(windows, model.card.stft))
    with tempfile.TemporaryDirectory() as folder:
        model.save(before := Path(folder, "before.onnx"))
        logging.disable(logging.WARNING)  # Its advice on pre-processing does not apply here.
        try:
            quantization.quantize_static(
                before,
                after := Path(folder, "after.onnx"),
                examples,
                op_types_to_quantize=["Conv", "Gemm", "MatMul", "Relu", "Reshape"],
                per_channel=True,
                # Full 8-bit weights overflow on processors without VNNI.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        return Model.assemble(after.read_bytes(), model.card)


def quantised_if_faithful(model: Model, split: Split) -> Model:
    if model.card.multiply_adds < _FEWEST_MULTIPLY_ADDS:
        return model
    small, same = in_int8(model, split), []
    for bursts in *split.calibrate, *split.check:
        first, second = (judge_bursts(each, bursts).columns for each in (model, small))
        same += [
            all(first[key][row] == second[key][row] for key in ("status", "device"))
            for row in range(len(bursts))
        ]
    is_faithful = np.mean(same) >= _LEAST_AGREEMENT
    log.info(
        "In int8, %.1f%% of %d held-out verdicts are the same, so the model is saved in %s.",
        100 * np.mean(same),
        len(same),
        "int8" if is_faithful else "fp32",
    )
    return small if is_faithful else model
