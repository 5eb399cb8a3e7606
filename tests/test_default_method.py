# SPDX-License-Identifier: GPL-3.0-or-later
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from commands import rffi_command
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.filter import firdes
from gnuradio.rffi import simulation, training
from gnuradio.rffi.bursts import Bursts
from gnuradio.rffi.model.guidance import advice, readable_traits
from gnuradio.rffi.simulation.impairments import shift_frequency
from gnuradio.rffi.simulation.waveforms import fsk_burst, ofdm_burst
from models import named, train
from signals import (
    ENROLLED,
    RATE,
    SCENE,
    by_turns,
    first_day,
    keyed,
    noise,
    on_air,
    second_day,
    with_bursts,
    write,
)


def test_the_statistics_are_each_windows_autocorrelation_and_envelope(model):
    windows = second_day(bursts=1)[-256:].reshape(2, 128)
    aligner = model.card.rule.kinds[0].reader.template.aligner
    statistics = aligner.statistics(Bursts.of(list(windows[:, None])))
    expected = [np.correlate(x, x, "full")[128:] / np.vdot(x, x) for x in windows]
    np.testing.assert_allclose(statistics.correlations[:, :127], expected, atol=1e-5)
    powers = np.abs(windows) ** 2 / np.mean(np.abs(windows) ** 2, axis=1, keepdims=True)
    moments = powers**2, powers**3, powers**0.5, powers[:, 1:] * powers[:, :-1]
    np.testing.assert_allclose(statistics.envelope.T, [m.mean(axis=1) for m in moments], rtol=1e-5)
    assert aligner.lags[0] == 64  # the cyclic prefix


def test_offsets_and_leakage_are_read_without_knowing_the_protocol(model):
    for number, traits in enumerate(readable_traits(model.card).values(), 1):
        device = SCENE.device(number)
        assert traits["Offset, Hz"] / 2.45e3 == pytest.approx(device.oscillator_ppm, abs=0.5)
        assert traits["Leakage, dBc"] == pytest.approx(device.leakage_dbc, abs=4)


class SameOscillator(simulation.Scene):
    """Devices that differ only in the phase of their leakage."""

    def device(self, number):
        return replace(SCENE.device(1), leakage_dbc=-22, leakage_phase=number * np.pi / 2)


def test_ignoring_the_offset_follows_doppler_and_rejects_a_clone(tmp_path):
    scene, path = SameOscillator(), tmp_path / "model.onnx"
    for number in 1, 2, 3:
        write(tmp_path / "day" / str(number) / "a.cf32", first_day(number, 60, scene))
    rffi_command("train", tmp_path / "day", "-o", path, "--sample-rate", RATE, "--ignore-offset")
    for hertz in -20e3, 20e3:
        own, clone = (shift_frequency(second_day(n, 30, scene), hertz / RATE) for n in (2, 4))
        assert named(path, own).count("2") >= 27
        assert named(path, clone, "status").count("unknown") >= 27
    # Without its preamble, a burst shows too little to earn a name.
    headless = np.concatenate([x[400 * is_burst :] for x, is_burst in scene.receive(4, 2)])
    assert set(named(path, headless)) == {None}


def test_look_alikes_are_reported_and_not_told_apart_by_their_channels(tmp_path):
    class Twins(simulation.Scene):
        def device(self, number):
            return SCENE.device(min(number, 2))

    scene = Twins(seed=0)
    model = train(tmp_path, {str(n): first_day(n, 100, scene) for n in (1, 2, 3)})
    assert "'2' and '3' are too alike" in " ".join(advice(model.card))
    assert named(model, second_day(1, 50, scene)).count("1") > 45
    assert named(model, second_day(2, 50, scene)).count("3") < 5
    assert named(model, second_day(3, 50, scene)).count("2") < 5


@pytest.mark.parametrize("neighbour", [SCENE, simulation.Scene("lora")], ids=["alike", "other"])
def test_a_neighbour_in_the_enrolment_is_set_aside_and_stays_unknown(tmp_path, neighbour):
    overheard = first_day(5, 15, neighbour)
    files = {f"device-{n}": [first_day(n, 60), overheard] for n in (1, 2, 3)}
    model = train(tmp_path, files)
    assert all(9 <= each.set_aside <= 15 for each in model.card.rule.kinds[0].enrolments)
    assert "seem to be another transmitter's" in " ".join(advice(model.card))
    # The enrolled devices show that the receiver has not moved.
    later = np.concatenate([by_turns([1, 2, 3], 2), second_day(5, 20, neighbour)])
    assert set(named(model, later, "status")[6:]) == {"unknown"}
    assert named(model, second_day(2, 50)).count("device-2") > 45


