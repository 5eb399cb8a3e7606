# SPDX-License-Identifier: GPL-3.0-or-later
"""What is wrong with an installation. This needs nothing but Python's own library."""

import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_BLOCKS = Path("share/gnuradio/grc/blocks")
_OWN_BLOCK = "rffi_identifier.block.yml"
_PACKAGES = {
    "h5py": "h5py",
    "jinja2": "jinja2",
    "msgspec": "msgspec",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "PIL": "pillow",
    "zmq": "pyzmq",
    "rich": "rich",
    "scipy": "scipy",
    "sigmf": "sigmf",
    "soundfile": "soundfile",
    "typer": "typer",
}
_EXTRAS = {
    "train": ("torch", "onnxscript", "sklearn", "joblib"),
    "report": ("joblib", "matplotlib", "sklearn"),
    "mqtt": ("paho",),
}


class Finding(NamedTuple):
    subject: str
    fact: str
    remedy: str | None = None  # set if it is a fault

    def __str__(self) -> str:
        line = f"{'FAULT' if self.remedy else 'ok':6}{self.subject}: {self.fact}"
        return f"{line}\n      Remedy: {self.remedy}" if self.remedy else line


def block_folder() -> Path | None:
    """Where this installation's blocks for Companion are."""
    roots = [*Path(__file__).resolve().parents, Path(sys.argv[0]).resolve().parent.parent]
    return next((root / _BLOCKS for root in roots if (root / _BLOCKS / _OWN_BLOCK).is_file()), None)


def examine() -> Iterator[Finding]:
    yield (gnuradio := _gnuradio())
    if not gnuradio.remedy:
        yield _extension()
    if missing := [package for module, package in _PACKAGES.items() if not _has(module)]:
        # Left alone, pip may replace the NumPy that GNU Radio was built with.
        line = importlib.metadata.version("numpy").partition(".")[0] if _has("numpy") else ""
        kept = f" 'numpy=={line}.*'" if line else ""
        yield Finding(
            "Packages",
            f"missing: {', '.join(missing)}",
            f"{sys.executable} -m pip install {' '.join(missing)}{kept}",
        )
    extras = [extra for extra, modules in _EXTRAS.items() if all(map(_has, modules))]
    yield Finding("Extras", f"{', '.join(extras) or 'none'}, of {', '.join(_EXTRAS)}")
    if not gnuradio.remedy:
        yield _companion()


def _has(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    """Imports are tried in another process, since a mismatch can crash the one that tries."""
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


def _last_line(result: subprocess.CompletedProcess[str]) -> str:
    return (result.stderr.strip() or f"it ended with status {result.returncode}").splitlines()[-1]


def _gnuradio() -> Finding:
    code = "from gnuradio import gr; import numpy; print(gr.version(), numpy.__version__)"
    result = _run(sys.executable, "-c", code)
    if not result.returncode:
        version, numpy = result.stdout.split()[-2:]
        return Finding("GNU Radio", f"{version}, with NumPy {numpy}, in {sys.executable}")
    if "numpy" in result.stderr.lower() and _has("gnuradio.gr"):
        found = _run(sys.executable, "-c", "import numpy; print(numpy.__version__)").stdout.strip()
        wanted = "numpy<2" if found.startswith("2") else "numpy>=2"
        return Finding(
            "NumPy",
            f"GNU Radio was not built for NumPy {found or '(missing)'}",
            f"{sys.executable} -m pip install '{wanted}'",
        )
    remedy = "install GNU Radio 3.10, from your distribution or conda-forge"
    if program := shutil.which("gnuradio-config-info"):
        theirs = Path(program).resolve().with_name("python3")
        remedy = (
            f"install gr-rffi with {theirs}, or in `{theirs} -m venv --system-site-packages DIR`"
        )
    return Finding(
        "Interpreter", f"{sys.executable} cannot import GNU Radio ({_last_line(result)})", remedy
    )


def _extension() -> Finding:
    result = _run(sys.executable, "-c", "import gnuradio.rffi.rffi_python")
    if not result.returncode:
        return Finding("gr-rffi", f"it loads from {Path(__file__).parent}")
    if "unknown base type" in result.stderr:
        program = shutil.which("gnuradio-config-info")
        version = _run(program, "--pybind").stdout.strip() if program else "that GNU Radio has"
        return Finding(
            "pybind11",
            "gr-rffi was built with another pybind11, or compiler, than GNU Radio",
            f"remove any pybind11 that pip installed, and build again with the system's "
            f"pybind11 {version}",
        )
    return Finding(
        "gr-rffi",
        f"its C++ part does not load ({_last_line(result)})",
        "build it again, with this Python and GNU Radio",
    )


def _companion() -> Finding:
    if not (folder := block_folder()):
        return Finding("Block path", "the blocks' files are missing", "install gr-rffi again")
    code = (
        "from gnuradio import gr\n"
        f"print(gr.prefix(), '{_BLOCKS}', sep='/', end=':')\n"
        "for kind in 'global', 'local':\n"
        "    print(gr.prefs().get_string('grc', f'{kind}_blocks_path', ''), end=':')"
    )
    known = (
        _run(sys.executable, "-c", code).stdout.strip(),
        os.environ.get("GRC_BLOCKS_PATH", ""),
        "/usr/local" / _BLOCKS,
    )
    searched = {
        Path(each).expanduser().resolve()
        for paths in known
        for each in str(paths).split(os.pathsep)
        if each
    }
    if folder.resolve() in searched:
        return Finding("Block path", f"Companion searches {folder}")
    return Finding(
        "Block path",
        f"Companion does not search {folder}",
        f"start it with `rffi companion`, or export GRC_BLOCKS_PATH={folder}",
    )
