# SPDX-License-Identifier: GPL-3.0-or-later
"""Alerts and access reports: their rules on a set clock, and their blocks and command."""

import json
import signal

import numpy as np
import pmt
import pytest
from commands import json_lines, rffi_command, stopped_command
from flowgraphs import column, through, wait_until
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.rffi_python import as_dictionary
from gnuradio.rffi.watching import AccessReports, AlertRules, Watch
from signals import RATE, noise, second_day, write

KNOWN = {"status": "known", "device": "door", "nearest": "door"}
FAR = {"status": "unknown", "stranger": 7, "nearest": "door", "score": 9.0, "threshold": 3.0}
NEAR = FAR | {"score": 3.2}
LIAR = FAR | {"status": "impostor", "stranger": None, "claimed": "gate"}
UNSURE = FAR | {"status": "unsure", "reason": "weak"}


def alerts_on(verdicts, seconds_apart=1, **rules):
    """Each alert's place among the verdicts, its kind, and whom it is about."""
    place, raised = 0, []
    watch = Watch(AlertRules(**rules), ["door", "gate"], clock=lambda: place * seconds_apart)
    for place, verdict in enumerate(verdicts):
        raised += [
            (place, a["alert"], a["device"] or a["stranger"])
            for a in watch.hear(verdict) + watch.silences()
        ]
    return raised


@pytest.mark.parametrize(
    ("verdicts", "rules", "expected"),
    [
        ([FAR] * 100, {}, [(4, "stranger", 7)]),
        ([FAR] * 4 + [FAR | {"stranger": 8}] * 4, {}, []),
        ([FAR] * 100, {"hold_off": 50}, [(4, "stranger", 7), (54, "stranger", 7)]),
        ([FAR, KNOWN, KNOWN] * 20, {"within": 11}, []),
        ([FAR] * 100, {"mute": [7]}, []),
        ([LIAR] * 9, {"repeats": 2}, [(1, "impostor", "gate")]),
        ([UNSURE] * 100, {}, []),
        (([NEAR] + [KNOWN] * 20) * 50, {}, []),
        (([FAR] + [KNOWN] * 20) * 50, {}, [(84, "stranger", 7)]),
        ([NEAR, KNOWN] * 50, {}, [(8, "stranger", 7)]),
        ([KNOWN] * 100, {"silent_after": 30}, [(30, "silent", "gate")]),
        ([KNOWN] * 100, {"silent_after": 30, "mute": ["gate"]}, []),
        (
            [KNOWN | {"device": "neighbour-3"}] + [KNOWN] * 99,
            {"silent_after": 30, "mute": ["gate"]},
            [],
        ),
        ([KNOWN] * 5000, {"silent_after": 0}, []),
        (
            ([KNOWN] + [UNSURE] * 19) * 3,
            {"silent_after": 10, "hold_off": 35, "mute": "gate"},
            [(10, "silent", "door"), (50, "silent", "door")],
        ),
    ],
)
def test_the_rules(verdicts, rules, expected):
    assert alerts_on(verdicts, **rules) == expected


@pytest.mark.parametrize(
    ("times", "interval"), [([0, 0.1, 48, 48.1, 96], 48), ([0, 0.1, 0.2, 0.3, 0.4], None)]
)
def test_a_strangers_alert_says_how_to_find_it(times, interval):
    heard = {"burst_freq": 433.95e6, "family": "ook", "power_db": -31.0, "snr_db": 18.0}
    verdict = FAR | heard | {"sample_count": 5000, "rx_rate": 250e3, "traits": {"symbol_rate": 410}}
    watch = Watch(AlertRules(), clock=iter([0, *times]).__next__)
    [alert] = [each for _ in times for each in watch.hear(verdict)]
    expected = heard | {"symbol_rate": 410, "burst_seconds": 0.02, "interval": interval}
    assert {key: alert[key] for key in expected} == expected


def test_a_day_of_two_percent_false_rejects_is_quiet():
    rng = np.random.default_rng(0)
    day = [
        (
            NEAR | {"stranger": 1 + n % 12}
            if rng.random() < 0.02
            else KNOWN | {"device": str(n % 12)}
        )
        | {"nearest": str(n % 12)}
        for n in range(17_280)
    ]
    assert len(alerts_on(day, seconds_apart=5, silent_after=0)) <= 1


