# SPDX-License-Identifier: GPL-3.0-or-later
"""The test-only SoapySDR driver: building it, and putting signals on its air."""

import os
import shlex
import subprocess
from pathlib import Path

from signals import FREQUENCY, RATE, write


def build_driver(folder):
    """Returns the variables with which SoapySDR loads this driver, and no other."""
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "SoapySDR"], text=True)
    source = Path(__file__).with_name("soapy_driver.cc")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++17", "-O2", "-shared", "-fPIC"]
    subprocess.run([*compiler, source, "-o", folder / "radio.so", *shlex.split(flags)], check=True)
    return {"SOAPY_SDR_ROOT": str(folder), "SOAPY_SDR_PLUGIN_PATH": str(folder)}


def on_air(path, samples, **settings):
    """The driver's arguments for playing `samples`."""
    settings = {"file": write(path, samples), "rate": RATE, "centre": FREQUENCY} | settings
    return ",".join(f"{name}={value}" for name, value in settings.items())
