# SPDX-License-Identifier: GPL-3.0-or-later
"""A verdict depends on the transmitter, not on the way that its samples arrive."""

import numpy as np
import pmt
import pytest
from flowgraphs import Trickle, Windower, column, messages_of, tag, verdicts_of
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import training
from hypothesis import given
from hypothesis import strategies as st
from signals import ENROLLED, noise, second_day, write

STREAM = np.concatenate([second_day(1, 6), second_day(5, 6), second_day(3, 6)])
TRUTH = ["device-1"] * 6 + [None] * 6 + ["device-3"] * 6


def assert_same(verdicts, expected):
    assert len(verdicts) == len(expected) > 0
    for verdict, other in zip(verdicts, expected, strict=True):
        read = [key for key in ("score", "traits") if other[key] is not None]
        close = {key: pytest.approx(other[key], rel=1e-6, abs=1e-3) for key in read}
        assert verdict == other | close


@given(
    sizes=st.lists(st.integers(1, 9000), max_size=6),
    most_items=st.sampled_from([None, 100, 4097]),
    segment=st.sampled_from(["bursts", "continuous"]),
)
def test_verdicts_do_not_depend_on_how_the_scheduler_cuts(model, sizes, most_items, segment):
    samples = np.concatenate([STREAM, noise(80_000, -30), STREAM[:20_000] * 3])
    tags = [tag(0, "rx_time", (1, 0.0)), tag(77_777, "rx_time", (2, 0.0))]
    trickle = Trickle([*sizes, 501])
    cut = verdicts_of(model, samples, tags, [trickle], most_items, segment=segment)
    assert_same(cut, verdicts_of(model, samples, tags, segment=segment))


def test_verdicts_do_not_depend_on_the_classifiers_batches(model):
    samples = second_day(bursts=3)
    assert_same(verdicts_of(model, samples, most_items=7), verdicts_of(model, samples))


@pytest.mark.parametrize("segment", ["bursts", "continuous"])
def test_training_sees_the_windows_that_the_block_sends(scene_folder, segment):
    recordings = rffi.find_recordings([scene_folder / "run1" / name for name in ENROLLED[:2]])
    found = training.collect_bursts(recordings, training.Settings(segment=segment))
    trained_on = [burst.windows for own in found.devices.values() for burst in own.bursts]
    windower = Windower(rffi.recording_source(recordings), sample_rate=5e6, segment=segment).run()
    assert len(windower.bursts) == len(trained_on) > 100
    assert np.array_equal(windower.windows, np.concatenate(trained_on))


@pytest.mark.parametrize("bursts", [1, 3, 20])
@pytest.mark.parametrize("source", ["File Source", "Recording Source"])
def test_a_burst_that_ends_on_the_last_sample_gets_its_verdict(model, tmp_path, source, bursts):
    samples = second_day(bursts=bursts)
    path = write(tmp_path / "cut.cf32", samples)
    for _ in range(10):  # The end of a stream is a race between threads.
        if source == "File Source":
            block = blocks.file_source(gr.sizeof_gr_complex, str(path))
        else:
            block = rffi.recording_source(rffi.find_recordings(path))
        verdicts = verdicts_of(model, block)
        assert column(verdicts, "nearest") == ["device-1"] * bursts
        assert verdicts[-1]["sample_start"] + verdicts[-1]["sample_count"] == len(samples)


@given(gain_db=st.floats(-100, 100), phase=st.floats(0, 2 * np.pi))
def test_gain_and_carrier_phase_do_not_change_a_verdict(model, gain_db, phase):
    plain = verdicts_of(model, STREAM)
    changed = verdicts_of(model, STREAM * 10 ** (gain_db / 20) * np.exp(1j * phase))
    assert column(changed, "device") == column(plain, "device") == TRUTH
    assert column(changed, "score") == pytest.approx(column(plain, "score"), abs=0.01)


def test_identify_gives_what_the_messages_hold(model, scene_folder):
    recordings = rffi.find_recordings(scene_folder / "run2" / "device-5")
    pdus = messages_of(model, rffi.recording_source(recordings))
    rows = list(rffi.identify(model, recordings))
    assert set(column(rows, "file")) == {str(recordings[0].path)}
    for pdu, row in zip(pdus, rows, strict=True):
        del row["file"]
        scores = row.pop("scores")
        assert list(scores) == ENROLLED
        assert pmt.f32vector_elements(pmt.cdr(pdu)) == pytest.approx([*scores.values()], abs=1e-3)
        assert_same([pmt.to_python(pmt.car(pdu))], [row])
