# SPDX-License-Identifier: GPL-3.0-or-later
"""Names that hold while receivers and transmitters drift. Device 5 is a stranger."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from commands import rffi_command
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi import evaluation, simulation, training
from models import judged, named
from signals import FREQUENCY, RATE, SCENE, by_turns, write

EVERYONE = [1, 2, 3, 4, 5]
NAMES = ["device-1", "device-2", "device-3", "device-4", None]


class Twins(simulation.Scene):
    """Device 6 is device 1 with an oscillator that is 0.35 ppm faster."""

    def device(self, number):
        own = super().device(1 if number == 6 else number)
        return replace(own, oscillator_ppm=own.oscillator_ppm + 0.35 * (number == 6))


def shares(verdicts, senders):
    """Of the verdicts that are right, and of those that give a wrong name."""
    truth = [NAMES[min(each, 5) - 1] for each in senders] * (len(verdicts) // len(senders))
    pairs = list(zip(verdicts, truth, strict=True))
    right = [v["device"] == name and v["status"] != "unsure" for v, name in pairs]
    return np.mean(right), np.mean([v["device"] not in (name, None) for v, name in pairs])


def model_of(tmp_path, scene):
    simulation.simulate(tmp_path, replace(scene, runs=1))
    return training.train(training.collect_bursts(rffi.find_recordings(tmp_path)))


def offset_ppm(number):
    return SCENE.device(number).oscillator_ppm


@pytest.mark.parametrize("ppm", [0, 1, -5, 50, -100])
def test_a_moved_receiver_is_found_and_reported(model, ppm):
    verdicts = verdicts_of(model, by_turns(EVERYONE, 20, ppm))
    right, wrong = shares(verdicts, EVERYONE)
    assert right >= 0.9
    assert wrong == 0
    # An oscillator that is fast lowers every carrier.
    assert verdicts[-1]["receiver_ppm"] == pytest.approx(-ppm, abs=0.3)
    assert len(set(column(verdicts[14::5], "stranger"))) == 1


def test_a_warming_receiver_is_followed(model):
    verdicts = verdicts_of(model, by_turns(EVERYONE, 60, np.linspace(0, 10, 300)))
    right, wrong = shares(verdicts, EVERYONE)
    assert right >= 0.9
    assert wrong == 0
    assert verdicts[-1]["receiver_ppm"] == pytest.approx(-10, abs=0.5)


def test_a_receiver_that_steps_is_found_again(model):
    verdicts = verdicts_of(model, by_turns(EVERYONE, 40, np.repeat([0, 30], 100)))
    assert shares(verdicts, EVERYONE)[1] == 0
    assert shares(verdicts[125:], EVERYONE)[0] >= 0.95


@pytest.mark.parametrize("ppm", [0, 30, -60])
def test_one_stranger_does_not_pass_as_a_moved_receiver(model, ppm):
    verdicts = verdicts_of(model, by_turns([5], 60, ppm))
    assert set(column(verdicts, "device")) == {None}
    assert set(column(verdicts, "receiver_ppm")) == {0}


def test_a_device_alone_that_is_moved_onto_another_does_not_get_its_name(model):
    for sender, other in (1, 2), (3, 4):
        moved = by_turns([sender], 30, offset_ppm(other) - offset_ppm(sender))
        assert f"device-{other}" not in named(model, moved)


def test_a_stranger_beside_a_device_becomes_a_second_track(model):
    twins = Twins(seed=SCENE.seed)
    before = by_turns(EVERYONE[:4], 10, scene=twins, run=1)
    later = by_turns([1, 2, 3, 4, 6], 30, scene=twins, run=1)
    assert Counter(named(model, by_turns([6], 30, scene=twins, run=1)))["device-1"] > 25
    verdicts = verdicts_of(model, np.concatenate([before, later]))[40:]
    assert Counter(column(verdicts[0::5], "device"))["device-1"] >= 28
    assert Counter(column(verdicts[4::5], "stranger"))[1] >= 25


@pytest.mark.parametrize("reach", [12, 60])
def test_a_transmitter_that_creeps_is_followed_and_then_loses_the_name(model, reach):
    creep = np.zeros((300, 4))
    creep[:, 0] = np.linspace(0, reach, 300) * np.sign(offset_ppm(1))
    names = np.reshape(named(model, by_turns(EVERYONE[:4], 300, creep.ravel())), (300, 4))
    assert np.mean(names[np.abs(creep[:, 0]) < 2, 0] == "device-1") >= (0.9 if reach < 20 else 0.3)
    assert set(names[np.abs(creep[:, 0]) > 8, 0]) == {None}
    assert set(names[:, 0]) == {"device-1", None}
    assert np.mean(names[:, 1:] == NAMES[1:4]) > 0.95


def test_a_device_that_jumps_is_found_by_its_other_traits(tmp_path):
    scene = simulation.Scene("fsk", devices=4, bursts=40, seed=21, keying_flaws=True)
    model = model_of(tmp_path, scene)
    verdicts = judged(model, by_turns(EVERYONE, 12, [3, 0, 0, 0, 0] * 12, scene))
    assert shares(verdicts, EVERYONE)[1] == 0
    assert shares(verdicts[10:], EVERYONE)[0] >= 0.95


def test_doppler_gives_no_wrong_names(model):
    doppler = np.random.default_rng(0).uniform(-20e3, 20e3, 400) / FREQUENCY * 1e6
    verdicts = verdicts_of(model, by_turns(EVERYONE, 80, doppler))
    assert shares(verdicts, EVERYONE)[1] <= 0.02
    enrolled = [v["status"] for n, v in enumerate(verdicts) if n >= 50 and n % 5 < 4]
    assert enrolled.count("unknown") < 0.1 * len(enrolled)


def test_verdicts_do_not_depend_on_how_the_stream_is_divided(model):
    samples = by_turns(EVERYONE, 12, np.linspace(3, 5, 60))
    whole, pieces = verdicts_of(model, samples), verdicts_of(model, samples, most_items=700)
    for key in "status", "device", "stranger":
        assert column(whole, key) == column(pieces, key)


def test_each_run_is_tracked_afresh_even_when_their_files_come_by_turns(model, tmp_path):
    moves = {"monday": 20, "tuesday": -7}
    for run, ppm in moves.items():
        for name in "ab":
            write(tmp_path / run / "all" / f"{name}.cf32", by_turns(EVERYONE, 10, ppm))
    found = rffi.find_recordings(tmp_path, sample_rate=RATE)
    found.sort(key=lambda each: each.path.name)
    verdicts = list(rffi.identify(model, found))
    assert shares(verdicts[100:], EVERYONE)[0] >= 0.95
    assert column(verdicts[49::50], "receiver_ppm") == pytest.approx([-20, 7] * 2, abs=0.3)
    assert verdicts[-1]["stranger"] == verdicts[99]["stranger"] != verdicts[49]["stranger"]
    alone = list(rffi.identify(model, found[1:2]))
    assert column(alone, "status") == column(verdicts[50:100], "status")


@pytest.mark.parametrize("order", [[1, 2, 3, 4, 5], [5, 4, 3, 2, 1], [3, 5, 1, 4, 2]])
def test_the_order_of_files_changes_no_name(model, tmp_path, order):
    paths = [write(tmp_path / f"{n}.cf32", by_turns([n], 10, 5)) for n in order]
    files = [rffi.find_recordings(path, sample_rate=RATE)[0] for path in paths]
    verdicts = list(rffi.identify(model, files))
    assert shares(verdicts, np.repeat(order, 10))[1] == 0
    assert shares(verdicts[30:], np.repeat(order[3:], 10))[0] >= 0.9


def test_evaluate_and_identify_allow_for_the_receiver_too(model, model_path, tmp_path):
    for number in EVERYONE:
        write(tmp_path / f"device-{number}" / "x_2450M_5000k.cf32", by_turns([number], 10, 50))
    recordings = rffi.find_recordings(tmp_path)
    rows = evaluation.evaluate(model, recordings).outcomes.rows
    assert rows["status"].tolist() == column(list(rffi.identify(model, recordings)), "status")
    assert np.mean(rows["status"][20:40] == "known") >= 0.9
    said = re.search(
        r"receiver was (\S+) ppm", rffi_command("identify", model_path, tmp_path).stderr
    )
    assert float(said[1]) == pytest.approx(-50, abs=0.3)


def test_two_kinds_of_stranger_on_one_carrier_have_two_numbers(model):
    scenes = [replace(SCENE, waveform=name) for name in ("fsk", "ook")]
    samples = np.concatenate([by_turns([5], 4, scene=scene) for scene in scenes * 2])
    verdicts = [v for v in verdicts_of(model, samples) if v["status"] == "unknown"]
    by_kind = [
        {v["stranger"] for v in verdicts if ("deviation" in v["traits"]) == is_fsk}
        for is_fsk in (True, False)
    ]
    assert all(by_kind)
    assert not by_kind[0] & by_kind[1]


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_flood_of_passers_by_hides_no_resident_and_moves_no_receiver(model, repeats):
    senders = np.repeat([1, 5, 5, 2, 5, 5, 3, 5, 5, 4, 5, 5], repeats).tolist()
    rounds = 60 // repeats
    moves = np.random.default_rng(0).uniform(-30, 10, 12 * rounds).repeat(repeats)
    is_resident = np.array(senders * rounds) < 5
    verdicts = verdicts_of(model, by_turns(senders, rounds, moves * ~is_resident))
    residents = [v for v, own in zip(verdicts, is_resident, strict=True) if own]
    right, wrong = shares(residents, [each for each in senders if each < 5])
    assert right > 0.85
    assert wrong == 0
    assert verdicts[-1]["receiver_ppm"] == pytest.approx(0, abs=0.5)


def test_the_monitors_table_shows_the_receivers_error(model_path, tmp_path):
    path = write(tmp_path / "air.cf32", by_turns(EVERYONE, 10, 20))
    shown = re.search(
        r"receiver (\S+) ppm", rffi_command("monitor", model_path, "--source", path).stdout
    )
    assert float(shown[1]) == pytest.approx(-20, abs=0.3)


def test_a_devices_own_outliers_make_no_stranger(model):
    """One burst in twelve lies five deviations off, which is well within the limit."""
    moves = np.zeros((240, 4))
    moves[11::12, 0] = 0.13
    verdicts = verdicts_of(model, by_turns(EVERYONE[:4], 240, moves.ravel(), run=1))
    outliers = verdicts[44::48][3:]
    assert column(outliers, "status").count("unknown") <= 2
    assert "ambiguous" in column(outliers, "reason")
