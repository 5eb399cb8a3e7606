# SPDX-License-Identifier: GPL-3.0-or-later
"""Models of the default method, trained from samples as a user would train them."""

from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi import training
from signals import RATE, write


def train(folder, by_device, rate=RATE, frequency=None):
    """`by_device` has each device's samples, or a list with each of its files'."""
    for name, files in by_device.items():
        for number, samples in enumerate(files if isinstance(files, list) else [files]):
            write(folder / name / f"{number}.cf32", samples)
    recordings = rffi.find_recordings(folder, sample_rate=rate, frequency=frequency)
    return training.train(training.collect_bursts(recordings))


def judged(model, samples, **settings):
    rate = rffi.Model.load(model).card.sample_rate
    return verdicts_of(model, samples, sample_rate=rate, **settings)


def named(model, samples, key="device"):
    return column(judged(model, samples), key)
