# SPDX-License-Identifier: GPL-3.0-or-later
"""The log, SigMF annotations, and ZeroMQ."""

import csv
import json

import formats
import numpy as np
import pmt
import pytest
import sigmf
import zmq
from commands import json_lines, rffi_command
from flowgraphs import column, through
from gnuradio import blocks, gr, rffi
from signals import FREQUENCY, RATE, noise, second_day, write

DAY = np.concatenate([second_day(2, 3), second_day(5, 6), noise(999)]).astype("c8")


def read_log(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv"])
def test_a_log_gets_every_verdict_and_alert_of_each_run(model, tmp_path, name):
    for _ in range(2):
        flowgraph, log = gr.top_block(), rffi.log(tmp_path / name)
        identifier, alerts = rffi.identifier(model, RATE), rffi.alerts()
        flowgraph.connect(blocks.vector_source_c(DAY), identifier)
        flowgraph.msg_connect(identifier, "verdicts", alerts, "verdicts")
        flowgraph.msg_connect(identifier, "verdicts", log, "in")
        flowgraph.msg_connect(alerts, "alerts", log, "in")
        flowgraph.run()
    lines = read_log(tmp_path / name)
    assert [each["status"] for each in lines if each.get("status")] == (
        ["known"] * 3 + ["unknown"] * 6
    ) * 2
    others = [each for each in lines if not each.get("status")]
    assert [
        (each if "alert" in each else json.loads(each["other"]))["alert"] for each in others
    ] == ["stranger"] * 2


def test_names_stay_text_in_a_csv_log_and_a_broken_last_line_stays_apart(tmp_path):
    (path := tmp_path / "log.csv").write_text("time,device,other\r\n1,hal")
    through(
        rffi.log(path), "in", [pmt.to_pmt({"device": name}) for name in ("=1+1", 'a,"b\n', "Tür")]
    )
    assert column(read_log(path), "device") == ["hal", "'=1+1", 'a,"b\\n', "Tür"]


@pytest.mark.parametrize(
    ("name", "cause"), [("mine.csv", "is not a log"), ("model.onnx", "must end in")]
)
def test_a_log_is_not_added_to_another_kind_of_file(tmp_path, name, cause):
    (tmp_path / name).write_text("file,device\n")
    with pytest.raises(rffi.RffiError, match=cause):
        rffi.log(tmp_path / name)


def test_annotations_replace_their_own_and_leave_the_users(model_path, tmp_path):
    captures = [{"core:sample_start": 0, "core:frequency": FREQUENCY}]
    extensions = [{"name": "my", "version": "1.0.0", "optional": True}]
    path = formats.write_sigmf(tmp_path, DAY, captures, sample_rate=RATE, extensions=extensions)
    mine = {"core:sample_start": 9000, "core:sample_count": 5, "core:label": "Tür", "my:Key": [1]}
    before = json.loads(path.read_text()) | {"annotations": [mine]}
    path.write_text(json.dumps(before), encoding="utf-8-sig")
    for _ in range(2):
        verdicts = json_lines(rffi_command("identify", model_path, path, "--annotate", "--json"))
    after = json.loads(path.read_text())
    assert after | {"annotations": [mine]} == before
    after["annotations"].remove(mine)
    strangers = [f"stranger {number}" for number in column(verdicts[3:], "stranger")]
    assert column(after["annotations"], "core:label") == ["device-2"] * 3 + strangers
    assert column(after["annotations"], "core:sample_start") == column(verdicts, "sample_start")
    assert all(
        a["core:freq_lower_edge"] < FREQUENCY < a["core:freq_upper_edge"]
        for a in after["annotations"]
    )
    sigmf.fromfile(path).validate()
    assert [each.device for each in rffi.find_recordings(path)] == [tmp_path.name]


def test_a_raw_file_gets_metadata_beside_it(model_path, tmp_path):
    write(tmp_path / "g_2450M_5000k.cf32", DAY)
    rffi_command("identify", model_path, tmp_path, "--annotate")
    [recording] = rffi.find_recordings(tmp_path)
    file = sigmf.fromfile(recording.path)
    assert len(file.get_annotations()) == 9
    assert np.array_equal(file.read_samples(), DAY)


def test_nothing_is_annotated_if_one_file_cannot_be(model_path, tmp_path):
    write(tmp_path / "a.cf32", DAY)
    np.save(tmp_path / "b.npy", DAY)
    result = rffi_command("identify", model_path, tmp_path, "--annotate", status=1)
    assert "b.npy: only standard SigMF" in result.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_monitor_publishes_verdicts_alerts_and_reports_over_zeromq(model, tmp_path):
    # The quiet gives the subscriber time to join, and the last messages time to leave.
    path = write(tmp_path / "day.cf32", np.concatenate([noise(3_000_000), DAY, noise(2_000_000)]))
    address = f"ipc://{tmp_path}/s"
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.subscribe(b"")
        socket.connect(address)
        list(
            rffi.monitor(
                model, rffi.open_source(str(path), model), zmq_address=address, report_period=0.1
            )
        )
        received = [pmt.deserialize_str(socket.recv()) for _ in iter(lambda: socket.poll(100), 0)]
    messages = [pmt.to_python(pmt.car(each) if pmt.is_pdu(each) else each) for each in received]
    assert [each["status"] for each in messages if "status" in each] == ["known"] * 3 + [
        "unknown"
    ] * 6
    assert [each["stranger"] for each in messages if "alert" in each] == [1]
    assert any(each.get("strangers") for each in messages)
