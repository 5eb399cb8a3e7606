# SPDX-License-Identifier: GPL-3.0-or-later
"""Flowgraphs compiled by GNU Radio Companion's own compiler, and run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from commands import rffi_command

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def compile_and_run(tmp_path):
    def run(*command):
        environment = os.environ | {"HOME": str(tmp_path)}
        command = [sys.executable, *map(str, command)]
        result = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def both(flowgraph, *arguments):
        run(shutil.which("grcc"), "-o", tmp_path, flowgraph)
        return run(tmp_path / f"{flowgraph.stem}.py", *arguments)

    return both


def test_the_replay_example(compile_and_run, model_path, scene_folder):
    recordings = scene_folder / "run2" / "device-3"
    output = compile_and_run(
        EXAMPLES / "replay.grc", "--model", model_path, "--recordings", recordings
    )
    assert output.count("(nearest . device-3)") == 100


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
