# SPDX-License-Identifier: GPL-3.0-or-later
"""Shedding, health and swapping models, in running flowgraphs."""

import threading

import numpy as np
import pmt
import pytest
from flowgraphs import PausingSource, column, tag, wait_until
from gnuradio import blocks, gr, rffi
from msgspec.structs import replace
from signals import BAND, FREQUENCY, RATE, noise, second_day

DAY = np.concatenate([second_day(1, 50), noise(1000)])


class Watched:
    """An Identifier's flowgraph, with all that it sends."""

    def __init__(self, model, source, hold=lambda: None, rate=RATE, **settings):
        self.verdicts, self._hold, self.source = [], hold, source
        self.flowgraph, self._store = gr.top_block(), blocks.message_debug()
        self.identifier = rffi.identifier(model, rate, on_verdicts=self._take, **settings)
        self.flowgraph.connect(source, self.identifier)
        self.flowgraph.msg_connect(self.identifier, "health", self._store, "store")

    def _take(self, batch):
        self.verdicts += batch.rows()
        self._hold()

    @property
    def reports(self):
        return [
            pmt.to_python(self._store.get_message(n)) for n in range(self._store.num_messages())
        ]


def stuck_until_the_end(model, samples, **tuning):
    """A live flowgraph that has run, with its classifier held until every sample was taken."""
    released = threading.Event()
    watched = Watched(model, PausingSource(samples, None), released.wait, live=True, **tuning)
    watched.flowgraph.start()
    wait_until(lambda: watched.identifier.health()["samples"] == len(samples))
    released.set()
    watched.flowgraph.wait()
    return watched


def test_a_stuck_classifier_sheds_whole_bursts_and_never_holds_the_radio_back(model):
    watched = stuck_until_the_end(model, np.tile(DAY, 20))
    health = watched.identifier.health()
    assert health["shed"] > 500
    assert health["bursts"] == health["shed"] + len(watched.verdicts) == 1000
    assert health["judged"] == len(watched.verdicts)
    assert set(column(watched.verdicts, "device")) == {"device-1"}
    assert np.ptp(column(watched.verdicts, "sample_count")) < 20


def test_the_finder_sheds_whole_bursts_too(band_model):
    band = np.concatenate([x for x, _ in BAND.receive_all(2)])
    tuning = {"rate": BAND.band.sample_rate, "frequency": BAND.band.frequency}
    watched = stuck_until_the_end(band_model, np.tile(band, 3), **tuning)
    health = watched.identifier.health()
    assert health["shed"] > 100
    assert not health["converted"]
    assert health["bursts"] == health["shed"] + len(watched.verdicts) == 300
    assert column(watched.verdicts, "status").count("known") > 0.7 * len(watched.verdicts)


def test_a_stuck_classifier_holds_a_file_back_and_drops_nothing(model):
    released = threading.Event()
    watched = Watched(model, PausingSource(np.tile(DAY, 20), None), released.wait)
    threading.Timer(0.5, released.set).start()
    watched.flowgraph.run()
    assert (len(watched.verdicts), watched.identifier.health()["shed"]) == (1000, 0)


@pytest.mark.parametrize(
    ("later_tags", "overflows", "lost"),
    [
        ([("rx_time", (0, 0.03))], 1, 50_000),
        ([("rx_time", (0, 0.02))], 0, 0),
        ([("rx_freq", FREQUENCY)], 1, 0),
        ([("rx_freq", FREQUENCY + 1e3)], 0, 0),
    ],
    ids=["a jump in time", "no jump", "repeated tags", "a retune"],
)
def test_overflows_are_counted(model, later_tags, overflows, lost):
    tags = [tag(0, "rx_time", (0, 0.0)), tag(0, "rx_freq", FREQUENCY)]
    tags += [tag(100_000, *each) for each in later_tags]
    watched = Watched(model, blocks.vector_source_c(DAY, tags=tags))
    watched.flowgraph.run()
    health = watched.identifier.health()
    assert (health["overflows"], health["lost_samples"]) == (overflows, lost)


