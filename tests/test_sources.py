# SPDX-License-Identifier: GPL-3.0-or-later
"""A USRP's stand-in, a ZeroMQ stream, and a recording at its real rate."""

import shutil
import struct
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest
import zmq
from commands import json_lines, rffi_command
from flowgraphs import column, tag, verdicts_of
from gnuradio import blocks, gr, rffi, uhd, zeromq
from signals import FREQUENCY, RATE, noise, second_day, write

DAY = np.concatenate([second_day(2, 30), noise(1000)])


class UsrpStandIn(blocks.vector_source_c):
    """Tags as usrp_source_impl::work() does: at the start, and after an overflow."""

    calls = None

    def __init__(self, address, stream_args):
        assert (address.to_string(), stream_args.cpu_format) == ("type=b200", "fc32")
        tags = []
        for offset, seconds in (0, 2), (150_000, 9):
            tags += [tag(offset, "rx_time", (seconds, 0.25)), tag(offset, "rx_rate", RATE + 0.02)]
            tags += [tag(offset, "rx_freq", FREQUENCY - 0.7)]
        super().__init__(DAY, tags=tags)

    def set_max_noutput_items(self, count):
        """A Vector Source with tags sends all or nothing."""

    def __getattr__(self, name):
        """Takes only the calls that the real block has."""
        getattr(REAL_USRP, name)
        answers = {
            "get_usrp_info": {"mboard_id": "B210", "mboard_serial": "31ABCDE"},
            "get_antennas": ["TX/RX", "RX2"],
            "get_antenna": "RX2",
            "get_gain_range": uhd.meta_range(0, 76, 1),
            "get_samp_rate": RATE + 0.02,
            "get_center_freq": FREQUENCY - 0.7,
        }

        def call(*arguments):
            self.calls[name] = arguments
            if name == "set_rx_agc":
                raise RuntimeError("NotImplementedError: set_rx_agc() is not supported")
            return answers.get(name)

        return call


REAL_USRP = uhd.usrp_source


def verdicts_from(updates, enough=np.inf):
    verdicts = []
    with closing(updates):
        for update in updates:
            verdicts += update.verdicts
            if len(verdicts) >= enough:
                break
    return verdicts, update.health


def test_a_usrp_is_set_up_and_its_tags_are_followed(model, monkeypatch):
    monkeypatch.setattr(uhd, "usrp_source", UsrpStandIn)
    monkeypatch.setattr(UsrpStandIn, "calls", calls := {})
    source = rffi.open_source("uhd:type=b200", model, antenna="RX2")
    assert source.receivers == [rffi.Receiver("uhd", "31ABCDE", "RX2", 38)]
    assert {name: arguments for name, arguments in calls.items() if name[:3] == "set"} == {
        "set_samp_rate": (RATE,),
        "set_center_freq": (FREQUENCY, 0),
        "set_antenna": ("RX2", 0),
        "set_rx_agc": (False, 0),
        "set_gain": (38, 0),
    }
    verdicts, health = verdicts_from(rffi.monitor(model, source))
    assert column(verdicts, "device").count("device-2") >= 29
    assert (health["overflows"], health["converted"]) == (1, False)
    for verdict in verdicts:
        seconds, first = (2.25, 0) if verdict["sample_start"] < 150_000 else (9.25, 150_000)
        since = (verdict["sample_start"] - first) / RATE
        assert sum(verdict["rx_time"]) == pytest.approx(seconds + since, abs=1e-8)


@pytest.mark.parametrize(
    ("spec", "message"), [("uhd", "no USRP was found"), ("soapy:driver=absent", "no such radio")]
)
def test_without_a_radio_the_command_says_so(model_path, spec, message):
    # Looking for a radio broadcasts, so this gets a network of its own.
    alone = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    result = rffi_command(
        "monitor", model_path, "--source", spec, status=1, program=[*alone, "rffi"]
    )
    assert message in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("pass_tags", [False, True])
