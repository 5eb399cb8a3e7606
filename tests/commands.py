# SPDX-License-Identifier: GPL-3.0-or-later
"""The installed `rffi` command, run as a user runs it."""

import json
import subprocess


def rffi_command(*arguments, status=0, **options):
    command = ["rffi", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stderr
    return result


def json_lines(result):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return [json.loads(line, parse_constant=refuse) for line in result.stdout.splitlines()]