def test_devices_may_send_different_kinds_of_signal(tmp_path):
    scenes = {n: replace(SCENE, waveform="ook" if n == 4 else "fsk") for n in range(1, 6)}
    model = train(tmp_path, {str(n): first_day(n, 40, scenes[n]) for n in range(1, 5)}, 250e3)
    for number in range(1, 5):
        assert named(model, second_day(number, 20, scenes[number])).count(str(number)) >= 17
    assert set(named(model, second_day(5, 20, scenes[5]))) == {None}
    assert set(named(model, second_day(2, 20, scenes[4]))) == {None}


def test_a_short_run_of_a_neighbour_does_not_stop_training(tmp_path):
    write(tmp_path / "friday" / "1" / "a.cf32", first_day(5, 3, simulation.Scene("fsk")))
    for number in 1, 2:
        write(tmp_path / "monday" / str(number) / "a.cf32", first_day(number, 40))
    assert named(train(tmp_path, {}), second_day(1, 20)).count("1") >= 18


@pytest.mark.parametrize("settings", [{"hop": 64}, {"hop": 192}, {"max_windows": 16}])
def test_other_windowing_makes_no_false_strangers(model, settings):
    statuses = column(verdicts_of(model, second_day(2, 30), **settings), "status")
    assert statuses.count("unknown") <= 0.1 * len(statuses)
    assert statuses.count("known") >= 20


@pytest.mark.parametrize("window_length", [16, 100, 512])
def test_other_window_lengths_train(scene_folder, window_length):
    settings = training.Settings(window_length=window_length)
    recordings = rffi.find_recordings([scene_folder / "run1" / name for name in ENROLLED[:2]])
    model = training.train(training.collect_bursts(recordings, settings), settings)
    assert named(model, second_day(2, 20), "nearest").count("device-2") >= 15


def test_two_transmitters_under_one_name_are_left_out_and_stop_no_other(tmp_path, caplog):
    files = {
        "door": [first_day(1, 30), first_day(2, 30)],
        "a": first_day(3, 60),
        "b": first_day(4, 60),
    }
    card = train(tmp_path, files).card
    assert card.devices == [*card.training.checks.devices] == ["a", "b"]
    assert re.search(r"Left out: .*'door'.*several transmitters", caplog.text)


def test_several_runs_show_how_far_carriers_drift(tmp_path):
    # Each goes its own way. What they share would be the receiver's.
    shifts = {"monday": [1500, -1500, 0], "tuesday": [0, 0, 0], "friday": [-1500, 1500, 0]}
    for run, own in shifts.items():
        for number, hertz in enumerate(own, 1):
            samples = shift_frequency(first_day(number, 30), hertz / RATE)
            write(tmp_path / run / str(number) / "a.cf32", samples)
    one, three = (train(folder, {}) for folder in (tmp_path / "tuesday", tmp_path))
    drifted = shift_frequency(first_day(2, 60)[-150_000:], -2000 / RATE)
    assert np.mean(np.array(named(one, drifted)) == "2") < 0.5
    assert np.mean(np.array(named(three, drifted)) == "2") > 0.8


def fixed_payload(seed, offset, count, length=None):
    """Ready-cut bursts that all carry the same data."""
    burst = shift_frequency(0.1 * ofdm_burst(np.random.default_rng(seed))[:length], offset)
    return [burst * 1j**n + noise(len(burst), -45, seed=1000 * seed + n) for n in range(count)]


def judge_files(model, folder, files):
    paths = [write(folder / f"{n}.cf32", samples) for n, samples in enumerate(files)]
    return list(rffi.identify(model, rffi.find_recordings(paths)))


def test_a_device_is_not_known_by_its_payload(tmp_path):
    offsets = {"a": -0.004, "b": 0.0, "c": 0.004}
    files = {name: fixed_payload(n, offsets[name], 30) for n, name in enumerate(offsets)}
    model = train(tmp_path / "train", files)
    # A stranger replays the payload of a, and b sends it too.
    for offset, allowed in (0.002, {None}), (0.0, {"b", None}):
        verdicts = judge_files(model, tmp_path / "test", fixed_payload(0, offset, 10))
        assert set(column(verdicts, "device")) <= allowed
    verdicts = judge_files(model, tmp_path / "test", fixed_payload(7, 0.0, 10))
    assert "unknown" not in column(verdicts, "status")


