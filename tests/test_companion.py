# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs compiled by GNU Radio Companion's own compiler, and run."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pmt
import pytest
import yaml
import zmq
from commands import rffi_command, stopped_command
from flowgraphs import pdu_of
from gnuradio import rffi
from radio import on_air
from signals import ENROLLED, FREQUENCY, RATE, second_day

EXAMPLES = Path(__file__).parents[1] / "examples"
BLOCKS = sorted((EXAMPLES.parent / "grc").glob("*.block.yml"))

# Runs a generated Qt program until its panel has counted 20 strangers' bursts, and prints the rows.
UNTIL_A_STRANGER = """
import runpy, sys
from PyQt5 import Qt

def wait_for_a_stranger(application):
    [table] = [each for each in application.allWidgets() if isinstance(each, Qt.QTableWidget)]
    counts = {}
    while not any(int(count) >= 20 for name, count in counts.items() if "STRANGER" in name):
        application.processEvents(Qt.QEventLoop.WaitForMoreEvents)
        counts = {table.item(n, 0).text(): table.item(n, 2).text() for n in range(table.rowCount())}
    for name, count in counts.items():
        print(name, count)
    table.window().close()

Qt.QApplication.exec_ = wait_for_a_stranger
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def python(tmp_path):
    def run(*arguments, status=0):
        environment = os.environ | {"HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
        result = rffi_command(*arguments, program=[sys.executable], env=environment, status=status)
        return result.stdout

    return run


@pytest.fixture
def compile_and_run(python, tmp_path):
    def both(flowgraph, *arguments, through=()):
        python(shutil.which("grcc"), "-o", tmp_path, flowgraph)
        return python(*through, tmp_path / f"{flowgraph.stem}.py", *arguments)

    return both


def test_every_example_compiles(python, tmp_path):
    examples = sorted(EXAMPLES.glob("*.grc"))
    python(shutil.which("grcc"), "-o", tmp_path, *examples)
    for example in examples:
        assert "rffi." in (tmp_path / f"{example.stem}.py").read_text()


@pytest.mark.parametrize("path", BLOCKS, ids=lambda path: path.name)
def test_every_block_has_the_category_help_and_file_choosers(path):
    block = yaml.safe_load(path.read_text())
    assert block["category"] == "[RFFI]"
    assert len(block["documentation"]) > 100
    for parameter in block["parameters"]:
        if parameter["id"] in ("model", "path", "folder", "file", "ca_file", "save_strangers"):
            assert parameter["dtype"] in ("file_open", "file_save", "dir_select")


def test_a_missing_model_is_an_error_in_companion(python, tmp_path):
    text = (EXAMPLES / "replay.grc").read_text().replace("model: model,", "model: '',")
    (path := tmp_path / "replay.grc").write_text(text)
    assert "len(model) > 0" in python(shutil.which("grcc"), "-o", tmp_path, path, status=1)


def test_one_command_opens_companion_with_the_blocks_found(tmp_path):
    (program := tmp_path / "gnuradio-companion").write_text(
        "import os, sys, gnuradio.rffi\n"
        "print(sys.argv[1], *os.listdir(os.environ['GRC_BLOCKS_PATH']))"
    )
    program.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GRC_BLOCKS_PATH": ""}
    shown = rffi_command("companion", "mine.grc", env=environment).stdout.split()
    assert {*shown} >= {"mine.grc", *(path.name for path in BLOCKS)}


def test_the_panel_example(compile_and_run, model_path, scene_folder):
    arguments = "--model", model_path, "--recordings", scene_folder / "run2"
    output = compile_and_run(
        EXAMPLES / "replay_panel.grc", *arguments, through=["-c", UNTIL_A_STRANGER]
    )
    counts = dict(line.rsplit(" ", 1) for line in output.splitlines())
    assert all(95 <= int(counts[name]) <= 100 for name in ENROLLED)


@pytest.fixture
def rtlsdr(soapy_driver, tmp_path, monkeypatch):
    """Puts two devices and a stranger on the air, and gives the arguments that tune to them."""
    samples = np.concatenate([second_day(number, 20) for number in (1, 2, 5)])
    monkeypatch.setenv("RFFI_TEST_RADIO", on_air(tmp_path / "air.cf32", samples))
    return "--samp-rate", RATE, "--freq", FREQUENCY


def test_the_rtlsdr_example(compile_and_run, model_path, rtlsdr):
    output = compile_and_run(
        EXAMPLES / "live_rtlsdr.grc",
        "--model",
        model_path,
        *rtlsdr,
        through=["-c", UNTIL_A_STRANGER],
    )
    counts = dict(line.rsplit(" ", 1) for line in output.splitlines())
    assert "0" == counts["device-3"] != counts["device-2"]


def test_the_recording_example(compile_and_run, model, rtlsdr, tmp_path):
    compile_and_run(EXAMPLES / "record.grc", "--folder", tmp_path / "run", *rtlsdr)
    [recording] = rffi.find_recordings(tmp_path / "run")
    assert (recording.device, recording.receiver) == ("door", rffi.Receiver("rtlsdr", gain_db=20))
    assert len(list(rffi.identify(model, [recording]))) >= 100


def test_the_alerts_example(compile_and_run, model_path, scene_folder, tmp_path):
    inputs = "--model", model_path, "--recordings", scene_folder / "run2"
    log = tmp_path / "log.jsonl"
    compile_and_run(
        EXAMPLES / "alerting.grc", *inputs, "--log-file", log, "--address", f"ipc://{tmp_path}/s"
    )
    assert [json.loads(line)["alert"] for line in log.read_text().splitlines()] == ["stranger"]


def test_the_claims_example(python, model_path, tmp_path):
    python(shutil.which("grcc"), "-o", tmp_path, EXAMPLES / "claims.grc")
    log, address = tmp_path / "log.jsonl", f"ipc://{tmp_path}/s"
    with zmq.Context() as context, context.socket(zmq.PUB) as decoder:
        decoder.bind(address)

        def has_alerted(lines):
            decoder.send(pmt.serialize_str(pdu_of(second_day(2, 1), claimed="device-1")))
            return log.exists() and '"alert": "impostor"' in log.read_text()

        arguments = "--model", model_path, "--decoder", address, "--log-file", log
        stopped_command(
            tmp_path / "claims.py", *arguments, when=has_alerted, program=[sys.executable]
        )
    assert json.loads(log.read_text().splitlines()[0])["status"] == "impostor"


def test_the_replay_example(compile_and_run, model_path, scene_folder):
    recordings = scene_folder / "run2" / "device-3"
    output = compile_and_run(
        EXAMPLES / "replay.grc", "--model", model_path, "--recordings", recordings
    )
    assert output.count("(nearest . device-3)") == 100


def test_the_wideband_example(compile_and_run, band_folder, band_model, tmp_path):
    band_model.save(model := tmp_path / "band.onnx")
    rates = "--samp-rate", "1e6", "--finder-rate", str(band_model.card.windowing.finder_rate)
    output = compile_and_run(
        EXAMPLES / "wideband.grc", "--model", model, "--recordings", band_folder / "run2", *rates
    )
    assert all(output.count(f"(device . {name})") >= 18 for name in band_model.card.devices)


def test_the_single_blocks(compile_and_run, model_path, scene_folder, tmp_path):
    flowgraph = yaml.safe_load((EXAMPLES / "replay.grc").read_text())
    identifier = next(block for block in flowgraph["blocks"] if block["id"] == "rffi_identifier")
    identifier.update(id="rffi_classifier", name="classifier", parameters={"model": "model"})
    flowgraph["blocks"].append(
        identifier | {"id": "rffi_burst_windower", "name": "windower", "parameters": {}}
    )
    flowgraph["connections"] = [
        ["source", "0", "windower", "0"],
        ["windower", "0", "classifier", "0"],
        ["windower", "1", "classifier", "1"],
        ["classifier", "verdicts", "printer", "print"],
    ]
    (path := tmp_path / "replay.grc").write_text(yaml.safe_dump(flowgraph))
    recordings = scene_folder / "run2" / "device-2"
    output = compile_and_run(path, "--model", model_path, "--recordings", recordings)
    assert output.count("(nearest . device-2)") == 100


def test_the_stft_example(compile_and_run, tone_folder, tmp_path):
    model, recordings = tmp_path / "stft.onnx", tone_folder / "run2" / "device-2"
    rffi_command("train", tone_folder / "run1", "-o", model, "--method", "stft-openmax:epochs=20")
    output = compile_and_run(EXAMPLES / "stft.grc", "--model", model, "--recordings", recordings)
    assert output.count("(nearest . device-2)") == 20
