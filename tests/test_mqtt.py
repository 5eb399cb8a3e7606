# SPDX-License-Identifier: GPL-3.0-or-later
"""Publishing to a real mosquitto on loopback."""

import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import threading

import numpy as np
import pmt
import pytest
from commands import rffi_command
from flowgraphs import through, wait_until
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.watching.mqtt import MOST_WAITING, Publisher
from paho.mqtt import client as mqtt
from signals import noise, second_day, write

VERDICT, ALERT = {"status": "known", "device": "Tür"}, {"alert": "silent"}


class Broker:
    """It keeps its subscriber's session over a restart, so all that it accepts arrives."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.url, self.received = folder, f"mqtt://127.0.0.1:{self.port}", []
        self.process = self.subscriber = None

    def start(self, *settings):
        lines = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {self.folder}/",
            "max_queued_messages 0",
        ]
        lines += [f"listener {self.port} 127.0.0.1", *(settings or ["allow_anonymous true"])]
        (path := self.folder / "mosquitto.conf").write_text("\n".join(lines))
        program = shutil.which(
            "mosquitto",
            path=f"{os.environ['PATH']}:/usr/sbin:{os.environ.get('CONDA_PREFIX')}/sbin",
        )
        self.process = subprocess.Popen([program, "-c", path], stderr=subprocess.DEVNULL)

        def is_listening():
            assert self.process.poll() is None
            with socket.socket() as probe:
                return not probe.connect_ex(("127.0.0.1", self.port))

        wait_until(is_listening)

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        self.process.wait()

    def subscribe(self):
        self.subscriber = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, "test", clean_session=False)
        subscribed = threading.Event()
        self.subscriber.on_subscribe = lambda *_: subscribed.set()
        self.subscriber.on_message = lambda _, __, each: self.received.append(
            (each.topic, json.loads(each.payload))
        )
        self.subscriber.connect("127.0.0.1", self.port)
        self.subscriber.subscribe("#", qos=1)
        self.subscriber.loop_start()
        subscribed.wait()

    def sequences(self, receiver):
        return {each["sequence"] for _, each in list(self.received) if each["receiver"] == receiver}


@pytest.fixture
def broker(tmp_path):
    yield (own := Broker(tmp_path))
    if own.subscriber:
        own.subscriber.disconnect()
        own.subscriber.loop_stop()
    if own.process:
        own.stop()


def test_two_receivers_lose_no_message_uncounted_when_the_broker_restarts(broker):
    broker.start()
    broker.subscribe()
    sinks = {name: rffi.mqtt_sink(broker.url, name) for name in ("roof", "a/+#")}
    flowgraph, idle = gr.top_block(), blocks.message_strobe(pmt.PMT_T, 100)
    for sink in sinks.values():
        flowgraph.msg_connect(idle, "strobe", sink, "in")
    counts = dict.fromkeys(sinks, 0)

    def send(name, message, count):
        counts[name] += count
        for each in [pmt.to_pmt(message)] * count:
            sinks[name].to_basic_block()._post(pmt.intern("in"), each)
        wait_until(lambda: sinks[name].publisher.sent == counts[name])

    def all_counted():
        return all(sink.delivered + sink.dropped == counts[name] for name, sink in sinks.items())

    flowgraph.start()
    for name in sinks:
        send(name, VERDICT, 200)
    wait_until(all_counted)
    broker.stop()
    send("roof", VERDICT, MOST_WAITING + 500)
    for name in sinks:
        send(name, ALERT, 3)
    broker.start()
    wait_until(all_counted)
    flowgraph.stop()
    flowgraph.wait()

    assert [sink.dropped for sink in sinks.values()] == [1500, 0]
    wait_until(
        lambda: all(len(broker.sequences(name)) == sink.delivered for name, sink in sinks.items())
    )
    assert {topic for topic, _ in broker.received} == {
        f"rffi/{name}/{kind}" for name in ("roof", "a%2F%2B%23") for kind in ("verdicts", "alerts")
    }
    assert broker.received[0][1]["device"] == "Tür"


@pytest.mark.parametrize("state", ["absent", "frozen"])
def test_a_broker_that_takes_nothing_holds_nothing_up(broker, state):
    publisher = Publisher(broker.url)
    if state == "frozen":
        broker.start()
        publisher.send([ALERT])
        wait_until(lambda: publisher.delivered)
        broker.process.send_signal(signal.SIGSTOP)
    publisher.send([VERDICT | {"padding": "x" * 1000}] * 3 * MOST_WAITING)
    assert publisher.dropped > 2 * MOST_WAITING
    publisher.close()
    assert (publisher.delivered, publisher.dropped) == (state == "frozen", 3 * MOST_WAITING)


@pytest.fixture
def guarded(broker, tmp_path, monkeypatch):
    """With TLS, a password, and leave to publish alerts alone."""
    key, certificate, passwords, rights = (tmp_path / name for name in ("key", "crt", "pw", "acl"))
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "roof", "secret"], check=True)
    rights.write_text("user roof\ntopic write rffi/+/alerts\n")
    broker.start(
        f"certfile {certificate}",
        f"keyfile {key}",
        f"password_file {passwords}",
        f"acl_file {rights}",
    )
    monkeypatch.setenv("RFFI_MQTT_USERNAME", "roof")
    monkeypatch.setenv("RFFI_MQTT_PASSWORD", "secret")
    return f"127.0.0.1:{broker.port}", str(certificate)


def test_tls_and_credentials_from_the_environment(guarded, caplog):
    address, certificate = guarded
    sink = rffi.mqtt_sink(address, ca_file=certificate)
    through(sink, "in", [pmt.to_pmt(ALERT), pmt.to_pmt(VERDICT)])
    assert (sink.delivered, sink.dropped) == (1, 1)
    assert "refuses messages (Not authorized)" in caplog.text


@pytest.mark.parametrize("wrong", ["certificate verify failed", "refuses the connection"])
def test_an_untrusted_broker_or_a_wrong_password_delivers_nothing(
    guarded, monkeypatch, caplog, wrong
):
    monkeypatch.setenv("RFFI_MQTT_PASSWORD", "guess")
    sink = rffi.mqtt_sink(guarded[0], ca_file=None if "certificate" in wrong else guarded[1])
    through(sink, "in", [pmt.to_pmt(ALERT)])
    assert (sink.delivered, sink.dropped) == (0, 1)
    assert wrong in caplog.text


@pytest.mark.parametrize(
    ("url", "settings", "cause"),
    [
        ("mqtts://me:secret@broker.invalid", {}, "must hold no credentials"),
        ("mqtt://broker.invalid", {}, "in the clear"),
        ("http://broker.invalid", {}, "must be mqtts://"),
        ("broker.invalid:port", {}, "must be mqtts://"),
        ("broker.invalid", {"ca_file": "absent"}, "cannot be read"),
        ("broker.invalid", {"prefix": "a/#"}, "topic prefix"),
    ],
)
def test_bad_settings_are_refused_before_any_connection(monkeypatch, url, settings, cause):
    monkeypatch.setenv("RFFI_MQTT_USERNAME", "me")
    with pytest.raises(rffi.RffiError, match=cause) as refusal:
        rffi.mqtt_sink(url, **settings)
    assert "secret" not in str(refusal.value)


def test_monitor_publishes(broker, model_path, tmp_path):
    broker.start()
    broker.subscribe()
    path = write(tmp_path / "day.cf32", np.append(second_day(5, 6), noise(999)))
    result = rffi_command(
        "monitor", model_path, "--source", path, "--mqtt", broker.url, "--name", "mast"
    )
    assert "7 delivered, 0 dropped" in result.stderr
    wait_until(lambda: len(broker.received) == 7)
    assert (
        sorted(topic for topic, _ in broker.received)
        == ["rffi/mast/alerts"] + ["rffi/mast/verdicts"] * 6
    )
