# SPDX-License-Identifier: GPL-3.0-or-later
"""Models that an earlier release stored."""

import json
from pathlib import Path

import numpy as np
import pytest
from commands import without_pytorch
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi import simulation
from gnuradio.rffi.training.catalogue import METHODS, method_named
from models import named
from signals import first_day, for_format_1, second_day, write

FOLDER = Path(__file__).with_name("format_1")
RELEASED = json.loads((FOLDER / "verdicts.json").read_text())
DEFAULT = FOLDER / "virtual-devices.onnx"


def test_every_method_that_makes_a_model_has_one_here():
    assert {name for name in METHODS if not method_named(name).comparisons_only} <= {*RELEASED}


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("name", RELEASED)
def test_a_format_1_model_judges_as_it_did(name, is_saved_again):
    model, expected = rffi.Model.load(FOLDER / f"{name}.onnx"), RELEASED[name]
    assert (model.id, model.stored_format) == (expected["model_id"], 1)
    if is_saved_again:
        model = model.with_card(model.card)
        assert model.stored_format == 2
    verdicts = verdicts_of(model, for_format_1(name))
    assert [each["device"] or each["status"] for each in verdicts] == expected["outcomes"]
    scores, threshold = np.array(column(verdicts, "score")), verdicts[0]["threshold"]
    margins = scores / threshold if name.startswith("virtual") else scores - threshold
    assert margins == pytest.approx(expected["margins"], rel=0.01, abs=0.01)


def test_it_takes_new_devices_and_new_kinds_and_keeps_the_revoked_out(tmp_path):
    lora = simulation.Scene("ofdm,lora")
    write(tmp_path / "day" / "gate" / "a.cf32", first_day(5, 40))
    write(tmp_path / "day" / "bell" / "a.cf32", first_day(2, 40, lora))
    without_pytorch("enroll", DEFAULT, tmp_path / "day", "-o", path := tmp_path / "new.onnx")
    assert [kind.name for kind in rffi.Model.load(path).card.rule.kinds] == ["any-1", "chirp-1"]
    assert named(path, second_day(5, 20)).count("gate") >= 18
    assert named(path, second_day(2, 20, lora)).count("bell") >= 18
    assert named(path, second_day(2, 20)) == named(DEFAULT, second_day(2, 20))
    assert set(named(path, second_day(4, 20), "status")) == {"unknown"}


def test_inspect_shows_it_and_says_to_train_again():
    text = without_pytorch("inspect", DEFAULT).stdout
    assert all(words in text for words in ("format 1", "device-3", "Train it again"))
