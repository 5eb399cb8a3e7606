# SPDX-License-Identifier: GPL-3.0-or-later
"""Strangers' numbers, and their saved bursts."""

from collections import Counter

import numpy as np
import sigmf
from commands import json_lines, rffi_command
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi.model.strangers import MOST_STRANGERS, Strangers
from signals import SCENE, second_day, write


def visits(senders, count):
    """Each sender's next bursts, in turn."""
    streams = {number: SCENE.receive(number, 2) for number in senders}
    return np.concatenate([next(streams[each])[0] for each in senders for _ in range(2 * count)])


def test_strangers_keep_their_numbers_when_they_return(model):
    without_two = rffi.revoke(model, ["device-2", "device-4"])
    verdicts = verdicts_of(without_two, visits([5, 1, 2, 4, 3, 2, 5, 4], 6))
    numbers = column(verdicts, "stranger")
    usual = [Counter(numbers[first : first + 6]).most_common(1)[0] for first in range(0, 48, 6)]
    # A stranger's outlier may get a number of its own.
    assert min(count for _, count in usual) >= 5
    five, _, two, four = (number for number, _ in usual[:4])
    assert [number for number, _ in usual] == [five, None, two, four, None, two, five, four]
    assert len({five, two, four, None}) == 4


def test_a_flood_of_passers_by_does_not_push_out_a_regular_or_keep_out_a_newcomer():
    strangers = Strangers()

    def number(*places):
        values = np.array(places, float)[:, None]
        return strangers.number(np.zeros(len(values), int), values, np.ones_like(values))

    assert number(0, 1, 0) == [1, 1, 1]
    flood = number(*range(100, 100_000, 100))
    assert (flood, number(0.5)) == (list(range(2, 1001)), [1])
    assert number(100) == [1001]
    number(*np.repeat(range(-100, -100 * (2 * MOST_STRANGERS), -100), 3))
    first, _, again = number(5e6, 6e6, 5e6)
    assert first == again


def test_a_saved_stranger_is_enrolled_and_then_known(model_path, tmp_path):
    day = write(tmp_path / "day.cf32", visits([5, 1, 5], 15))
    rffi_command("identify", model_path, day, "--save-strangers", tmp_path / "saved")
    [recording] = rffi.find_recordings(tmp_path / "saved")
    sigmf.fromfile(recording.path).validate()
    assert recording.device == "stranger-1"
    assert 26 <= len(recording.captures) <= 28

    recording.path.parent.rename(folder := tmp_path / "bicycle")
    rffi_command("enroll", model_path, folder, "-o", model := tmp_path / "more.onnx")
    later = write(tmp_path / "later.cf32", second_day(5, 60)[-150_000:])
    verdicts = json_lines(rffi_command("identify", model, later, "--json"))[1:]
    assert set(column(verdicts, "device")) == {"bicycle"}


def test_a_burst_is_saved_whole_however_the_stream_is_divided(model, tmp_path):
    verdicts_of(model, second_day(5, 5), most_items=7, save_strangers=tmp_path)
    verdicts = list(rffi.identify(model, rffi.find_recordings(tmp_path)))
    plain = [v for v in verdicts_of(model, second_day(5, 5)) if v["stranger"] == 1][2:]
    assert column(verdicts, "sample_count") == [v["sample_count"] // 128 * 128 for v in plain]
    assert np.allclose(column(verdicts, "score"), column(plain, "score"), rtol=0.05)
