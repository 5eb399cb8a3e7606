# SPDX-License-Identifier: GPL-3.0-or-later
"""enroll, revoke, rename and calibrate."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from commands import rffi_command, without_pytorch
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi import evaluation, simulation, training
from signals import ENROLLED, SCENE, first_day, noise, second_day, write


def named(model, device, key="device"):
    return column(verdicts_of(model, second_day(device, 50)), key)


def test_a_renamed_device_keeps_its_scores_and_takes_no_others_name(model, model_path, tmp_path):
    rffi_command("rename", model_path, "device-2", " gate ", "-o", path := tmp_path / "m.onnx")
    assert rffi.Model.load(path).card.devices == ["device-1", "gate", "device-3", "device-4"]
    assert named(path, 2) == [name and "gate" for name in named(model, 2)]
    assert named(path, 2, "score") == named(model, 2, "score")
    for old, new, cause in (
        ("device-9", "x", "no device 'device-9'"),
        ("device-1", "device-3", "has or had"),
        ("device-1", "device-4", "has or had"),
        ("device-1", "", "empty"),
    ):
        with pytest.raises(rffi.RffiError, match=cause):
            rffi.rename(rffi.revoke(model, "device-4"), old, new)


def test_one_device_of_a_marked_recording_is_enrolled_under_another_name(band_model, band_folder):
    own = rffi.find_recordings(band_folder / "run1", devices=["device-5"])
    [as_named], [as_marked] = (
        [
            each
            for kind in rffi.enroll(band_model, own, name).card.rule.kinds
            for each in kind.enrolments
            if each.device not in ENROLLED
        ]
        for name in ("gate", None)
    )
    assert (as_named.device, as_named.count, as_named.mean) == (
        "gate",
        as_marked.count,
        as_marked.mean,
    )


def test_a_model_is_edited_in_place_without_pytorch(model_path, tmp_path):
    path = shutil.copy(model_path, tmp_path)
    without_pytorch(
        "enroll", path, write(tmp_path / "gate" / "a.cf32", first_day(5, 50)), "-o", path
    )
    without_pytorch("revoke", path, "device-2", "-o", path)
    without_pytorch("calibrate", path, "--false-reject", 0.01, "-o", path)
    card = rffi.Model.load(path).card
    assert card.devices == ["device-1", "device-3", "device-4", "gate"]
    assert card.rule.false_reject == 0.01
    assert named(path, 5).count("gate") >= 47
    assert named(path, 3).count("device-3") >= 47
    assert set(named(path, 2, "status")) == {"unknown"}
    assert "gate" in rffi_command("inspect", path).stdout


def test_a_revoked_devices_bursts_do_not_go_to_its_neighbour(model, tmp_path):
    class Twin(simulation.Scene):
        def device(self, number):
            return replace(SCENE.device(1), oscillator_ppm=SCENE.device(1).oscillator_ppm + 0.1)

    twin = write(tmp_path / "twin" / "a.cf32", first_day(1, 50, Twin(seed=SCENE.seed)))
    revoked = rffi.revoke(rffi.enroll(model, rffi.find_recordings(twin)), "device-1")
    assert set(named(revoked, 1)) == {None}


def test_a_revoked_device_can_come_back(model, scene_folder):
    recordings = rffi.find_recordings(scene_folder / "run1" / "device-1")
    back = rffi.enroll(rffi.revoke(model, "device-1"), recordings)
    assert named(back, 1).count("device-1") >= 47


def test_another_run_moves_a_device_and_is_no_longer_a_test(model, scene_folder):
    recordings = rffi.find_recordings(scene_folder / "run2" / "device-3")
    both = rffi.enroll(model, recordings)
    assert both.card.devices == ENROLLED
    later = np.median([traits["carrier_offset"] for traits in named(model, 3, "traits")])
    before, after = (each.card.rule.kinds[0].means[2, 0] for each in (model, both))
    assert after == pytest.approx((before + later) / 2, abs=abs(later - before) / 4)
    with pytest.raises(rffi.RffiError, match="trained on these samples"):
        evaluation.evaluate(both, recordings)
    with pytest.raises(rffi.RffiError, match="holds these recordings already"):
        rffi.enroll(both, recordings)


def test_a_neighbour_is_set_aside_and_reported(model_path, tmp_path):
    path = write(tmp_path / "gate" / "a.cf32", np.append(first_day(5, 40), first_day(2, 10)))
    result = rffi_command("enroll", model_path, path, "-o", tmp_path / "new.onnx")
    assert "'gate', 10 of 50 bursts seem to be another" in result.stdout
    assert named(tmp_path / "new.onnx", 2).count("device-2") >= 47


@pytest.mark.parametrize(
    ("name", "samples", "cause"),
    [
        ("gate", first_day(5, 2), "has 2 usable bursts"),
        ("gate", noise(100_000), "has 0 usable bursts"),
        ("gate", np.append(first_day(5, 20), first_day(2, 20)), "several transmitters"),
        ("device-1", first_day(5, 20), "deviations from the enrolled 'device-1'"),
    ],
    ids=["few", "silent", "two devices", "wrong folder"],
)
def test_what_cannot_be_enrolled_is_refused(model, tmp_path, name, samples, cause):
    with pytest.raises(rffi.RffiError, match=cause):
        rffi.enroll(model, rffi.find_recordings(write(tmp_path / name / "a.cf32", samples)))


def test_one_devices_trouble_stops_no_others_enrolment(model, tmp_path, caplog):
    write(tmp_path / "gate" / "a.cf32", first_day(5, 30))
    write(tmp_path / "mute" / "a.cf32", first_day(6, 2))
    write(
        tmp_path / "device-1" / "a.cf32", first_day(3, 120, replace(SCENE, bursts=120))[-200_000:]
    )
    more = rffi.enroll(model, rffi.find_recordings(tmp_path))
    assert more.card.devices == [*ENROLLED, "gate"]
    assert more.card.rule.kinds[0].profiles[0].mean == model.card.rule.kinds[0].profiles[0].mean
    assert "'mute' has 2 usable" in caplog.text
    assert "deviations from the enrolled 'device-1'" in caplog.text


@pytest.mark.parametrize(
    ("names", "cause"), [(["door"], "no device 'door'"), (ENROLLED, "no device;")]
)
def test_what_cannot_be_revoked_is_refused(model, names, cause):
    with pytest.raises(rffi.RffiError, match=cause):
        rffi.revoke(model, names)


def test_new_bursts_of_the_enrolment_run_are_rejected_within_the_rate(model):
    days = [first_day(device, 200, replace(SCENE, bursts=200)) for device in range(1, 5)]
    rates, rejected = [0.02, 0.2, 0.8], []
    for calibrated in (rffi.calibrate(model, rate) for rate in rates):
        fresh = [verdict for day in days for verdict in verdicts_of(calibrated, day)[100:]]
        rejected.append(column(fresh, "status").count("unknown") / len(fresh))
    assert np.all(np.less_equal(rejected, rates))
    assert rejected[0] < rejected[1] < rejected[2]


def test_a_rate_that_the_data_cannot_support_is_said(model_path, tmp_path):
    result = rffi_command(
        "calibrate", model_path, "--false-reject", 1e-4, "-o", tmp_path / "a.onnx"
    )
    assert "400 bursts support a false-reject rate of 0.00249, not 0.0001" in result.stdout


def test_a_published_methods_model_says_that_it_is_fixed(tone_folder):
    settings, recordings = training.Settings("dc-lstm:epochs=4"), rffi.find_recordings(tone_folder)
    model = training.train(training.collect_bursts(recordings, settings), settings)
    with pytest.raises(rffi.RffiError, match="dc-lstm model are fixed"):
        rffi.enroll(model, recordings)
    with pytest.raises(rffi.RffiError, match="no threshold"):
        rffi.calibrate(model, 0.1)
