# SPDX-License-Identifier: GPL-3.0-or-later
"""When ./run installs PyTorch, and which build. Its installers are stand-ins that keep a log."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def run(folder, *arguments, has_gpu=False, refused="nothing"):
    """Returns what was installed, and what the user was told."""
    for name in "run", "pyproject.toml", "CMakeLists.txt":
        shutil.copy(ROOT / name, folder)
    for name in "apps", "grc", "include", "lib", "python":
        (folder / name).mkdir()
    log, tools = folder / "log", folder / "conda" / "bin"
    log.touch()
    logged = f'echo "$*" >>{log}; case "$*" in {refused}) exit 1 ;; esac'
    for name in "python", "uv":
        program(folder / ".venv-conda" / "bin" / name, logged)
    program(folder / ".venv-conda" / "bin" / "rffi", "true")
    program(tools / "nvidia-smi", "echo GPU 0" if has_gpu else "exit 9")
    for name in "gnuradio-config-info", "python", "conda":
        program(tools / name, "true")
    environment = {"CONDA_PREFIX": str(tools.parent), "PATH": f"{tools}:/usr/bin:/bin"}
    result = subprocess.run(
        [folder / "run", *arguments], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return log.read_text(), result.stderr


@pytest.mark.parametrize(
    ("arguments", "needs_torch"),
    [
        ("demo", False),
        ("rffi train day -o a.onnx", False),
        ("rffi train day --method virtual-devices:drift_hz=3", False),
        ("rffi compare day --method=virtual-devices", False),
        ("rffi compare --help", False),
        ("rffi train day --method kis", True),
        ("rffi train day --method=own.py", True),
        ("rffi compare day", True),
        ("torch", True),
    ],
)
def test_pytorch_waits_until_it_is_needed(tmp_path, arguments, needs_torch):
    installed, said = run(tmp_path, *arguments.split())
    assert "[report,mqtt]" in installed
    assert ("torch==" in installed) == ("[train]" in installed) == needs_torch
    assert ("+cpu" in installed) == ("200 MB" in said) == needs_torch


def test_a_gpu_gets_the_cuda_build_and_is_told_its_size(tmp_path):
    installed, said = run(tmp_path, "torch", has_gpu=True)
    assert "cpu" not in installed.replace(str(tmp_path), "")
    assert "3 GB" in said


def test_the_cpu_build_is_sought_at_its_makers_if_the_index_lacks_it(tmp_path):
    installed, said = run(tmp_path, "torch", refused="*+cpu")
    assert "--torch-backend cpu" in installed
    assert "3 GB" not in said


def test_where_it_cannot_be_had_the_user_is_told(tmp_path):
    installed, said = run(tmp_path, "torch", refused="*+cpu | *backend*")
    assert "[train]" in installed
    assert "cannot be reached" in said