def test_a_zeromq_stream_with_or_without_tags(model, tmp_path, pass_tags):
    address, sender = f"ipc://{tmp_path}/s", gr.top_block()
    looped = blocks.vector_source_c(
        DAY, repeat=True, tags=[tag(0, "rx_freq", FREQUENCY), tag(9, "note", "x")]
    )
    throttle = blocks.throttle(gr.sizeof_gr_complex, 1e6)
    publisher = zeromq.pub_sink(gr.sizeof_gr_complex, 1, address, 100, pass_tags)
    sender.connect(looped, throttle, publisher)
    sender.start()
    verdicts, _ = verdicts_from(rffi.monitor(model, rffi.open_source(f"zmq:{address}", model)), 70)
    sender.stop()
    sender.wait()
    assert column(verdicts, "device").count("device-2") >= 65
    assert verdicts[-1]["rx_freq"] == (FREQUENCY if pass_tags else None)


@pytest.fixture
def publisher(tmp_path):
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.bind(f"ipc://{tmp_path}/s")
        yield socket


def test_a_lost_zeromq_message_counts_as_an_overflow(model, publisher):
    source = rffi.open_source(f"zmq:{publisher.last_endpoint.decode()}", model)
    publisher.recv()
    for first in 0, 100, 300, 400:
        publisher.send(struct.pack("<HBQQ", 0x5FF0, 1, first, 0) + noise(100).tobytes())
    with closing(rffi.monitor(model, source)) as updates:
        health = next(u.health for u in updates if u.health["samples"] == 400)
    assert health["overflows"] == 1


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"12345", "complex float samples"),
        (struct.pack("<HBQQ", 0x5FF0, 1, 0, 2) + bytes(9 * [99]), "tags"),
    ],
)
def test_a_zeromq_stream_of_something_else_is_refused(model, publisher, message, cause):
    source = rffi.open_source(f"zmq:{publisher.last_endpoint.decode()}", model)
    publisher.recv()
    publisher.send(message)
    with pytest.raises(rffi.RffiError, match=cause):
        list(rffi.monitor(model, source))


def test_a_recording_plays_at_its_real_rate_and_drops_nothing(model, model_path, tmp_path):
    samples = np.tile(DAY, 20)
    path = write(tmp_path / "day.cf32", samples)
    started = time.time()
    verdicts = json_lines(rffi_command("monitor", model_path, "--source", path, "--json"))
    assert column(verdicts, "sample_start") == column(verdicts_of(model, samples), "sample_start")
    # A slow machine only makes this truer.
    assert verdicts[-1]["time"] - started > 0.95 * len(samples) / RATE


def test_the_table_counts_devices_and_strangers(model_path, scene_folder):
    result = rffi_command("monitor", model_path, "--source", scene_folder / "run2" / "device-5")
    rows = [line.split() for line in result.stdout.splitlines()]
    [bursts] = [int(row[5]) for row in rows if row[:1] == ["STRANGER"]]
    assert 97 <= bursts <= 100
    assert ["device-1", "never", "0"] in rows
    assert "0 known, 99 unknown, 1 unsure" in result.stderr


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("usrp", {}, "a source is uhd"),
        ("zmq:nonsense", {"sample_rate": 1e6}, "give an address such as"),
        ("zmq:ipc://x", {}, "give --sample-rate"),
        ("zmq:ipc://x", {"gain_db": 3}, "not a radio"),
    ],
)
def test_a_bad_spec_is_refused(spec, settings, message):
    with pytest.raises(rffi.RffiError, match=message):
        rffi.open_source(spec, **settings)


@pytest.mark.parametrize("label", ["", "..", "../out", "a/b", ".hidden", "a\nb", " a", "x" * 256])
def test_a_label_that_is_no_folders_name_is_refused(tmp_path, label):
    with pytest.raises(rffi.RffiError, match="cannot be a folder's name"):
        rffi.recorder(tmp_path / "run", label, RATE)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_ends_a_recording_and_keeps_it(tmp_path, monkeypatch):
    source = rffi.open_source(str(write(tmp_path / "day.cf32", DAY)), sample_rate=RATE)
    frees, usage = iter([1 << 40] * 3), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=next(frees, 0)))
    with pytest.raises(rffi.RffiError, match=r"disk is nearly full.*What came before is in"):
        rffi.record(source, tmp_path / "run", "a")
    [kept] = rffi.find_recordings(tmp_path / "run")
    assert np.array_equal(np.fromfile(kept.data_path, np.complex64), DAY[: kept.sample_count])
    assert kept.sample_count
