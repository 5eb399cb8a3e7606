# SPDX-License-Identifier: GPL-3.0-or-later
"""The impairments against their textbook effects, and the files against the sigmf package."""

from dataclasses import replace

import numpy as np
import pytest
import sigmf
from formats import play
from gnuradio import rffi
from gnuradio.rffi import simulation
from gnuradio.rffi.simulation import impairments
from gnuradio.rffi.simulation.waveforms import Keying, fsk_burst, ook_burst
from signals import SCENE

TIMES = np.arange(4096)
TONE = np.exp(2j * np.pi * TIMES / 16).astype(np.complex64)


def test_iq_imbalance_gives_the_textbook_image():
    gain, skew = 10 ** (0.5 / 20), np.radians(3)
    spectrum = np.abs(np.fft.fft(impairments.unbalance_iq(TONE, 0.5, skew))) ** 2
    cross = 2 * gain * np.cos(skew)
    expected = (1 - cross + gain**2) / (1 + cross + gain**2)
    assert spectrum[-256] / spectrum[256] == pytest.approx(expected, rel=1e-3)


def test_the_amplifier_is_linear_when_quiet_and_saturates_at_its_back_off():
    output = impairments.compress(np.array([0.01, 2, 1000], np.complex64), 20 * np.log10(2))
    assert output.real == pytest.approx([0.01, 2 / 2**0.25, 2], rel=1e-4)


def test_phase_noise_has_the_asked_spread():
    ones = np.ones((200, 1000), np.complex64)
    noisy = impairments.add_phase_noise(ones, 0.04, np.random.default_rng(0))
    assert np.angle(noisy).std() == pytest.approx(0.04, rel=0.05)


def test_retiming_reads_a_tone_at_the_new_times():
    expected = np.exp(2j * np.pi * (TIMES - 0.3) * (1 + 1e-4) / 16)
    retimed = impairments.retime(TONE, 0.3, 1e-4)
    np.testing.assert_allclose(retimed[200:-200], expected[200:-200], atol=5e-3)


def test_echoes_are_a_convolution():
    echoes = np.array([0.2j, -0.1, 0.05], np.complex64)
    expected = np.convolve(TONE, [1, *echoes])[: len(TONE)]
    np.testing.assert_allclose(impairments.add_echoes(TONE, echoes), expected, atol=1e-6)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_recording_has_its_devices_offset_and_the_asked_snr(scene_folder, number):
    recording = sigmf.fromfile(str(scene_folder / f"run1/device-{number}/recording.sigmf-meta"))
    recording.validate()
    samples = recording.read_samples()
    starts = np.array([note["core:sample_start"] for note in recording.get_annotations()])
    assert len(starts) == SCENE.bursts

    # The two long training symbols are alike but for the carrier's turn over 64 samples.
    first = starts[:, None] + np.arange(192, 256)
    offset_hz = np.angle(np.vdot(samples[first], samples[first + 64])) / (2 * np.pi * 64) * 5e6
    assert offset_hz / 2.45e3 == pytest.approx(SCENE.device(number).oscillator_ppm, abs=0.5)
    snr_db = 10 * np.log10(samples[first].var() / samples[: starts[0]].var())
    assert snr_db == pytest.approx(20, abs=3.5)


def test_both_layouts_hold_the_same_samples_and_a_seed_repeats(tmp_path):
    heard = []
    for name, layout, seed in ("a", "sigmf", 1), ("b", "oracle", 1), ("c", "sigmf", 2):
        simulation.simulate(tmp_path / name, simulation.Scene("fsk", 1, 1, 3, seed=seed), layout)
        [recording] = rffi.find_recordings(tmp_path / name)
        heard.append(play(recording.path)[0])
    assert np.array_equal(heard[0], heard[1])
    assert not np.array_equal(heard[0], heard[2])


def test_a_folder_with_files_in_it_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    with pytest.raises(rffi.RffiError, match="not an empty folder"):
        simulation.simulate(tmp_path, simulation.Scene())
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


def test_keying_flaws_are_in_the_samples():
    rng, keying = np.random.default_rng(0), Keying(1.003, 0.9, 0.98, 1e-3)
    tones = fsk_burst(rng, keying)
    assert len(tones) == round(224 * 13 * 1.003)
    steps = np.abs(np.angle(tones[1:] * tones[:-1].conj())) / (2 * np.pi)
    assert np.median(steps) == pytest.approx(0.14 * 0.9, rel=1e-3)
    pulses = ook_burst(rng, keying)
    assert np.abs(pulses).sum() == pytest.approx(25 * 100 * 1.003 * 0.98, abs=1)
    steps = np.angle(pulses[1:98] * pulses[:97].conj()) / (2 * np.pi)
    assert steps[49:].mean() - steps[:48].mean() == pytest.approx(1e-3, rel=0.03)


def test_the_options_leave_a_devices_other_flaws_alone():
    plain = simulation.Scene("fsk").device(2)
    flawed = simulation.Scene("fsk", keying_flaws=True).device(2)
    assert flawed != plain == replace(flawed, keying=Keying(), clock_jitter=0)


@pytest.mark.parametrize(
    ("oscillator", "least", "most"),
    [("crystal", 0, 30), ("resonator", 150, 3000), ("handheld", 1500, 6000)],
)
def test_each_class_of_oscillator_wanders_by_its_own_amount(oscillator, least, most):
    scene = simulation.Scene("ook", bursts=30, snr_db=60, oscillator=oscillator)
    turns = [
        np.angle(np.vdot(x[10:90], x[11:91])) for x, is_burst in scene.receive(1, 1) if is_burst
    ]
    assert least <= np.std(turns) / (2 * np.pi) * 250e3 < most


def test_a_mixed_scene_has_one_tuning_and_takes_its_waveforms_in_turn(tmp_path):
    simulation.simulate(tmp_path, simulation.Scene("fsk,lora", devices=3, runs=1, bursts=1))
    files = [sigmf.fromfile(str(path)) for path in sorted(tmp_path.rglob("*.sigmf-meta"))]
    assert {each.get_captures()[0]["core:frequency"] for each in files} == {433.92e6}
    assert [each.get_annotations()[0]["core:sample_count"] for each in files] == [2912, 7232, 2912]
