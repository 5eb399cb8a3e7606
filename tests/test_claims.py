# SPDX-License-Identifier: GPL-3.0-or-later
"""A decoder's PDUs, and the devices that they claim to be from."""

from dataclasses import replace

import numpy as np
import pmt
import pytest
from flowgraphs import column, pdu_of, through
from gnuradio import rffi
from gnuradio.rffi import simulation
from models import train
from scipy import signal
from signals import SCENE, first_day, noise, second_day

BURSTS = {
    number: [x for x, is_burst in SCENE.receive(number, 2) if is_burst] for number in (1, 2, 5)
}


class LeakyAtTheCentre(simulation.Scene):
    def device(self, number):
        return replace(super().device(number), oscillator_ppm=0, leakage_dbc=-25)


def judged(model, pdus, **settings):
    return through(rffi.pdu_identifier(model, **settings), "pdus", pdus, "verdicts")


@pytest.mark.parametrize("pool", [1, 5])
@pytest.mark.parametrize(
    ("sender", "claimed", "status", "device"),
    [
        (1, "device-1", "known", "device-1"),
        (2, "device-1", "impostor", None),
        (5, "device-1", "impostor", None),
        (2, "nobody", "impostor", None),
        (5, "nobody", "unknown", None),
        (2, None, "known", "device-2"),
        (5, None, "unknown", None),
    ],
)
def test_a_claim_is_checked(model, sender, claimed, status, device, pool):
    verdicts = judged(model, [pdu_of(x, claimed=claimed) for x in BURSTS[sender][:10]], pool=pool)
    assert [(v["status"], v["device"], v["claimed"]) for v in verdicts] == [
        (status, device, claimed)
    ] * 10


def test_the_metadata_is_kept_but_cannot_forge_the_verdict(model):
    facts = {
        "crc": True,
        "payload": np.arange(3, dtype="u1"),
        "sample_start": 77,
        "address": "device-1",
    }
    forged = pdu_of(BURSTS[5][0], **facts, status="known", device="device-1")
    [verdict] = judged(model, [forged], claim_key="address")
    assert (verdict["status"], verdict["device"]) == ("impostor", None)
    assert {key: verdict[key] for key in facts} == facts | {"payload": [0, 1, 2]}


def test_pooling_averages_a_claims_scores_but_lets_no_impostor_hide_among_them(model):
    pdus = [pdu_of(x, claimed="device-1") for x in [*BURSTS[1][:6], BURSTS[2][0], BURSTS[1][6]]]
    alone, pooled = (judged(model, pdus, pool=pool) for pool in (1, 4))
    assert column(pooled, "status") == ["known"] * 6 + ["impostor", "known"]
    scores = np.array(column(alone, "score"))
    assert pooled[-1]["score"] == pytest.approx(scores[[3, 4, 5, 7]].mean())


def test_every_pdu_gets_one_verdict_in_order(model):
    damaged = BURSTS[1][0].copy()
    damaged[9] = np.nan
    cases = [
        (second_day(1, 1), None),
        (noise(4000), "noise"),
        (noise(100_000), "noise"),
        (BURSTS[1][0][:50], "short"),
        (BURSTS[1][0][:0], "short"),
        (damaged, "damaged"),
    ]
    verdicts = judged(model, [pdu_of(x, claimed="device-1", n=n) for n, (x, _) in enumerate(cases)])
    assert [(v["n"], v["reason"]) for v in verdicts] == [
        (n, reason) for n, (_, reason) in enumerate(cases)
    ]
    assert column(verdicts, "device") == ["device-1"] + [None] * 5


def test_a_pdus_own_rate_is_followed(model):
    fast, slow = (
        pdu_of(signal.resample_poly(BURSTS[2][0], up, 2), rx_rate=2.5e6 * up) for up in (4, 1)
    )
    assert [(v["device"], v["reason"]) for v in judged(model, [fast, slow])] == [
        ("device-2", None),
        (None, "rate"),
    ]


def test_other_messages_are_counted_and_passed_over(model):
    block = rffi.pdu_identifier(model)
    others = [
        pmt.PMT_NIL,
        pmt.intern("x"),
        pmt.to_pmt({"a": 1}),
        pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(3, 0)),
    ]
    assert len(through(block, "pdus", [*others, pdu_of(BURSTS[1][0])], "verdicts")) == 1
    assert block.malformed == 4


def test_an_honest_carrier_at_the_centre_frequency_is_no_impostor(tmp_path):
    """A ready-cut burst loses that carrier's leakage along with the receiver's DC."""
    scene = LeakyAtTheCentre(seed=SCENE.seed)
    model = train(tmp_path, {"node": first_day(1, 60, scene)})
    pdus = [pdu_of(x, claimed="node") for x, is_burst in scene.receive(1, 1) if is_burst][60:80]
    assert "impostor" not in column(judged(model, pdus), "status")