def test_the_health_port_reports_clipping_and_mismatch_and_a_source_that_falls_silent(model):
    samples = np.clip(DAY.view(np.float32) * 10, -1, 1)
    clipped = np.any(np.abs(samples.reshape(-1, 2)) >= 0.98, axis=1).sum()
    source = PausingSource(np.append(samples.view(np.complex64), 0), len(DAY))
    watched = Watched(model, source, frequency=1e9)
    watched.flowgraph.start()
    wait_until(lambda: watched.reports and watched.reports[-1]["throughput"] == 0)
    source.pause = None
    watched.flowgraph.wait()
    first, silent = watched.reports[0], next(r for r in watched.reports if not r["throughput"])
    assert first["throughput"] > 0
    assert first["clipping"] == pytest.approx(clipped / len(DAY), rel=0.2)
    assert (silent["samples"], silent["clipped"]) == (len(DAY), clipped)
    assert (silent["mismatch"], silent["model_id"]) == ("frequency", model.id)


def swapped(model, message, is_done):
    """The verdicts on DAY, when a message comes in the middle of it."""
    watched = Watched(model, PausingSource(DAY, len(DAY) // 2))
    strobe = blocks.message_strobe(message, 50)
    watched.flowgraph.msg_connect(strobe, "strobe", watched.identifier, "model")
    strobe.set_msg(pmt.intern(model.name))
    watched.flowgraph.start()
    wait_until(lambda: len(watched.verdicts) > 10)
    strobe.set_msg(message)
    wait_until(lambda: is_done(watched))
    watched.source.pause = None
    wait_until(lambda: len(watched.verdicts) == 50)
    watched.flowgraph.stop()
    watched.flowgraph.wait()
    return watched.verdicts


@pytest.mark.parametrize(
    "wrap",
    [
        pmt.intern,
        lambda p: pmt.cons(pmt.intern("x"), pmt.intern(p)),
        lambda p: pmt.to_pmt({"model": p}),
    ],
    ids=["symbol", "pair", "dictionary"],
)
def test_a_message_swaps_the_model(model_path, tmp_path, wrap):
    old, new = rffi.Model.load(model_path), rffi.revoke(model_path, "device-1")
    new.save(path := tmp_path / "new.onnx")
    verdicts = swapped(old, wrap(str(path)), lambda w: w.identifier.health()["model_id"] == new.id)
    assert {(v["model_id"], v["device"]) for v in verdicts[:10]} == {(old.id, "device-1")}
    assert {(v["model_id"], v["status"]) for v in verdicts[-20:]} == {(new.id, "unknown")}


@pytest.mark.parametrize(
    "cause", ["no such model", "damaged", "another sample rate", "hold a path"]
)
def test_a_bad_model_leaves_the_old_in_place(model_path, tmp_path, caplog, cause):
    old, path = rffi.Model.load(model_path), tmp_path / "new.onnx"
    if cause == "damaged":
        path.write_bytes(model_path.read_bytes()[:-100])
    elif cause == "another sample rate":
        old.with_card(replace(old.card, sample_rate=1e6)).save(path)
    message = pmt.to_pmt({"model": 3} if cause == "hold a path" else str(path))
    verdicts = swapped(old, message, lambda watched: cause in caplog.text)
    assert {(v["model_id"], v["device"]) for v in verdicts} == {(old.id, "device-1")}


def test_no_burst_is_judged_half_by_one_model_and_half_by_the_next(model):
    other = rffi.calibrate(model, 0.01)
    turns = iter([other, other, other, model, model, model] * 100)
    watched = Watched(
        model, PausingSource(DAY, None), lambda: identifier.set_model(next(turns)).result()
    )
    identifier, plain = watched.identifier, Watched(model, PausingSource(DAY, None))
    identifier.classifier.set_max_noutput_items(7)
    identifier.windower.set_max_noutput_items(7)
    watched.flowgraph.run(), plain.flowgraph.run()
    assert set(column(watched.verdicts, "model_id")) == {model.id, other.id}
    assert column(watched.verdicts, "score") == pytest.approx(
        column(plain.verdicts, "score"), abs=1e-3
    )
