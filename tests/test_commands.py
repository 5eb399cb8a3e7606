# SPDX-License-Identifier: GPL-3.0-or-later
import re
import signal
import subprocess

import numpy as np
import pytest
from commands import hear_ctrl_c, json_lines, rffi_command
from flowgraphs import column
from gnuradio.rffi.training.catalogue import METHODS, choose_method, method_named
from signals import SCENE, noise, second_day, write


def test_the_demo_ends_with_verdicts_against_the_truth():
    one_signal, whole_band = rffi_command("demo").stdout.split("Sent by")[1:]
    for table in one_signal.split("Kind chirp")[0], whole_band:
        right = {name: float(share) for name, share in re.findall(r"(\S+) .* ([\d.]+)%", table)}
        assert list(right) == ["device-1", "device-2", "device-3", "device-4", "stranger"]
        assert min(right.values()) > 80


def test_oracle_files_from_simulate_to_identify(tmp_path):
    data, model = tmp_path / "data", tmp_path / "new" / "model.onnx"
    options = "--devices", 2, "--bursts", 40, "--seed", SCENE.seed
    rffi_command("simulate", "-o", data, "--format", "oracle", "--continuous", *options)
    trained = rffi_command("train", *data.glob("*/*run1.sigmf-meta"), "-o", model)
    assert re.search(r"0000001 .*Segment mode: continuous.*Training: 100%", trained.stderr, re.S)
    assert "Held-out" in trained.stdout
    verdicts = json_lines(rffi_command("identify", model, *data.glob("*/*2_2ft_run2*"), "--json"))
    assert set(column(verdicts, "nearest")) == {"0000002"}


def test_identify_writes_only_json_and_says_what_it_assumed(model_path, tmp_path):
    samples = second_day(2, 3)
    samples[-100] = np.nan
    path = write(tmp_path / "raw.cfile", samples)
    result = rffi_command("identify", model_path, path, "--json")
    verdicts = json_lines(result)
    assert column(verdicts, "nearest") == ["device-2", "device-2", None]
    assert column(verdicts, "file") == [str(path)] * 3
    assert "Assuming the model's 5000000 S/s" in result.stderr
    assert "NaN" in result.stderr


def test_identify_says_when_it_found_no_bursts(model_path, tmp_path):
    result = rffi_command("identify", model_path, write(tmp_path / "idle.cf32", noise(100_000)))
    assert result.stdout == ""
    assert re.search(r"No bursts .*idle.cf32.*--segment continuous", result.stderr)


def test_inspect_shows_models_and_recordings(model, model_path, scene_folder):
    assert re.search(
        f"{model.id}.*device-4.*5 MS/s", rffi_command("inspect", model_path).stdout, re.S
    )
    recording = scene_folder / "run1" / "device-2" / "recording.sigmf-data"
    assert re.search(r"Bursts: +100, typically 38\d\d", rffi_command("inspect", recording).stdout)
    assert rffi_command("inspect", scene_folder).stdout.count("device-5") == 2


def test_names_stay_text_on_the_terminal(model_path, tmp_path):
    write(tmp_path / "[red]a\x1b[2J" / "b\n.cf32", second_day(bursts=1))
    for arguments in ("inspect", tmp_path), ("identify", model_path, tmp_path):
        assert r"[red]a\x1b[2J" in rffi_command(*arguments).stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("identify absent.onnx {day}", "absent.onnx: no such model file"),
        ("identify cut.onnx {day}", "cut.onnx: it is damaged"),
        ("identify {model} slow_433M_250k.cf32", "sample rate is 250000, but"),
        ("identify {model} absent", "absent: no such file"),
        ("train {day} -o model.txt", "ends in .onnx"),
        ("train {day} -o cut.onnx/model.onnx", "Not a directory"),
        ("train {day} -o model.onnx --false-reject 2", "between 0 and 1"),
        ("train {day} -o model.onnx --method magic", "must be"),
        ("train {day} -o model.onnx --sample-rate nan", "positive number"),
        ("train {day} -o model.onnx --method dml", "rffi compare"),
        ("evaluate {model} {day} --report cut.onnx", "ends in .html"),
        ("compare {day} --preset oracle", "must be one of kis"),
        ("simulate -o out --waveform dvb", "one of ofdm"),
    ],
)
def test_a_mistake_gets_one_message(model_path, scene_folder, tmp_path, line, cause):
    (tmp_path / "cut.onnx").write_bytes(model_path.read_bytes()[:5000])
    write(tmp_path / "slow_433M_250k.cf32", second_day())
    arguments = [word.format(model=model_path, day=scene_folder / "run2") for word in line.split()]
    result = rffi_command(*arguments, status=1, cwd=tmp_path)
    [message] = result.stderr.splitlines()
    assert cause in message
    assert result.stdout == ""
    assert len(list(tmp_path.iterdir())) == 2


def start(*arguments):
    command = ["rffi", *map(str, arguments)]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_ctrl_c,
    )


@pytest.mark.parametrize("stop", ["close", signal.SIGINT, signal.SIGTERM])
def test_identify_stops_quietly(model_path, scene_folder, stop):
    with start("identify", model_path, scene_folder, "--json") as process:
        assert process.stdout.readline()
        if stop != "close":
            process.send_signal(stop)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode > 0


def test_interrupted_training_leaves_the_old_model_and_resumes(tone_folder, tmp_path):
    output = tmp_path / "model.onnx"
    output.write_text("the old model")
    command = "train", tone_folder / "run1", "-o", output, "--method", "dc-lstm", "--time-budget", 8
    with start(*command) as process:
        while not re.match(r"Training: .* s left", line := process.stderr.readline()):
            assert line
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().splitlines()[-1].startswith("Stopped. The same command")
    assert process.returncode == 130
    assert output.read_text() == "the old model"
    assert "Resuming" in rffi_command(*command).stderr
    assert list(tmp_path.iterdir()) == [output]


def test_each_listed_method_can_be_typed_back():
    lines = re.findall(r"--method (\S+)", rffi_command("methods").stdout)
    assert [choose_method(line).method for line in lines] == [method_named(n)() for n in METHODS]
