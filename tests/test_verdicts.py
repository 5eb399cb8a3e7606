# SPDX-License-Identifier: GPL-3.0-or-later
"""Who is named, and when nobody is."""

import numpy as np
import pmt
import pytest
from flowgraphs import column, messages_of, tag, verdicts_of
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation
from scipy import signal
from signals import ENROLLED, RATE, SCENE, noise, second_day, write


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_an_enrolled_device_is_named_on_another_day(model, number):
    devices = column(verdicts_of(model, second_day(number, 50)), "device")
    assert len(devices) == 50
    assert set(devices) <= {f"device-{number}", None}
    assert devices.count(None) <= 5


def test_a_stranger_is_unknown(model):
    verdicts = verdicts_of(model, second_day(5, 50))
    # One burst is much like one of device 1, to a receiver that has moved.
    assert verdicts[0]["reason"] == "drift"
    assert column(verdicts[1:], "status") == ["unknown"] * 49
    for verdict in verdicts:
        assert verdict["device"] is None
        assert verdict["nearest"] in ENROLLED
        assert verdict["score"] > verdict["threshold"]


def test_a_message_is_a_pdu_with_the_documented_keys(model):
    tags = [tag(0, "rx_time", (3, 0.5)), tag(0, "rx_freq", 2.45e9)]
    [pdu] = messages_of(model, second_day(bursts=1), tags)
    assert pmt.is_pdu(pdu)
    verdict, scores = pmt.to_python(pmt.car(pdu)), pmt.f32vector_elements(pmt.cdr(pdu))
    gap = len(next(SCENE.receive(1, 2))[0])
    assert verdict == {
        "status": "known",
        "reason": None,
        "stranger": None,
        "device": "device-1",
        "nearest": "device-1",
        "score": pytest.approx(scores[0]),
        "threshold": model.card.rule.threshold,
        "family": "wide",
        "kind": "wide-1",
        "traits": verdict["traits"]
        | {"carrier_offset": pytest.approx(2450 * SCENE.device(1).oscillator_ppm, abs=1200)},
        "receiver_ppm": 0,
        "sample_start": pytest.approx(gap, abs=8),
        "sample_count": pytest.approx(3840, abs=8),
        "rx_time": (3, pytest.approx(0.5 + gap / RATE, abs=2e-6)),
        "rx_freq": 2.45e9,
        "rx_rate": RATE,
        "burst_freq": pytest.approx(2.45e9, abs=RATE / 32),
        "bandwidth": pytest.approx(53 / 64 * RATE, rel=0.1),
        "power_db": pytest.approx(-20, abs=4),
        "snr_db": pytest.approx(20, abs=4),
        "recording": None,
        "model_id": model.id,
    }


@pytest.mark.parametrize("max_windows", [1, 8, 64])
@pytest.mark.parametrize("kind", ["white", "filtered", "with DC", "zeros"])
def test_noise_is_never_named_in_continuous_mode(model, kind, max_windows):
    white = noise(1_000_000)
    samples = {
        "white": white,
        "filtered": signal.lfilter(signal.firwin(63, 0.82), 1, white),
        "with DC": white + 0.1,
        "zeros": white * 0,
    }[kind]
    verdicts = verdicts_of(model, samples, segment="continuous", max_windows=max_windows)
    assert set(column(verdicts, "status")) in ({"unsure"}, {"unsure", "unknown"})


def test_bursts_of_noise_are_never_named(model, tmp_path):
    envelope = np.tile(np.repeat([1, 10], 4000), 100)
    verdicts = verdicts_of(model, noise(len(envelope)) * envelope)
    for number in range(100):
        write(tmp_path / f"{number}.cf32", noise(4000, seed=number))
    verdicts += rffi.identify(model, rffi.find_recordings(tmp_path))
    assert column(verdicts, "reason") == ["noise"] * 200


@pytest.mark.parametrize("waveform", ["lora", "fsk", "ook"])
def test_another_kind_of_signal_is_never_named(model, waveform):
    scene = simulation.Scene(waveform)
    samples = np.concatenate([second_day(number, 5, scene) for number in range(1, 21)])
    assert set(column(verdicts_of(model, samples), "device")) == {None}


@pytest.mark.parametrize("bad", [np.nan, np.inf, 3e38])
def test_a_damaged_burst_is_unsure_and_the_next_is_judged(model, caplog, bad):
    samples = second_day(bursts=20)
    clean = verdicts_of(model, samples)
    for hit in 1, 15:
        samples[clean[hit]["sample_start"] + 1000] = bad
    verdicts = verdicts_of(model, samples)
    for hit in 15, 1:
        damaged, _ = verdicts.pop(hit), clean.pop(hit)
        assert (damaged["status"], damaged["reason"]) == ("unsure", "damaged")
        assert damaged["device"] is damaged["nearest"] is damaged["score"] is None
    assert column(verdicts, "device") == column(clean, "device")
    assert caplog.text.count("NaN or infinite") == 1


@pytest.mark.parametrize("segment", ["bursts", "continuous"])
@pytest.mark.parametrize("count", [1000, 200_000])
def test_a_stream_of_nan_says_so(model, segment, count):
    verdicts = verdicts_of(model, np.full(count, np.nan, np.complex64), segment=segment)
    assert set(column(verdicts, "reason")) == {"damaged"}


def test_a_wrong_sample_rate_is_refused_before_the_start(model_path):
    with pytest.raises(rffi.RffiError, match=r"rate is 2000000, but .*model.onnx is for 5000000"):
        rffi.identifier(model_path, 2e6)


@pytest.mark.parametrize(
    ("key", "value", "reason", "advice"),
    [("rx_rate", 4e6, "rate", "4000000 S/s"), ("rx_freq", 2.451e9, "frequency", "2451000000 Hz")],
)
def test_a_source_that_reports_other_tuning_gets_no_names(
    model, caplog, key, value, reason, advice
):
    verdicts = verdicts_of(model, second_day(), [tag(0, key, value)])
    assert column(verdicts, "reason") == [reason] * 8
    assert set(column(verdicts, "nearest")) == {None}
    assert caplog.text.count(advice) == 1


def test_a_radios_rounding_of_rate_and_frequency_is_allowed(model):
    tags = [tag(0, "rx_rate", RATE + 0.02), tag(0, "rx_freq", 2.45e9 - 2.4)]
    assert "device-1" in column(verdicts_of(model, second_day(), tags), "device")


def test_a_weak_burst_is_unsure(model):
    samples = second_day(bursts=40)
    verdicts = verdicts_of(model, samples + noise(len(samples), -25))
    assert verdicts
    assert set(column(verdicts, "status")) == {"unsure"}
    assert set(column(verdicts, "reason")) & {"weak"}


@pytest.mark.parametrize("lost", [3000, 3400, 3550])
def test_the_stub_of_a_burst_is_unsure(model, lost):
    [verdict] = verdicts_of(model, second_day(bursts=1)[:-lost])
    assert verdict["reason"] == "short"


def test_an_error_in_the_classifier_ends_the_flowgraph(model, caplog):
    def fail(verdicts):
        raise OSError("the disk is full")

    flowgraph, identifier = gr.top_block(), rffi.identifier(model, RATE, on_verdicts=fail)
    flowgraph.connect(blocks.vector_source_c(second_day(), repeat=True), identifier)
    flowgraph.run()
    assert "the disk is full" in caplog.text


def test_a_caller_can_stop_reading_verdicts(model, scene_folder):
    verdicts = rffi.identify(model, rffi.find_recordings(scene_folder) * 50)
    assert next(verdicts)["recording"] == 0
    verdicts.close()
