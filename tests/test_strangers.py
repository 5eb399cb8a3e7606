# SPDX-License-Identifier: GPL-3.0-or-later
"""Strangers' numbers, and their saved bursts."""

from collections import Counter

import numpy as np
import sigmf
from commands import json_lines, rffi_command
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi.blocks import stranger_files
from gnuradio.rffi.bursts import Bursts
from gnuradio.rffi.fingerprint.traits import Tuning
from gnuradio.rffi.recordings.burst_files import BurstFiles
from gnuradio.rffi.recordings.recording import BandTuning
from gnuradio.rffi.rffi_python import MOST_TRACKS, Fleet, KindModel, Tracker, TraitModel
from gnuradio.rffi.windowing import Windowing
from signals import SCENE, by_turns, first_day, second_day, write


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
    carrier = TraitModel(0, 1, 1, 0, 0, 0, 1e6, 1e6)
    tracker = Tracker(Fleet([KindModel([carrier], [], 1e9)]), [0])

    def tracks(*places):
        values, zeros = np.array(places, float)[:, None], np.zeros(len(places))
        return tracker.hear(zeros, values, 0 * values, zeros)["track"].tolist()

    assert tracks(0, 1, 0) == [1, 1, 1]
    scattered = 100 * np.random.default_rng(0).permutation(np.arange(1, 10**5))
    assert len({1, *tracks(*scattered[:3000])}) == 3001
    assert tracks(0.5) == [1]
    assert tracks(scattered[0])[0] > 3000
    tracks(*np.repeat(-scattered[: 2 * MOST_TRACKS], 3))
    first, _, again = tracks(5e7, 6e7, 5e7)
    assert first == again
    assert len(tracker.tracks()) == MOST_TRACKS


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


def test_a_stranger_that_a_moved_receiver_saved_is_known_to_a_steady_one(model, tmp_path):
    verdicts_of(model, by_turns([1, 2, 3, 4, 5], 30, 20), save_strangers=tmp_path)
    [saved] = rffi.find_recordings(tmp_path)
    verdicts = verdicts_of(rffi.enroll(model, [saved]), by_turns([1, 2, 3, 4, 5], 10, run=1))
    assert column(verdicts[4::5], "device").count(saved.device) >= 9


def test_a_burst_is_saved_whole_however_the_stream_is_divided(model, tmp_path):
    verdicts_of(model, second_day(5, 5), most_items=7, save_strangers=tmp_path)
    verdicts = list(rffi.identify(model, rffi.find_recordings(tmp_path)))
    plain = [v for v in verdicts_of(model, second_day(5, 5)) if v["stranger"] == 1][2:]
    assert column(verdicts, "sample_count") == [v["sample_count"] // 128 * 128 for v in plain]
    assert np.allclose(column(verdicts, "score"), column(plain, "score"), rtol=0.05)


def test_two_saved_folders_of_one_sender_enrol_as_one_device(model, model_path, tmp_path):
    for number, run in (1, 2), (2, 3):
        verdicts_of(model, first_day(5, 15, run=run), save_strangers=tmp_path / "saved")
        [saved] = tmp_path.glob("saved/*/stranger-1")
        (tmp_path / "bicycle").mkdir(exist_ok=True)
        saved.rename(tmp_path / "bicycle" / f"stranger-{number}")
    more = tmp_path / "more.onnx"
    rffi_command("enroll", model_path, tmp_path / "bicycle", "--name", "my bike", "-o", more)
    more = rffi.Model.load(more)
    assert more.card.devices == [*model.card.devices, "my bike"]
    assert column(verdicts_of(more, first_day(5, 20)), "device").count("my bike") >= 19


def test_a_folder_that_is_moved_while_bursts_come_is_whole_and_so_is_the_next(
    model, tmp_path, monkeypatch
):
    monkeypatch.setattr(stranger_files, "_WRITE_SECONDS", 0)

    def move(verdicts):
        if (found := [*tmp_path.glob("saved/*/stranger-1")]) and not moved.exists():
            found[0].rename(moved)

    moved, air = tmp_path / "bicycle", second_day(5, 40)
    verdicts = verdicts_of(
        model, air, most_items=256, on_verdicts=move, save_strangers=tmp_path / "saved"
    )
    before, after = (rffi.find_recordings(each) for each in (moved, tmp_path / "saved"))
    lengths = [capture.count - 2 * 2560 for each in before + after for capture in each.captures]
    assert lengths == [v["sample_count"] // 128 * 128 for v in verdicts if v["stranger"] == 1][2:]


def test_bursts_follow_their_transmitter_when_a_survey_thinks_again(tmp_path):
    band, tuning = BandTuning(250e3, 433.92e6), Tuning.of(250e3, 433.92e6)
    files = BurstFiles(
        lambda owner, run: (tmp_path / str(owner), None), band, Windowing(), tuning, 400_000
    )
    bursts = Bursts.of([np.full((4, 128), n + 1, np.complex64) for n in range(4)])
    bursts.records["frequency"] = 433.92e6

    def saved():
        data = {each.parent.name: each for each in tmp_path.glob("*/*.sigmf-data")}
        return {name: [*dict.fromkeys(np.fromfile(data[name], "c8").real)][1:] for name in data}

    files.keep(bursts, 0, keys=range(4), owners=[1, 1, 2, 0])
    files.write()
    assert saved() == {"1": [1, 2], "2": [3]}
    files.reassign(lambda key, owner: [1, 3, 1, 3][key])
    files.write()
    assert saved() == {"1": [1, 3], "3": [2, 4]}
    assert sorted(each.name for each in tmp_path.iterdir()) == ["1", "3"]
    for owner in 4, 5:
        files.keep(bursts, 0, owners=owner)
        files.write()
    assert saved().keys() == {"1", "3", "4"}