def test_two_bursts_that_collide_are_not_named_as_the_device_between_them(tmp_path):
    def bursts(offset, seed):
        rng = np.random.default_rng(seed)
        return np.array([shift_frequency(0.1 * fsk_burst(rng), offset) for _ in range(40)])

    def heard(each):
        return list(each + noise(each.size).reshape(each.shape))

    offsets = {"a": -0.004, "b": 0.0, "c": 0.004}
    files = {name: heard(bursts(offset, ord(name))) for name, offset in offsets.items()}
    model = train(tmp_path / "train", files)
    verdicts = judge_files(model, tmp_path / "test", heard(bursts(-0.004, 1) + bursts(0.004, 2)))
    assert len(verdicts) == 40
    assert "b" not in column(verdicts, "device")


def gmsk(rng):
    bits = np.repeat(rng.choice([-1, 1], 400), 4)
    return 0.1 * np.exp(1j * np.pi / 8 * np.convolve(bits, firdes.gaussian(1, 4, 0.5, 17)).cumsum())


@pytest.mark.parametrize("modulate", [partial(keyed, 2), partial(keyed, 4), gmsk])
def test_signals_with_no_lines_in_their_spectrum_show_their_offset(tmp_path, modulate):
    rng = np.random.default_rng(0)

    def recording(offset, count):
        bursts = [np.append(np.zeros(3000), modulate(rng)) for _ in range(count)]
        samples = shift_frequency(np.concatenate(bursts), 0.1 + offset)
        return samples + noise(len(samples), -42, seed=rng.integers(1000))

    model = train(tmp_path, {"a": recording(0, 40), "b": recording(0.002, 40)})
    assert named(model, recording(0.002, 30)).count("b") >= 27
    assert named(model, recording(0.001, 30), "status").count("unknown") >= 28


def test_ten_bursts_of_256_samples_are_enough(tmp_path):
    files = {name: fixed_payload(0, n / 200, 10, 256) for n, name in enumerate("ab")}
    model = train(tmp_path / "train", files)
    verdicts = judge_files(model, tmp_path / "test", fixed_payload(0, 1 / 200, 40, 256)[20:])
    assert column(verdicts, "device").count("b") >= 16
    assert "20 bursts support a false-reject rate of 0.0476, not 0.02" in " ".join(
        advice(model.card)
    )


def test_bursts_of_a_second_are_judged_whole(tmp_path):
    def recording(offset, count, length=250_000):
        spans = [(20_000 + n * (length + 20_000), length + n) for n in range(count)]
        floor = noise(count * (length + 20_000) + 20_000, seed=count)
        return shift_frequency(with_bursts(floor, spans), offset)

    model = train(tmp_path, {"a": recording(-0.01, 10), "b": recording(0.01, 10)})
    assert named(model, recording(0.01, 3)) == ["b"] * 3
    assert named(model, recording(0.0, 2), "status") == ["unknown"] * 2


@pytest.mark.parametrize("snr_db", [8, 11, 14, 30])
def test_as_the_snr_changes_errors_are_unsure(model, snr_db):
    scene = replace(SCENE, snr_db=snr_db)
    for number, name in enumerate(ENROLLED, 1):
        verdicts = verdicts_of(model, second_day(number, 30, scene))
        assert set(column(verdicts, "device")) <= {name, None}
        assert column(verdicts, "status").count("unknown") <= 3
    assert set(named(model, second_day(5, 30, scene))) == {None}


def test_a_set_up_that_gives_the_devices_away_is_pointed_out(tmp_path):
    def clipped(samples):
        return np.clip(samples.view(np.float32), -0.12, 0.12).view(np.complex64)

    model = train(tmp_path, {"near": clipped(first_day(1, 50)), "far": first_day(2, 50) / 8})
    text = " ".join(advice(model.card))
    assert all(f"only the {cue}" in text for cue in ("power", "clipping", "quiet between bursts"))


def test_a_fair_set_up_is_not(model):
    assert model.card.training.checks.controls.keys() == {
        "power",
        "clipping",
        "quiet between bursts",
    }
    assert not any(cue in " ".join(advice(model.card)) for cue in ("clipping", "quiet"))


def test_the_offsets_do_not_depend_on_where_the_middle_device_lies(tmp_path):
    """With two devices, the median of all bursts falls into the gap between them."""
    rng, offsets = np.random.default_rng(0), {"a": -20e3, "b": 20e3}
    files = {
        name: on_air([0.1 * ofdm_burst(rng) for _ in range(40)], hertz / RATE)
        for name, hertz in offsets.items()
    }
    printed = readable_traits(train(tmp_path, files).card)
    assert {name: own["Offset, Hz"] for name, own in printed.items()} == pytest.approx(
        offsets, abs=200
    )


def test_cyclic_prefixes_give_the_carrier_to_within_a_hundred_hertz(model):
    offsets = [each["carrier_offset"] for each in named(model, first_day(1, 60), "traits")]
    assert np.std(offsets) < 100
