# SPDX-License-Identifier: GPL-3.0-or-later
"""A trait that is unread or spoilt earns no name, and makes no stranger."""

from dataclasses import replace

import numpy as np
import pmt
import pytest
from flowgraphs import column, source_of, verdicts_of
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation
from models import named, train
from signals import ENROLLED, RATE, SCENE, first_day, second_day


class Clone(simulation.Scene):
    """A stranger on the oscillator of device-2."""

    def device(self, number):
        own = SCENE.device(2)
        return replace(own, leakage_phase=own.leakage_phase + 2, leakage_dbc=-25)


def headless(scene, number, lost=400):
    stretches = replace(scene, bursts=30).receive(number, 2)
    return np.concatenate([x[lost * is_burst :] for x, is_burst in stretches])


@pytest.mark.parametrize("settings", [{}, {"hop": 64}, {"hop": 48}, {"hop": 192}])
def test_a_clone_is_a_stranger_at_any_hop(model, settings):
    verdicts = verdicts_of(model, second_day(2, 30, Clone(seed=SCENE.seed)), **settings)
    assert column(verdicts, "status") == ["unknown"] * 30


def test_a_burst_without_its_start_is_unsure_whoever_sent_it(model):
    for scene in SCENE, Clone(seed=SCENE.seed):
        verdicts = verdicts_of(model, headless(scene, 2))
        assert set(column(verdicts, "device")) == {None}
        assert column(verdicts, "reason").count("unread") >= 24
    assert set(column(verdicts_of(model, headless(SCENE, 5)), "status")) == {"unknown"}


def test_windows_that_skip_samples_name_nobody_and_say_why(model, caplog):
    flowgraph, store = gr.top_block(), blocks.message_debug()
    windower, classifier = rffi.burst_windower(RATE, hop=192), rffi.classifier(model)
    flowgraph.connect(source_of(second_day(2, 5)), windower)
    for port in 0, 1:
        flowgraph.connect((windower, port), (classifier, port))
    flowgraph.msg_connect(classifier, "verdicts", store, "store")
    flowgraph.run()
    reasons = [pmt.to_python(pmt.car(store.get_message(n)))["reason"] for n in range(5)]
    assert reasons == ["gaps"] * 5
    assert "hop to its window length" in caplog.text


def clipped(samples, full_scale):
    return np.clip(samples.view(np.float32), -full_scale, full_scale).view(np.complex64)


@pytest.mark.parametrize("waveform", ["ofdm", "fsk", "ook", "lora"])
def test_new_clipping_makes_no_enrolled_device_a_stranger(tmp_path, waveform):
    scene = replace(SCENE, waveform=waveform, snr_db=30)
    tuning = scene.waveform_of(1)
    files = {name: first_day(n, 40, scene) for n, name in enumerate(ENROLLED[:3], 1)}
    model = train(tmp_path, files, tuning.sample_rate, tuning.frequency)
    for full_scale in 0.2, 0.1, 0.05, 0.025:
        for number, name in enumerate(files, 1):
            samples = clipped(second_day(number, 10, scene), full_scale)
            assert set(named(model, samples)) <= {name, None}
            assert named(model, samples, "status").count("unknown") <= 1
        assert set(named(model, clipped(second_day(5, 10, scene), full_scale))) == {None}


def test_clipping_that_the_enrolment_had_too_spoils_nothing(tmp_path):
    model = train(tmp_path, {str(n): clipped(first_day(n, 60), 0.1) for n in (1, 2)})
    assert named(model, clipped(first_day(2, 80), 0.1))[60:].count("2") >= 18


class Mirrored(simulation.Scene):
    """Two devices whose carriers lie equally far on either side of the centre."""

    def device(self, number):
        sign = 1 if number == 1 else -1
        return replace(
            SCENE.device(1),
            oscillator_ppm=6 * sign,
            leakage_dbc=-30 + 6 * sign,
            leakage_phase=number,
        )


@pytest.mark.parametrize("waveform", ["ofdm", "fsk", "ook", "lora"])
def test_swapped_i_and_q_give_no_wrong_names(tmp_path, waveform):
    scene = Mirrored(waveform)
    tuning = scene.waveform_of(1)
    files = {str(number): first_day(number, 60, scene) for number in (1, 2)}
    model = train(tmp_path, files, tuning.sample_rate, tuning.frequency)
    for number in 1, 2:
        samples = second_day(number, 20, scene)
        assert named(model, samples).count(str(number)) >= 17
        assert set(named(model, 1j * samples.conj())) == {None}
