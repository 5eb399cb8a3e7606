# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts on devices that lie apart in one band, hop, overlap and collide."""

from dataclasses import replace

import numpy as np
import pmt
import pytest
from flowgraphs import Trickle, column, source_of, verdicts_of
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.recordings.quality import BurstMeter
from models import judged, train
from scipy import signal
from signals import BAND, ENROLLED, SCENE, noise, on_air, write

FSK = replace(SCENE, waveform="fsk", bursts=20, keying_flaws=True)
TUNING = {"sample_rate": 1e6, "frequency": BAND.band.frequency}


@pytest.fixture(scope="module")
def air():
    """The second run's samples, and each burst's start, sender and channel."""
    parts, sent = [], []
    for x, marks in BAND.receive_all(2):
        place = sum(map(len, parts))
        sent += [(place + m.start, m.device, (m.low + m.high) / 2) for m in marks]
        parts.append(x)
    return np.concatenate(parts), sorted(sent)


def heard(scene, device, run):
    return np.concatenate([x for x, _ in scene.receive(device, run)])


def test_devices_that_hop_and_overlap_are_named_on_their_channels(band_model, air):
    samples, sent = air
    verdicts = sorted(verdicts_of(band_model, samples, **TUNING), key=lambda v: v["sample_start"])
    starts, senders, channels = zip(*sent, strict=True)
    np.testing.assert_allclose(column(verdicts, "sample_start"), starts, atol=400)
    np.testing.assert_allclose(column(verdicts, "burst_freq"), channels, atol=25e3)
    right = [name if name in ENROLLED else None for name in senders]
    assert all(v["device"] in (name, None) for v, name in zip(verdicts, right, strict=True))
    assert np.mean(np.array(column(verdicts, "device")) == right) > 0.9


def test_verdicts_do_not_depend_on_how_the_stream_is_cut(band_model, air):
    samples = air[0][:1_000_000]
    whole = verdicts_of(band_model, samples, **TUNING)
    cut = verdicts_of(band_model, samples, between=[Trickle([1, 4099, 77, 30_000])], **TUNING)
    assert len(whole) > 15
    for key in "sample_start", "sample_count", "burst_freq", "status", "device":
        assert column(cut, key) == column(whole, key)
    assert column(cut, "score") == pytest.approx(column(whole, "score"), abs=1e-3)


def test_a_windower_with_the_models_channel_hears_the_whole_band(band_model, air):
    samples = air[0][:1_000_000]
    flowgraph, store = gr.top_block(), blocks.message_debug()
    windower = rffi.burst_windower(**TUNING, target=band_model.card.channel)
    classifier = rffi.classifier(band_model)
    flowgraph.connect(source_of(samples), windower, classifier)
    flowgraph.connect((windower, 1), (classifier, 1))
    flowgraph.msg_connect(classifier, "verdicts", store, "store")
    flowgraph.run()
    wired = [pmt.to_python(pmt.car(store.get_message(n))) for n in range(store.num_messages())]
    assert column(wired, "device") == column(verdicts_of(band_model, samples, **TUNING), "device")


def test_a_hopping_stranger_is_saved_and_enrolled(band_model, band_folder, air, tmp_path):
    first = rffi.find_recordings(band_folder / "run1")[:1]
    list(rffi.identify(band_model, first, save_strangers=tmp_path))
    [saved] = rffi.find_recordings(tmp_path)
    names = column(verdicts_of(rffi.enroll(band_model, [saved]), air[0], **TUNING), "device")
    assert 18 <= names.count(saved.device) <= 20


def test_hoppers_are_not_enrolled_without_their_plan_and_training_gives_it(band_folder):
    with pytest.raises(rffi.RffiError, match=r"--channel-plan 867.85e6,868.1e6,868.35e6,868.6e6"):
        training.train(training.collect_bursts(rffi.find_recordings(band_folder / "run1")))


def test_a_wide_signal_whose_middle_has_faded_does_not_seem_to_hop(tmp_path):
    scene = replace(SCENE, bursts=30, snr_db=50)
    bursts = [x for x, is_burst in scene.receive(2, 1) if is_burst]
    # The echoes turn a little, which throws the spectrum's centroid from one edge to the other.
    faded = [np.convolve(x, [1, -np.exp(0.3j * (-1) ** n)]) for n, x in enumerate(bursts)]
    assert train(tmp_path, {"faded": on_air(faded)}, 5e6, 2.45e9).card.devices == ["faded"]


