# SPDX-License-Identifier: GPL-3.0-or-later
import json
import os

import numpy as np
import pytest
import sigmf
from formats import SAMPLES, play, write_sigmf
from gnuradio import rffi
from signals import write


@pytest.mark.parametrize(
    ("datatype", "component", "scale"),
    [("cf32_le", "<f4", 1), ("cf64_le", "<f8", 1), ("ci16_le", "<i2", 3e4), ("ci8", "i1", 100)],
)
def test_sigmf_samples_match_the_sigmf_packages(tmp_path, datatype, component, scale):
    data = (SAMPLES.view(np.float32) * scale).astype(component)
    path = write_sigmf(tmp_path, data, datatype=datatype)
    np.testing.assert_allclose(play(path)[0], sigmf.fromfile(str(path)).read_samples(), atol=1e-6)


def test_big_endian_samples(tmp_path):
    path = write_sigmf(tmp_path, SAMPLES.astype(">c8"), datatype="cf32_be")
    assert np.array_equal(play(path)[0], SAMPLES)


def test_cu8_is_centred_and_an_rtl_433_name_gives_the_tuning(tmp_path):
    (tmp_path / "g001_433.92M_250k.cu8").write_bytes(bytes([0, 255, 127, 128]))
    samples, tags = play(tmp_path)
    assert (samples * 128).tolist() == [-127.5 + 127.5j, -0.5 + 0.5j]
    assert (tags[0, "rx_rate"], tags[0, "rx_freq"]) == (250e3, 433.92e6)


def test_each_capture_is_tagged(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:frequency": 1e8, "core:datetime": "1970-01-02T00:00:01.25Z"},
        {"core:sample_start": 600, "core:frequency": 2e8},
    ]
    assert play(write_sigmf(tmp_path, captures=captures))[1] == {
        (0, "rffi_file_start"): (0, 0),
        (0, "rx_rate"): 1e6,
        (0, "rx_freq"): 1e8,
        (0, "rx_time"): (86_401, 0.25),
        (599, "rffi_file_end"): True,
        (600, "rffi_file_start"): (0, 600),
        (600, "rx_rate"): 1e6,
        (600, "rx_freq"): 2e8,
        (999, "rffi_file_end"): True,
    }


@pytest.mark.parametrize("stored_as", [np.complex128, np.complex64])
def test_oracle_files_are_read_by_their_size(tmp_path, stored_as):
    stem = tmp_path / "WiFi_air_X310_3123D7B_14ft_run2"
    SAMPLES.astype(stored_as).tofile(stem.with_suffix(".sigmf-data"))
    metadata = {
        "global": {"core:datatype": "cf32", "core:sample_rate": 5e6, "core:version": "0.02"},
        "captures": [{"core:sample_start": 0, "frequency": 2450000000}],
        "annotations": [{"core:sample_start": 0, "core:sample_count": 1000}],
    }
    wrapped = {"data_file": "/elsewhere/x.sigmf-data", "_metadata": metadata}
    stem.with_suffix(".sigmf-meta").write_text(json.dumps(wrapped))
    samples, tags = play(tmp_path)
    assert np.array_equal(samples, SAMPLES)
    assert tags[0, "rx_freq"] == 2.45e9
    [recording] = rffi.find_recordings(tmp_path)
    assert (recording.device, recording.run) == ("3123D7B", "14ft_run2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_saved_by_a_windows_editor(tmp_path, encoding):
    path = write_sigmf(tmp_path, sample_rate="2e6")
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert rffi.find_recordings(path)[0].sample_rate == 2e6


def test_folders_are_searched_in_time_order_and_each_file_once(tmp_path):
    names = ["monday/door/b_9.cfile", "monday/door/b_10.cfile", "monday/gate/b_1.CF32"]
    for name in [*names, "monday/door/._b_9.cfile", "notes.txt", ".trash/b.cfile"]:
        write(tmp_path / name, SAMPLES)
    (tmp_path / "monday" / "loop").symlink_to(tmp_path)
    found = rffi.find_recordings([tmp_path, tmp_path / names[0]])
    assert [recording.path for recording in found] == [tmp_path / name for name in names]
    assert [(r.device, r.run) for r in found[1:]] == [("door", "monday"), ("gate", "monday")]


def test_a_file_cut_inside_a_sample_is_read_up_to_there(tmp_path, caplog):
    (tmp_path / "cut.cf32").write_bytes(SAMPLES.tobytes()[:-3])
    assert np.array_equal(play(tmp_path)[0], SAMPLES[:-1])
    assert "middle of a sample" in caplog.text


@pytest.mark.parametrize(
    ("overall", "options", "cause"),
    [
        ({"datatype": "rf32_le"}, {}, "real samples"),
        ({"datatype": "complex"}, {}, "not a SigMF datatype"),
        ({"num_channels": 2}, {"channel": 2}, "channels are 0 to 1"),
        ({"frequency": "nan"}, {}, "frequency of nan"),
        ({"dataset": "../r.sigmf-data"}, {}, "a file beside it"),
        ({"dataset": "/etc/hostname"}, {}, "a file beside it"),
        ({"datatype": "ci16_le"}, {}, "look like 32-bit floats"),
        ({"datatype": "cf64_le"}, {}, "look like 32-bit floats"),
        ({"datatype": "cf32_be"}, {}, "byte order"),
        ({"sample_rate": -1}, {}, "sample rate"),
        ({"sample_rate": "fast"}, {}, "core:sample_rate"),
        ({}, {"sample_rate": 2e6}, "--sample-rate says 2000000"),
    ],
)
def test_unusable_metadata_is_refused_with_the_cause(tmp_path, overall, options, cause):
    with pytest.raises(rffi.RffiError, match=f"r.sigmf-meta: .*{cause}"):
        rffi.find_recordings(write_sigmf(tmp_path, **overall), **options)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.cf32", "no such file"),
        ("empty", "holds no recordings"),
        ("pipe.cf32", "not a regular file"),
        ("capture.bin", "give --format"),
        ("r.sigmf-meta", "data file is missing"),
    ],
)
def test_unusable_paths_are_refused_with_the_cause(tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe.cf32")
    write(tmp_path / "capture.bin", SAMPLES)
    write_sigmf(tmp_path).with_suffix(".sigmf-data").unlink()
    with pytest.raises(rffi.RffiError, match=f"{name}: .*{cause}"):
        rffi.find_recordings(tmp_path / name)


def test_a_file_that_shrinks_ends_the_replay_with_an_error(model, tmp_path):
    recordings = rffi.find_recordings(write(tmp_path / "live.cf32", SAMPLES))
    write(tmp_path / "live.cf32", SAMPLES[:10])
    with pytest.raises(rffi.RffiError, match="shrank"):
        list(rffi.identify(model, recordings))
