# SPDX-License-Identifier: GPL-3.0-or-later
import json
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from commands import without_pytorch
from gnuradio import rffi
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from signals import ENROLLED, RATE


def test_any_onnx_reader_finds_the_graph_and_the_card(model_path):
    onnx.checker.check_model(model_path)
    session = onnxruntime.InferenceSession(model_path)
    card = json.loads(session.get_modelmeta().custom_metadata_map["rffi.card"])
    assert (card["devices"], card["sample_rate"], card["frequency"]) == (ENROLLED, RATE, 2.45e9)
    [features] = session.run(None, {"windows": np.ones((5, 128, 2), np.float32)})
    assert len(features) == 5


def test_a_model_holds_no_paths_of_the_machine_that_trained(model_path, scene_folder):
    for text in sys.prefix, "site-packages", str(scene_folder.parent):
        assert text.encode() not in model_path.read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such model file"), (b"", "damaged"), (b"<html>404</html>", "not an ONNX file")],
)
def test_what_is_not_a_model_is_refused_by_name(tmp_path, content, cause):
    path = tmp_path / "door.onnx"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(rffi.RffiError, match=f"door.onnx: .*{cause}"):
        rffi.identifier(path, RATE)


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_any_damage_is_noticed(model_path, place, cut):
    content = bytearray(model_path.read_bytes())
    index = int(place * len(content))
    content[index] ^= 1
    with pytest.raises(rffi.RffiError, match=r"damaged|without gr-rffi's card"):
        rffi.Model(bytes(content[:index] if cut else content))


def test_someone_elses_onnx_file_is_refused(model_path):
    proto = onnx.load(model_path)
    proto.ClearField("metadata_props")
    with pytest.raises(rffi.RffiError, match="without gr-rffi's card"):
        rffi.Model(proto.SerializeToString())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "upgrade gr-rffi"),
        ({"devices": ["only one"]}, "a score for each of its devices"),
        ({"sample_rate": "fast"}, "card is not valid"),
    ],
)
def test_a_card_that_cannot_be_used_is_refused(model, model_path, change, cause):
    with pytest.raises(rffi.RffiError, match=cause):
        rffi.Model.assemble(model_path.read_bytes(), replace(model.card, **change))


@pytest.mark.parametrize(("name", "word"), [("identify", "known"), ("evaluate", "AUROC")])
def test_running_a_model_needs_no_pytorch(model_path, scene_folder, name, word):
    assert word in without_pytorch(name, model_path, scene_folder / "run2").stdout
