# SPDX-License-Identifier: GPL-3.0-or-later
"""No window spans a gap, a retune or two files."""

import numpy as np
import pmt
import pytest
from flowgraphs import PausingSource, Windower, tag, wait_until
from gnuradio import rffi
from signals import fsk, noise, with_bursts, write

RATE = 250e3
ACROSS = with_bursts(noise(200_000), [(95_000, 10_000)])
START = [tag(0, "rx_time", (7, 0.75)), tag(0, "rx_freq", 433e6), tag(0, "rx_rate", RATE)]


def time_of(burst):
    return burst["time_seconds"] + burst["time_fraction"]


def test_time_and_frequency_are_those_of_the_bursts_first_sample():
    [burst] = Windower(ACROSS, START).run().bursts
    assert burst["time_seconds"] == 8
    assert time_of(burst) == pytest.approx(7.75 + burst["sample_start"] / RATE, abs=1e-9)
    assert burst["frequency"] == 433e6


def test_a_gap_splits_a_burst_and_resets_the_clock():
    windower = Windower(ACROSS, [*START, tag(100_000, "rx_time", (20, 0.5))]).run()
    before, after = windower.bursts
    assert before["sample_start"] + before["sample_count"] == after["sample_start"] == 100_000
    assert time_of(after) == 20.5


def test_a_time_tag_that_shows_no_loss_does_not_split():
    assert len(Windower(ACROSS, [*START, tag(100_000, "rx_time", (8, 0.15))]).run().spans) == 1


@pytest.mark.parametrize("segment", ["bursts", "continuous"])
@pytest.mark.parametrize("frequency", [433e6, 434e6], ids=["overflow with no clock", "retune"])
def test_a_frequency_tag_splits(segment, frequency):
    tags = [tag(0, "rx_freq", 433e6), tag(100_000, "rx_freq", frequency)]
    bursts = Windower(ACROSS, tags, segment=segment).run().bursts
    late = bursts["sample_start"] >= 100_000
    assert set(bursts["frequency"][late]) == {frequency}
    assert (bursts["sample_start"] + bursts["sample_count"])[~late].max() == 100_000


@pytest.mark.parametrize("key", ["rx_freq", "rx_rate", "rffi_file_start", "other"])
@pytest.mark.parametrize("value", ["text", -1.0, (1, 2, 3), None])
def test_a_malformed_tag_does_not_stop_the_stream(key, value):
    assert len(Windower(ACROSS, [tag(50, key, value)]).run().spans) == 1


@pytest.mark.parametrize(
    "command",
    [
        pmt.to_pmt({"gain": 3.0, "freq": 434e6}),
        pmt.cons(pmt.intern("freq"), pmt.from_double(434e6)),
        pmt.to_pmt(("freq", 434e6)),
    ],
    ids=["dictionary", "pair", "tuple"],
)
def test_a_command_splits_and_sets_the_frequency(command):
    windower = Windower(PausingSource(ACROSS, 100_000))
    windower.flowgraph.start()
    wait_until(lambda: windower.block.nitems_read(0) == 100_000)
    windower.block.to_basic_block()._post(pmt.intern("cmd"), command)
    wait_until(lambda: len(windower.spans))
    windower.source.pause = None
    windower.flowgraph.wait()
    before, after = windower.bursts
    assert np.isnan(before["frequency"])
    assert (after["sample_start"], after["frequency"]) == (100_000, 434e6)


@pytest.mark.parametrize("segment", ["bursts", "continuous"])
def test_each_ready_cut_file_is_one_burst_of_its_own(tmp_path, segment):
    lengths = [1024, 0, 130, 1, 5000, *[1000] * 600]
    for number, length in enumerate(lengths):
        write(tmp_path / f"burst_{number}.cf32", fsk(length, -number % 30))
    source = rffi.recording_source(rffi.find_recordings(tmp_path))
    bursts = Windower(source, segment=segment).run().bursts
    expected = [(number, 0, length) for number, length in enumerate(lengths) if length >= 128]
    assert bursts[["recording", "sample_start", "sample_count"]].tolist() == expected


def test_a_file_does_not_inherit_the_last_ones_floor_or_frequency(tmp_path):
    loud = write(tmp_path / "g1_433.92M_250k.cf32", ACROSS * 1000)
    quiet = write(tmp_path / "quiet.cf32", ACROSS)
    first, second = (
        Windower(rffi.recording_source(rffi.find_recordings([loud, quiet]))).run().bursts
    )
    assert first["frequency"] == 433.92e6
    assert np.isnan(second["frequency"])
    assert first["sample_start"] == second["sample_start"]
