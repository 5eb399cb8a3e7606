# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi companion"""

import os
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from ..errors import RffiError
from ..installation import block_folder


def companion(
    flowgraphs: Annotated[list[Path] | None, Argument(help="Files to open: NAME.grc.")] = None,
) -> None:
    if not (program := shutil.which("gnuradio-companion")):
        raise RffiError("gnuradio-companion is not on the PATH; install GNU Radio's Companion")
    blocks = block_folder() or ""
    paths = dict.fromkeys([str(blocks), *os.environ.get("GRC_BLOCKS_PATH", "").split(os.pathsep)])
    os.environ["GRC_BLOCKS_PATH"] = os.pathsep.join(filter(None, paths))
    # With this interpreter, since Companion runs flowgraphs with its own.
    os.execv(sys.executable, [sys.executable, program, *map(str, flowgraphs or [])])
