# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi doctor"""

import sys

from ..installation import examine


def doctor() -> None:
    faults = 0
    for finding in examine():
        print(finding, flush=True)
        faults += bool(finding.remedy)
    sys.exit(1 if faults else 0)
