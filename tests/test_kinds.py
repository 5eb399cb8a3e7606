# SPDX-License-Identifier: GPL-3.0-or-later
"""One model for a household: many kinds of signal, steady devices and wandering ones."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import signals
from commands import json_lines, without_pytorch
from flowgraphs import column
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.model.guidance import advice
from gnuradio.rffi.simulation.waveforms import Keying, fsk_burst, ofdm_burst
from gnuradio.rffi.watching import AlertRules, Watch
from models import judged, named, train
from signals import SCENE, on_air, write

RATE, FREQUENCY = 250e3, 433.92e6
FSK, OOK, LORA = (replace(SCENE, waveform=name) for name in ("fsk", "ook", "lora"))
first_day, second_day = cache(signals.first_day), cache(signals.second_day)


def household(folder, **by_device):
    return train(folder, by_device, RATE, FREQUENCY)


def fleet(scene, numbers, bursts=40):
    return {f"{scene.waveform}{number}": first_day(number, bursts, scene) for number in numbers}


@pytest.fixture(scope="module")
def gauges(tmp_path_factory):
    return household(tmp_path_factory.mktemp("gauges"), **fleet(FSK, (1, 2, 3, 4)))


def later_gauges():
    """The four enrolled ones, and then four strangers."""
    return np.concatenate([second_day(number, 20, FSK) for number in range(1, 9)])


@pytest.mark.parametrize("other", [OOK, LORA, SCENE], ids=lambda scene: scene.waveform)
def test_another_kind_changes_no_verdict_of_the_first(gauges, tmp_path, other):
    mixed = household(tmp_path, **fleet(FSK, (1, 2, 3, 4)), **fleet(other, (1, 2)))
    before, after = (judged(model, later_gauges()) for model in (gauges, mixed))
    for key in "status", "device", "score":
        assert column(after, key) == column(before, key)
    assert sum(after[n]["device"] == f"fsk{n // 20 + 1}" for n in range(80)) >= 72
    assert named(mixed, second_day(2, 20, other)).count(f"{other.waveform}2") >= 18
    assert len({*column(after, "kind"), *named(mixed, second_day(1, 20, other), "kind")}) == 2


@pytest.mark.parametrize("other", [OOK, LORA, SCENE], ids=lambda scene: scene.waveform)
def test_a_burst_of_no_enrolled_kind_is_a_stranger_that_raises_an_alert(gauges, other):
    # It has an enrolled device's oscillator.
    verdicts = judged(gauges, second_day(1, 20, other))
    assert {(each["status"], each["kind"], each["stranger"]) for each in verdicts} == {
        ("unknown", None, 1)
    }
    watch = Watch(AlertRules())
    assert [alert["alert"] for each in verdicts for alert in watch.hear(each)] == ["stranger"]


@pytest.mark.parametrize("other", [OOK, LORA, SCENE], ids=lambda scene: scene.waveform)
def test_enroll_adds_a_kind_without_the_old_recordings(gauges, tmp_path, other):
    path = write(tmp_path / "new" / "a.cf32", first_day(3, 40, other))
    more = rffi.enroll(gauges, rffi.find_recordings(path))
    assert named(more, second_day(3, 20, other)).count("new") >= 18
    assert set(named(more, second_day(5, 20, other), "status")) == {"unknown"}
    assert named(more, later_gauges(), "score") == named(gauges, later_gauges(), "score")
    assert more.card.band[0] <= gauges.card.band[0] < gauges.card.band[1] <= more.card.band[1]


def test_a_device_may_send_two_kinds(tmp_path):
    model = household(
        tmp_path, both=[first_day(1, 40, FSK), first_day(1, 10, OOK)], **fleet(OOK, [2])
    )
    for scene in FSK, OOK:
        assert named(model, second_day(1, 20, scene)).count("both") >= 18
    assert "'both' is enrolled with several kinds" in " ".join(advice(model.card))


def wandering(count, hertz, seed, centre=30e3):
    rng = np.random.default_rng(seed)
    offsets = (centre + rng.uniform(-hertz, hertz, count)) / RATE
    return [
        on_air([0.1 * fsk_burst(rng) for _ in range(3)], offset, seed=seed) for offset in offsets
    ]


@pytest.mark.parametrize("hertz", [0, 4500], ids=["far off", "wandering"])
def test_one_odd_device_loosens_nobody_else(gauges, tmp_path, hertz):
    model = household(tmp_path, **fleet(FSK, (1, 2, 3, 4)), remote=wandering(12, hertz, seed=1))
    assert named(model, np.concatenate(wandering(10, hertz, seed=2))).count("remote") >= 28
    before, after = (np.array(named(each, later_gauges(), "score")) for each in (gauges, model))
    assert np.median(after / before) == pytest.approx(1, abs=0.1)
    assert (
        np.sum(after[80:] < model.card.rule.threshold)
        <= np.sum(before[80:] < model.card.rule.threshold) + 1
    )


@pytest.mark.parametrize("send", [fsk_burst, ofdm_burst])
def test_bursts_of_varied_length_loosen_nobody(tmp_path, send):
    rng = np.random.default_rng(0)

    def heard(hertz, count, shortest=1.0):
        whole = [0.1 * send(rng) for _ in range(count)]
        return on_air([x[: int(len(x) * rng.uniform(shortest, 1))] for x in whole], hertz / RATE)

    model = household(tmp_path, steady=heard(0, 60), varied=heard(2000, 60, shortest=0.2))
    assert named(model, heard(0, 20)).count("steady") >= 19
    assert named(model, heard(2000, 20, shortest=0.2)).count("varied") >= 18
    assert set(named(model, heard(450, 20), "status")) == {"unknown"}


def test_a_tight_fleet_does_not_reject_honest_drift(tmp_path):
    rng = np.random.default_rng(0)

    def heard(hertz, count):
        return on_air([0.1 * fsk_burst(rng) for _ in range(count)], hertz / RATE)

    model = household(tmp_path, a=heard(-300, 60), b=heard(0, 60), c=heard(300, 60))
    assert named(model, heard(430, 20)).count("c") >= 18


def test_resonators_and_hand_held_remotes_are_named_as_they_wander(tmp_path):
    for oscillator in "resonator", "handheld":
        scene = simulation.Scene("ook", seed=21, keying_flaws=True, oscillator=oscillator)
        model = household(tmp_path / oscillator, **fleet(scene, (1, 2, 3)))
        for number in 1, 2, 3:
            assert named(model, second_day(number, 20, scene)).count(f"ook{number}") >= 18


@pytest.mark.parametrize(
    ("waveform", "flaw"),
    [
        ("fsk", Keying(deviation=1.02)),
        ("fsk", Keying(symbol_period=1.01)),
        ("ook", Keying(symbol_period=1.015)),
        ("ook", Keying(pulse_width=1.05)),
        ("ook", Keying(pulse_chirp=250 / RATE)),
    ],
)
def test_a_copied_carrier_earns_no_name_where_the_keying_differs(tmp_path, waveform, flaw):
    class Twins(simulation.Scene):
        def device(self, number):
            return replace(SCENE.device(1), keying=flaw if number == 2 else Keying())

    scene = Twins(waveform)
    model = household(tmp_path, **fleet(scene, [1]))
    assert named(model, second_day(1, 20, scene)).count(f"{waveform}1") >= 19
    assert set(named(model, second_day(2, 20, scene), "status")) == {"unknown"}


@pytest.mark.parametrize("scene", [FSK, OOK, LORA, SCENE], ids=lambda scene: scene.waveform)
def test_one_device_and_three_bursts_make_a_model(tmp_path, scene):
    own = scene.waveform_of(1)
    model = train(tmp_path, {"only": first_day(1, 3, scene)}, own.sample_rate, own.frequency)
    assert named(model, second_day(1, 20, scene)).count("only") >= 17
    assert set(named(model, second_day(3, 20, scene), "status")) == {"unknown"}


def test_three_packets_in_one_burst_are_enough(tmp_path):
    rng = np.random.default_rng(0)

    def transmission():
        return on_air(
            [np.concatenate([np.append(0.1 * fsk_burst(rng), np.zeros(80)) for _ in range(3)])]
        )

    assert named(household(tmp_path, tyre=transmission()), transmission()) == ["tyre"]


def test_a_device_that_moved_during_its_recordings_is_still_one_device(tmp_path):
    places = [*wandering(8, 0, seed=1), *wandering(8, 0, seed=2, centre=31.5e3)]
    model = household(tmp_path, gauge=places)
    assert set(named(model, np.concatenate(places))) == {"gauge"}


def test_lone_pulses_and_garbled_bursts_are_no_strangers(gauges, tmp_path):
    model = household(tmp_path, **fleet(OOK, (1, 2)))
    assert named(model, on_air([np.full(200, 0.1)] * 5, 0.01), "status") == []
    own, other = ([x for x, is_burst in FSK.receive(n, 2) if is_burst][:10] for n in (1, 2))
    collided = [a + np.roll(b, 5) * a.std() / b.std() for a, b in zip(own, other, strict=True)]
    assert set(named(gauges, on_air(collided), "status")) == {"unsure"}


def test_the_commands_show_kinds_and_traits_and_need_no_pytorch(tmp_path):
    scene = "--waveform", "fsk,ook,lora", "--devices", 3, "--bursts", 20, "--keying-flaws"
    without_pytorch("simulate", "-o", tmp_path / "air", *scene)
    write(tmp_path / "air" / "run1" / "mute" / "a_433.92M_250k.cf32", first_day(1, 2, FSK))
    model = tmp_path / "home.onnx"
    trained = without_pytorch("train", tmp_path / "air" / "run1", "-o", model)
    assert "Left out: device 'mute' has 2 usable bursts" in trained.stderr
    for text in trained.stdout, without_pytorch("inspect", model).stdout:
        assert re.search(
            r"fsk-1: FSK, 19\d{3} Bd.*device-1.*ook-1: OOK.*device-2.*chirp-1.*device-3", text, re.S
        )

    verdict = json_lines(without_pytorch("identify", model, tmp_path / "air" / "run2", "--json"))[0]
    sender = simulation.Scene("fsk", keying_flaws=True).device(1)
    assert verdict["kind"] == "fsk-1"
    assert verdict["traits"]["deviation"] == pytest.approx(35e3 * sender.keying.deviation, abs=60)
    assert verdict["traits"]["carrier_offset"] == pytest.approx(
        433.92 * sender.oscillator_ppm, abs=250
    )


def test_a_neural_method_says_what_it_needs(tmp_path):
    write(tmp_path / "door" / "a_433.92M_250k.cf32", first_day(1, 3, FSK))
    result = without_pytorch(
        "train", tmp_path, "-o", tmp_path / "a.onnx", "--method", "kis", status=1
    )
    assert "this needs torch" in result.stderr
    assert "virtual-devices:ignore_offset" in without_pytorch("methods").stdout


def test_strangers_of_two_kinds_on_one_carrier_get_two_numbers(gauges):
    bell = second_day(5, 6, OOK)
    numbers = named(gauges, np.concatenate([second_day(5, 6, FSK), bell]), "stranger")
    assert numbers == [1] * 6 + [2] * 6


@pytest.mark.parametrize("is_long", [True, False], ids=["many transmissions", "one long train"])
def test_compensated_oscillators_are_told_apart_once_they_have_shown_that_they_stay(
    tmp_path, is_long
):
    rng = np.random.default_rng(0)

    def heard(hertz, count):
        return on_air([0.1 * fsk_burst(rng) for _ in range(count)], hertz / RATE, noise_db=-55)

    files = {
        str(f): [heard(f, 1) for _ in range(30)] if is_long else heard(f, 240)
        for f in (-120, 0, 120)
    }
    statuses = named(household(tmp_path, **files), heard(185, 10), "status")
    # Plain crystals that lie so close may be one another's.
    assert set(statuses) == {"unknown" if is_long else "unsure"}


def test_chirp_bursts_that_are_split_are_enrolled_by_their_first_pieces(tmp_path):
    path = write(tmp_path / "node" / "a_868.1M_250k.cf32", first_day(1, 20, LORA))
    settings = training.Settings(max_windows=18)
    model = training.train(training.collect_bursts(rffi.find_recordings(path), settings), settings)
    verdicts = judged(model, second_day(1, 20, LORA))
    assert [each["device"] for each in verdicts if each["sample_count"] == 18 * 128][::3] == [
        "node"
    ] * 20
    assert column(verdicts, "status").count("unknown") <= 2


def test_two_enrolled_bursts_that_run_together_are_no_stranger(gauges):
    own, other = ([x for x, is_burst in FSK.receive(n, 2) if is_burst][:10] for n in (1, 2))
    joined = [np.append(a, b * a.std() / b.std()) for a, b in zip(own, other, strict=True)]
    verdicts = judged(gauges, on_air(joined))
    assert "unknown" not in column(verdicts, "status")
    assert set(column(verdicts, "device")) <= {"fsk1", "fsk2", None}
