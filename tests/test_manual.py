# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual's commands and programs, run among the files that they speak of."""

import json
import re
import shlex
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from formats import quantised
from gnuradio import rffi
from gnuradio.rffi import cli, simulation, training
from signals import first_day, write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCENE = simulation.Scene("fsk", seed=21)
NAMES = {"door": 1, "gate": 2, "old-remote": 3, "new-remote": 4, "stranger-3": 5}
# These need a radio, or minutes of training, so only their options are checked.
NOT_RUN = re.compile("--source soapy|rffi compare|rffi companion|KRI-16|open_source|Comparison")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    usual = ["door", "gate", "old-remote"]
    days = {
        "monday": usual,
        "tuesday": usual,
        "wednesday": ["gate", "new-remote"],
        "seen/1": ["stranger-3"],
    }
    for run, (day, names) in enumerate(days.items(), 1):
        for name in names:
            write(
                folder / day / name / "a_433.9M_250k.cf32", first_day(NAMES[name], 20, SCENE, run)
            )
    shutil.copy(folder / "tuesday/door/a_433.9M_250k.cf32", folder / "capture.cf32")
    model = training.train(training.collect_bursts(rffi.find_recordings(folder / "monday")))
    for name in "door.onnx", "home.onnx":
        model.save(folder / name)
    rffi.survey(folder / "monday", folder / "air")

    packets = []
    for number in 1, 2:
        stretches, name = (
            [x for x, _ in SCENE.receive(number, 1)][:41],
            f"g00{number}_433.92M_250k.cu8",
        )
        quantised(np.concatenate(stretches), "u1").tofile(folder / name)
        starts = np.cumsum([len(x) for x in stretches])[:-1:2]
        packets += [
            {"tag": name, "time": f"@{at / 250e3}s", "model": "M", "id": number} for at in starts
        ]
    (folder / "packets.json").write_text("\n".join(map(json.dumps, packets)))
    return folder


def run_rffi(arguments, monkeypatch):
    """In this process, which has imported PyTorch already."""
    monkeypatch.setattr(sys, "argv", ["rffi", *arguments])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as end:
        cli.main()
    assert end.value.code == 0, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "home"))
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
    text = page.read_text()
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            program = compile(code, page, "exec")
            if not NOT_RUN.search(code):
                exec(program, {})
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("./run rffi "):
                arguments = shlex.split(line, comments=True)[2:]
                run_rffi(arguments + ["--help"] * bool(NOT_RUN.search(line)), monkeypatch)

    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
