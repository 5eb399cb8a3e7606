# SPDX-License-Identifier: GPL-3.0-or-later
"""Every format gives the samples, and the verdicts, that were saved in it."""

import json
import tarfile

import formats
import numpy as np
import pytest
import scipy.io.wavfile
import sigmf
from flowgraphs import column, tag
from formats import ARRAYS, SAMPLES, STREAMS, play, quantised, write_sigmf
from gnuradio import rffi
from signals import RATE, SCENE, noise, second_day, write

SENDERS = [1, 2, 5]
DAY = (np.concatenate([second_day(n, 3) for n in SENDERS] + [noise(999)]) * 1.5).astype("c8")
BURSTS = np.array([x[:3840] for n in SENDERS for x, _ in list(SCENE.receive(n, 2))[1:6:2]], "c8")
NAMES = ["device-1"] * 3 + ["device-2"] * 3 + [None] * 3


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "door").mkdir()
    return tmp_path / "door"


@pytest.fixture(scope="module")
def clean(model, tmp_path_factory):
    path = write(tmp_path_factory.mktemp("clean") / "x.cf32", DAY)
    return list(rffi.identify(model, rffi.find_recordings(path)))


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_gives_the_same_verdicts(model, clean, folder, name):
    STREAMS[name](folder, DAY)
    [recording] = rffi.find_recordings(folder)
    assert recording.device == "door"
    assert recording.sample_rate in (RATE, None)
    np.testing.assert_allclose(play(folder)[0], DAY, atol=0.012)
    verdicts = list(rffi.identify(model, [recording]))
    assert column(verdicts, "device") == NAMES
    assert column(verdicts, "sample_start") == pytest.approx(column(clean, "sample_start"), abs=2)


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_gives_a_verdict_for_each_burst(model, folder, name):
    ARRAYS[name](folder, BURSTS)
    assert np.array_equal(play(folder)[0], BURSTS.ravel())
    verdicts = list(rffi.identify(model, rffi.find_recordings(folder)))
    assert column(verdicts, "device") == NAMES
    assert column(verdicts, "sample_start") == list(range(0, BURSTS.size, 3840))


def test_arrays_larger_than_a_chunk(folder):
    samples = noise(900_000)
    for shape in (3, 300_000), (900, 1000):
        np.save(folder / "x.npy", samples.reshape(shape))
        assert np.array_equal(play(folder)[0], samples)


def test_bursts_in_columns_and_one_array_of_several(folder):
    formats.mat(np.transpose, other=BURSTS, Fs=RATE, fc=1e9)(folder, BURSTS)
    with pytest.raises(rffi.RffiError, match=r"give --array: iq \(3840, 9\), other"):
        rffi.find_recordings(folder)
    samples, tags = play(folder, array="iq", bursts_in="columns")
    assert np.array_equal(samples, BURSTS.ravel())
    assert (tags[3840, "rx_rate"], tags[3840, "rx_freq"]) == (RATE, 1e9)


@pytest.mark.parametrize(
    ("save", "names"),
    [
        (formats.hdf5(label=np.repeat([[10.0, 2.0, 10.0]], 3, 1)), ["2", "10"]),
        (
            formats.hdf5(labels=np.repeat(["Tür".encode(), b"Gate", "Tür".encode()], 3)),
            ["Gate", "Tür"],
        ),
        (formats.mat(y=np.repeat(np.array(["bb", "a", "bb"], object), 3)), ["a", "bb"]),
    ],
)
def test_labels_beside_an_array_name_its_devices(folder, save, names):
    save(folder, BURSTS)
    found = rffi.find_recordings(folder)
    assert [(each.device, each.run) for each in found] == [(name, "door") for name in names]
    assert np.array_equal(play(folder, devices=names[0])[0], BURSTS[3:6].ravel())


def test_wisig_names_the_device_and_the_run(folder):
    formats.wisig()(folder, BURSTS)
    assert [(r.device, r.run) for r in rffi.find_recordings(folder)] == [
        ("14-10", "2021_03_01_rx1-1")
    ]


def test_a_channel_is_chosen(folder):
    formats.second_channel(folder, SAMPLES)
    assert np.array_equal(play(folder, channel=1)[0], SAMPLES)
    assert np.array_equal(play(folder)[0], noise(len(SAMPLES)))


@pytest.mark.parametrize(("cut", "kept"), [(0, 1000), (3, 999), (3203, 600), (3208, 599)])
def test_each_capture_may_have_header_bytes(folder, cut, kept):
    captures = [
        {"core:sample_start": start, "core:header_bytes": size}
        for start, size in [(0, 4), (600, 7)]
    ]
    content = b"head" + SAMPLES[:600].tobytes() + b"another" + SAMPLES[600:].tobytes()
    write_sigmf(folder, np.frombuffer(content[: len(content) - cut], "u1"), captures)
    assert np.array_equal(play(folder)[0], SAMPLES[:kept])