def test_one_model_from_recordings_of_different_tunings_and_rates(tmp_path, caplog):
    places = {1: (433.5e6, 250e3), 2: (433.9e6, 1e6), 3: (434.4e6, 500e3)}
    for device, (channel, rate) in places.items():
        own = replace(FSK, channel_plan=(channel,), sample_rate=rate)
        name = f"x_{channel / 1e6}M_{rate / 1e3:.0f}k.cf32"
        write(tmp_path / f"device-{device}" / name, heard(own, device, 1))
    model = training.train(training.collect_bursts(rffi.find_recordings(tmp_path)))

    channels = tuple(channel for channel, _ in places.values())
    wide = replace(
        FSK, devices=3, channel_plan=channels, hopping=False, sample_rate=2e6, overlap=0.5
    )
    samples = np.concatenate([x for x, _ in wide.receive_all(2)])
    verdicts = verdicts_of(model, samples, sample_rate=2e6, frequency=wide.band.frequency)
    for device, channel in enumerate(channels, 1):
        names = [v["device"] for v in verdicts if abs(v["burst_freq"] - channel) < 50e3]
        assert len(names) == 20
        assert names.count(f"device-{device}") >= 18
    assert "not heard" not in caplog.text

    verdicts_of(model, noise(100_000), sample_rate=1e6, frequency=433.7e6)
    assert "are not heard: 'device-3' at 434." in caplog.text


@pytest.mark.parametrize(("waveform", "overlap"), [("ofdm", 0.1), ("ofdm", 0.6), ("ook", 0.1)])
def test_bursts_that_collide_are_said_to(tmp_path, waveform, overlap):
    scene = replace(SCENE, waveform=waveform, bursts=40)
    own = scene.waveform_of(1)
    files = {str(device): heard(scene, device, 1) for device in (1, 2, 3)}
    model = train(tmp_path, files, own.sample_rate, own.frequency)
    first, second = (
        [x for x, is_burst in replace(scene, bursts=20, snr_db=40).receive(n, 2) if is_burst]
        for n in (1, 2)
    )
    collided = []
    for a, b in zip(first, second, strict=True):
        delay = round(len(a) * (1 - overlap)) + 13
        x = np.append(np.zeros(delay), b * a.std() / b.std())
        x[: len(a)] += a
        collided.append(x)
    verdicts = judged(model, on_air(collided))
    assert "3" not in column(verdicts, "device")
    assert column(verdicts, "reason").count("collision") >= 16
    assert "collision" not in column(judged(model, heard(scene, 5, 2)), "reason")


def test_a_receivers_wandering_dc_is_no_stranger(band_model):
    floor = noise(4_000_000)
    samples = floor + signal.lfilter([0.1], [1, -0.999], floor)
    assert set(column(verdicts_of(band_model, samples, **TUNING), "status")) == {"unsure"}


def test_recording_counts_a_devices_bursts_and_not_a_faint_neighbours():
    own, faint = ([x for x, is_burst in FSK.receive(n, 1) if is_burst] for n in (1, 2))
    meter = BurstMeter(250e3)
    meter.begin_capture()
    meter.push(on_air([x for a, b in zip(own, faint, strict=True) for x in (a, b / 8)]))
    meter.end_capture()
    assert meter.bursts == len(own)


def test_a_fifth_of_simulated_bursts_overlap_and_never_on_one_channel():
    stretches = [marks for _, marks in replace(BAND, bursts=60).receive_all(1) if marks]
    pairs = [marks for marks in stretches if len(marks) == 2]
    assert 2 * len(pairs) / sum(map(len, stretches)) == pytest.approx(0.2, abs=0.06)
    assert all(b.start < a.end and (a.high < b.low or b.high < a.low) for a, b in pairs)
    with pytest.raises(rffi.RffiError, match="must be from 1000000, which holds the channels"):
        simulation.Scene("lora", channel_plan=BAND.channel_plan, sample_rate=500e3)
