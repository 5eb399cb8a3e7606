# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi doctor, ONNX Runtime's providers, and what a command imports."""

import os
import sys
from pathlib import Path

import pytest
from commands import rffi_command
from gnuradio import rffi


def doctor_with(tmp_path, hook, status=1, **environment):
    """Every Python that the command starts runs `hook` first."""
    (tmp_path / "sitecustomize.py").write_text(hook)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)} | environment
    return rffi_command("doctor", status=status, env=environment).stdout


def failing(module, message):
    return f"""
import sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == {module!r}:
            raise ImportError({message!r})
sys.meta_path.insert(0, Finder())
"""


def test_a_sound_installation_has_no_fault(tmp_path):
    assert "Companion searches" in doctor_with(tmp_path, "", status=0)


@pytest.mark.parametrize(
    ("hook", "fault", "remedy"),
    [
        (
            failing("gnuradio.gr", "No module named 'gnuradio.gr'"),
            "Interpreter",
            "--system-site-packages",
        ),
        (
            failing("gnuradio.gr.gr_python", "numpy.core.multiarray failed to import"),
            "NumPy",
            "pip install 'numpy",
        ),
        (
            failing("gnuradio.rffi.rffi_python", 'referenced unknown base type "gr::block"'),
            "pybind11",
            "system's pybind11 2.",
        ),
        ("import sys; sys.modules['typer'] = None", "Packages", "pip install typer"),
    ],
)
def test_each_fault_is_named_with_its_remedy(tmp_path, hook, fault, remedy):
    report = doctor_with(tmp_path, hook)
    assert report.count("FAULT") == 1
    assert remedy in report.partition(f"FAULT {fault}:")[2]


def test_a_missing_block_path_is_named(tmp_path):
    report = doctor_with(tmp_path, "", GRC_BLOCKS_PATH="")
    assert (Path(report.split("GRC_BLOCKS_PATH=")[1].strip()) / "rffi_panel.block.yml").exists()


def test_another_command_points_to_the_doctor(tmp_path, model_path):
    (tmp_path / "sitecustomize.py").write_text(failing("gnuradio.gr", "no such module"))
    result = rffi_command(
        "inspect", model_path, status=1, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert "run `rffi doctor`" in result.stderr


def test_help_needs_none_of_the_large_libraries():
    code = "import sys; sys.modules['numpy'] = None; from gnuradio.rffi import cli; cli.main()"
    assert "monitor" in rffi_command("--help", program=(sys.executable, "-c", code)).stdout


def test_a_missing_provider_is_an_error(model_path, scene_folder):
    result = rffi_command("identify", model_path, scene_folder, "--provider", "tensorrt", status=1)
    assert "no provider 'tensorrt' here, only " in result.stderr
    assert rffi.Model.load(model_path, "CPUExecutionProvider").card.devices


def test_a_provider_that_does_not_start_is_an_error(model_path, monkeypatch):
    monkeypatch.setattr(
        "onnxruntime.get_available_providers", lambda: ["TensorrtExecutionProvider"]
    )
    with pytest.raises(rffi.RffiError, match="TensorrtExecutionProvider did not start"):
        rffi.Model.load(model_path, "tensorrt")
