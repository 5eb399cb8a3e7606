# SPDX-License-Identifier: GPL-3.0-or-later
"""The installed `rffi` command, run as a user runs it."""

import json
import subprocess
import sys


def rffi_command(*arguments, status=0, program=("rffi",), **options):
    command = [*program, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def without_pytorch(*arguments):
    code = "import sys; sys.modules['torch'] = None; from gnuradio.rffi import cli; cli.main()"
    return rffi_command(*arguments, program=(sys.executable, "-c", code))


def json_lines(result):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in result.stdout.splitlines()]
