# SPDX-License-Identifier: GPL-3.0-or-later
"""The installed `rffi` command, run as a user runs it."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def rffi_command(*arguments, status=0, program=("rffi",), **options):
    command = [*program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def hear_ctrl_c():
    """A test run in the background would hand down its deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def stopped_command(*arguments, when, stop=signal.SIGINT, program=("rffi",), **options):
    """Run until `when` holds for the whole lines of output so far, and then send `stop`."""
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        command = [*program, *map(str, arguments)]
        output, errors = Path(out.name), Path(err.name)
        with subprocess.Popen(
            command, stdout=out, stderr=err, preexec_fn=hear_ctrl_c, **options
        ) as process:
            while process.poll() is None and not when(output.read_text().split("\n")[:-1]):
                time.sleep(0.05)
            process.send_signal(stop)
        result = subprocess.CompletedProcess(
            command, process.returncode, output.read_text(), errors.read_text()
        )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == (-stop if stop == signal.SIGKILL else 0), result.stderr
    return result


def without_pytorch(*arguments, **options):
    code = "import sys; sys.modules['torch'] = None; from gnuradio.rffi import cli; cli.main()"
    return rffi_command(*arguments, program=(sys.executable, "-c", code), **options)


def json_lines(result):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in result.stdout.splitlines()]