@pytest.mark.parametrize("detached", [False, True])
def test_a_file_meta_sinks_gaps_and_retunes_are_captures(folder, detached):
    tags = [tag(0, "rx_freq", 1e8), tag(450, "rx_time", (9, 0.5)), tag(800, "rx_freq", 2e8)]
    formats.file_meta(detached, tags, segment=100)(folder, SAMPLES)
    [recording] = rffi.find_recordings(folder)
    assert [(c.start, c.frequency) for c in recording.captures] == [
        (0, 1e8),
        (450, 1e8),
        (800, 2e8),
    ]
    assert (recording.sample_rate, recording.captures[1].time) == (RATE, (9, 0.5))
    assert np.array_equal(play(folder)[0], SAMPLES)


def two_recordings(tmp_path):
    for name, samples in ("door", SAMPLES), ("gate", -SAMPLES):
        (tmp_path / "files" / name).mkdir(parents=True)
        write_sigmf(tmp_path / "files" / name, samples)
    return tmp_path / "files"


def test_an_archive_of_several_recordings_is_a_folder(tmp_path):
    with tarfile.open(path := tmp_path / "monday.sigmf", "w") as archive:
        archive.add(two_recordings(tmp_path), "")
    assert [(r.device, r.run) for r in rffi.find_recordings(path)] == [
        ("door", "monday"),
        ("gate", "monday"),
    ]
    assert np.array_equal(play(path)[0], np.r_[SAMPLES, -SAMPLES])


def test_a_collection_stands_for_its_recordings(tmp_path):
    files = two_recordings(tmp_path)
    sigmf.SigMFCollection(["gate/r.sigmf-meta"], base_path=files).tofile(files / "c")
    path = files / "c.sigmf-collection"
    assert np.array_equal(play(path)[0], -SAMPLES)
    path.write_text(json.dumps({"collection": {"core:streams": [["../files/gate/r", "hash"]]}}))
    with pytest.raises(rffi.RffiError, match="lies outside its folder"):
        rffi.find_recordings(path)


@pytest.mark.parametrize(
    ("name", "frequency", "rate"),
    [
        ("g001_868.3M_1024k.cu8", 868.3e6, 1024e3),
        ("g001_433.92M_250k - Copy.cu8", 433.92e6, 250e3),
        ("fob_315MHz_2Msps.cu8", 315e6, 2e6),
        ("gqrx_20190630_203446_98901000_1800000_fc.cu8", 98_901_000, 1.8e6),
        ("RTL-SDR-20240101_120000-433_92MHz-250KSps-1MHz.complex16u", 433.92e6, 250e3),
        ("name-f4.339200e+08-s2.000000e+06-t20240101120000.cu8", 433.92e6, 2e6),
        ("HackRF_20240101_120000Z_433920kHz_IQ.cu8", 433.92e6, None),
        ("lora_bw_125kHz_at_2m.cu8", None, None),
    ],
)
def test_a_tools_name_gives_the_tuning(folder, name, frequency, rate):
    quantised(SAMPLES, "u1").tofile(folder / name)
    [recording] = rffi.find_recordings(folder)
    assert (recording.captures[0].frequency, recording.sample_rate) == (frequency, rate)


def sound(folder, rate, *channels):
    scipy.io.wavfile.write(folder / "x.wav", rate, np.column_stack(channels).astype("f4"))


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda f, x: sound(f, 48_000, x.real), "it is audio"),
        (lambda f, x: sound(f, 44_100, x.real, x.real + x.imag / 2), "stereo audio"),
        (lambda f, x: sound(f, 250_000, x.real, x.real), "real samples"),
        (lambda f, x: write(f / "x.cf32", x.real), "real samples"),
        (formats.npy(np.real), "is not IQ samples"),
        (formats.npy(lambda x: np.array([x, None], object)), "not an array of numbers"),
        (formats.hdf5(np.real), "it has no array that is complex"),
        (formats.mat(label=[1, 2]), "not one label for each"),
        (formats.raw("x.cf32", "<i2"), "look like integers"),
        (formats.raw("x.cf32", "<f8"), "floats of another width"),
        (formats.raw("x.cs8", "u1"), "look like cu8"),
        (formats.raw("x.cu8", "i1"), "look like cs8"),
        (formats.raw("x.cs8", "<i2"), "look like 16-bit"),
        (formats.raw("x.cs16", ">i2"), "other byte order"),
        (formats.raw("x.cu8", "<f4"), "look like 32-bit floats"),
        (lambda f, x: formats.wisig(2)(f, x.reshape(10, -1)), "protocol 3 or later"),
    ],
)
def test_what_is_not_iq_of_the_declared_type_is_refused(folder, save, cause):
    save(folder, noise(10_000, -30))
    with pytest.raises(rffi.RffiError, match=f"door/x\\.\\w+: .*{cause}"):
        rffi.find_recordings(folder)


@pytest.mark.parametrize(
    ("name", "component"), [("x.cu8", "u1"), ("x.cs8", "i1"), ("x.cs16", "<i2")]
)
@pytest.mark.parametrize("level_db", [-50, -20, 0, 20])
def test_faint_and_clipped_recordings_are_not_refused(folder, name, component, level_db):
    clipped = np.clip(noise(10_000, level_db).view("f4"), -0.996, 0.992).view("c8")
    formats.raw(name, component)(folder, clipped)
    assert rffi.find_recordings(folder)[0].sample_count == 10_000