def test_a_report_covers_its_period_and_leaves_stray_bursts_out():
    now = 0
    watch = Watch(AlertRules(), ["door", "gate"], clock=lambda: now)
    reports = AccessReports(watch, 60)
    for verdict in [KNOWN] * 3 + [FAR] * 6 + [NEAR | {"stranger": 8}, UNSURE] + [LIAR] * 5:
        watch.hear(verdict)
        reports.count(verdict)
    assert reports.due() == []
    now = 60
    [report] = reports.due()
    assert [
        [*each.values()][:2]
        for key in ("devices", "strangers", "impostors")
        for each in report[key]
    ] == [["door", 3], [7, 6], ["gate", 5]]
    assert (report["absent"], report["stray"], report["unsure"]) == (["gate"], 1, 1)
    assert reports.report()["absent"] == ["door", "gate"]


def test_a_message_mutes_a_stranger():
    block = rffi.alerts()
    block.take_mute(pmt.cons(pmt.intern("value"), pmt.from_long(7)))
    messages = [pmt.to_pmt(FAR | {"stranger": number}) for number in [7, 8] * 6] + [pmt.PMT_T]
    assert column(through(block, "verdicts", messages, "alerts"), "stranger") == [8]


def test_a_message_of_the_wrong_shape_does_not_stop_the_block():
    block = rffi.alerts()
    messages = [pmt.to_pmt(each) for each in [FAR | {"score": "high"}, *[FAR] * 5]]
    assert column(through(block, "verdicts", messages, "alerts"), "stranger") == [7]
    assert block.missed == 1


DAY = np.concatenate([second_day(2, 7), second_day(5, 9), noise(70_000)])


def test_the_blocks_in_a_running_flowgraph(model):
    flowgraph, store = gr.top_block(), blocks.message_debug()
    identifier, report = rffi.identifier(model, RATE), rffi.access_report(model, period=0)
    alerts = rffi.alerts(model, silent_after=0.3, mute=["device-2", "device-3", "device-4"])
    source, quiet = blocks.vector_source_c(np.append(DAY, noise(10**7))), blocks.throttle(8, 1e6)
    flowgraph.connect(source, quiet, identifier)
    for block, port in (alerts, "alerts"), (report, "reports"):
        flowgraph.msg_connect(identifier, "verdicts", block, "verdicts")
        flowgraph.msg_connect(block, port, store, "store")
    flowgraph.start()
    wait_until(
        lambda: store.num_messages() == 2 and identifier.health()["samples"] > len(DAY) + 200_000
    )
    report.to_basic_block()._post(pmt.intern("request"), pmt.PMT_T)
    wait_until(lambda: store.num_messages() == 3)
    flowgraph.stop()
    flowgraph.wait()
    *raised, answer = (as_dictionary(store.get_message(n)) for n in range(3))
    assert {(a["alert"], a["device"], a["stranger"]) for a in raised} == {
        ("stranger", None, 1),
        ("silent", "device-1", None),
    }
    assert answer["devices"][0]["bursts"] == 7
    assert answer["strangers"][0]["bursts"] + answer["stray"] == 9


def test_monitor_alerts_reports_and_logs(model_path, tmp_path):
    path, log = (
        write(tmp_path / "day.cf32", np.append(DAY, noise(2_000_000))),
        tmp_path / "log.jsonl",
    )
    result = rffi_command(
        "monitor", model_path, "--source", path, "--events", "--report-every", 0.1, "--log", log
    )
    events = json_lines(result)
    assert [each["stranger"] for each in events if "alert" in each] == [1]
    assert "ALERT: stranger 1 has sent 5 bursts" in result.stderr
    assert sum(d["bursts"] for each in events for d in each.get("devices", [])) == 7
    logged = [json.loads(line) for line in log.read_text().splitlines()]
    assert [each for each in logged if "status" not in each] == events
    assert len(logged) == len(events) + 16
    muted = rffi_command("monitor", model_path, "--source", path, "--events", "--mute", 1)
    assert muted.stdout == ""


def test_monitor_reports_on_a_signal(model_path, tmp_path):
    path = write(tmp_path / "day.cf32", np.append(DAY, noise(10_000_000)))
    result = stopped_command(
        "monitor", model_path, "--source", path, "--events", when=len, stop=signal.SIGUSR1
    )
    assert json_lines(result)[-1]["strangers"][0]["stranger"] == 1
