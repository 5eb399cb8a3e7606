# SPDX-License-Identifier: GPL-3.0-or-later
"""What the Burst Windower finds, against bursts that were put there."""

import numpy as np
import pytest
from flowgraphs import Windower
from gnuradio import rffi
from gnuradio.rffi import simulation
from hypothesis import given
from hypothesis import strategies as st
from signals import fsk, noise, with_bursts

TEN_SECONDS = 2_500_000
SPANS = [(5000, 3000), (20_000, 700), (70_000, 2000), (120_000, 10_000)]


def assert_spans(found, expected, tolerance=8):
    assert len(found) == len(expected), found
    edges = [np.cumsum(np.array(spans, int), axis=1) for spans in (found, expected)]
    np.testing.assert_allclose(*edges, atol=tolerance, rtol=0)


@pytest.mark.parametrize("gain_db", [-80, 0, 90])
def test_place_and_level_need_no_set_level(gain_db):
    samples = with_bursts(noise(150_000), SPANS) * 10 ** (gain_db / 20)
    windower = Windower(samples).run()
    assert_spans(windower.spans, SPANS)
    np.testing.assert_allclose(windower.bursts["power_db"], gain_db - 20, atol=0.3)
    np.testing.assert_allclose(windower.bursts["snr_db"], 20, atol=0.5)


@pytest.mark.parametrize(("length", "hop"), [(128, 128), (128, 32), (64, 200), (768, 768)])
def test_windows_are_the_bursts_own_samples(length, hop):
    samples = with_bursts(noise(100_000, -70), [(70_000, 3000)])
    windower = Windower(samples, window_length=length, hop=hop).run()
    [(start, count)] = windower.spans
    burst = samples[start : start + count]
    expected = np.lib.stride_tricks.sliding_window_view(burst, length)[::hop]
    np.testing.assert_allclose(windower.windows, expected, atol=1e-4)
    assert windower.records["windows_left"].tolist() == list(range(len(expected)))[::-1]


def test_a_dc_spike_above_the_bursts_is_neither_a_burst_nor_in_the_windows():
    clean = with_bursts(noise(150_000), SPANS)
    spiked = Windower(clean + (0.3 - 0.4j)).run()
    assert_spans(spiked.spans, SPANS)
    np.testing.assert_allclose(spiked.windows, Windower(clean).run().windows, atol=2e-3)


def test_a_carrier_at_the_centre_is_not_taken_for_dc():
    samples = noise(150_000)
    samples[80_000:90_000] += 0.1
    windower = Windower(samples).run()
    assert_spans(windower.spans, [(80_000, 10_000)])
    assert windower.windows.mean() == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("waveform", ["ofdm", "lora", "fsk", "ook"])
@pytest.mark.parametrize("snr_db", [12, 40])
def test_each_simulated_packet_is_one_burst(waveform, snr_db):
    stretches = list(simulation.Scene(waveform, bursts=25, snr_db=snr_db).receive(1, 1))
    lengths = [len(samples) for samples, _ in stretches]
    expected = list(zip(np.cumsum(lengths)[:-1:2], lengths[1::2], strict=True))
    samples = np.concatenate([samples for samples, _ in stretches])
    assert_spans(Windower(samples).run().spans, expected, tolerance=40)


def test_modulated_bursts_that_follow_closely_stay_apart():
    spans = [(70_000, 2000), (72_300, 2000)]
    assert_spans(Windower(with_bursts(noise(90_000), spans)).run().spans, spans)


@pytest.mark.parametrize("level", [0, 1e-4, 1])
@pytest.mark.parametrize("dc", [0, 0.2])
def test_ten_seconds_of_noise_or_zeros_give_nothing(level, dc):
    assert Windower(noise(TEN_SECONDS, 0) * level + dc).run().spans == []


@pytest.mark.parametrize("step_db", [10, -10, 4])
@pytest.mark.parametrize("place", [10_000, 100_000, 1_000_000, TEN_SECONDS - 10_000])
def test_a_step_in_the_floor_gives_at_most_one_burst(step_db, place):
    samples = noise(TEN_SECONDS)
    samples[place:] *= 10 ** (step_db / 20)
    assert len(Windower(samples).run().spans) <= 1


@pytest.mark.parametrize("step_db", [10, -10])
def test_bursts_are_found_on_both_sides_of_a_step(step_db):
    floor = noise(400_000, -50)
    floor[100_000:] *= 10 ** (step_db / 20)
    spans = [(80_000, 3000), (110_000, 3000), (150_000, 3000), (300_000, 3000)]
    windower = Windower(with_bursts(floor, spans)).run()
    assert_spans(windower.spans, spans)
    assert windower.bursts["snr_db"][-1] == pytest.approx(30 - step_db, abs=0.5)


def test_frames_that_lie_back_to_back_are_found_one_by_one():
    frames = [x for x, is_burst in simulation.Scene(snr_db=60, bursts=4).receive(1, 1) if is_burst]
    samples, spans = noise(100_000, -70), [(70_000 + 3860 * n, 3840) for n in range(4)]
    for frame, (start, count) in zip(frames, spans, strict=True):
        samples[start : start + count] += frame[:count]
    assert_spans(Windower(samples, sample_rate=5e6).run().spans, spans, tolerance=16)


def test_noise_like_bursts_are_found_again_after_two_were_taken_for_a_step():
    """Two that overlap look like a new floor with a burst on it."""
    scene = simulation.Scene(devices=10, bursts=30, keying_flaws=True, overlap=0.2, seed=102)
    stretches = list(scene.receive_all(1))
    found = Windower(np.concatenate([x for x, _ in stretches])).run().spans
    assert len(found) >= sum(bool(marks) for _, marks in stretches) - 4


def test_a_floor_that_creeps_up_is_followed():
    floor = noise(TEN_SECONDS, -70) * np.logspace(0, 1.5, TEN_SECONDS)
    spans = [(2_400_000, 3000)]
    assert_spans(Windower(with_bursts(floor, spans)).run().spans, spans)


def test_a_burst_shorter_than_a_window_is_counted_and_not_sent():
    windower = Windower(with_bursts(noise(90_000), [(70_000, 100), (80_000, 140)])).run()
    assert_spans(windower.spans, [(80_000, 140)])
    assert windower.block.short_bursts() == 1


def test_a_long_burst_is_split_with_no_sample_lost():
    samples = with_bursts(noise(500_000), [(70_000, 300_000)])
    spans = np.array(Windower(samples, max_windows=100).run().spans)
    assert set(spans[:-1, 1]) == {12_800}
    assert np.array_equal(spans[:-1].sum(axis=1), spans[1:, 0])
    assert_spans([(spans[0, 0], spans[:, 1].sum())], [(70_000, 300_000)])


def test_continuous_mode_takes_every_window():
    samples = fsk(100_000)
    windower = Windower(samples + 0.5, segment="continuous").run()
    assert windower.spans == [(n, min(8192, 100_000 - n)) for n in range(0, 100_000, 8192)]
    np.testing.assert_allclose(windower.windows.ravel(), samples[:99_968], atol=2e-3)


@pytest.mark.parametrize("waveform", ["ofdm", "lora", "fsk"])
def test_a_ready_cut_file_is_one_burst(waveform):
    for samples, _ in simulation.Scene(waveform, bursts=5, continuous=True).receive(1, 1):
        assert Windower(samples).run().spans == [(0, len(samples))]


def test_a_short_file_with_a_floor_is_searched():
    spans = [(1000, 1500), (4000, 1500)]
    assert_spans(Windower(with_bursts(noise(7000), spans)).run().spans, spans)


@given(
    pieces=st.lists(
        st.tuples(st.integers(1, 40_000), st.sampled_from([0, 1e-30, 1e-3, 1, 1e30, np.nan])),
        min_size=1,
        max_size=8,
    ),
    segment=st.sampled_from(["bursts", "continuous"]),
    hop=st.sampled_from([50, 128, 300]),
)
def test_bursts_of_any_input_are_in_order_and_inside_it(pieces, segment, hop):
    samples = np.concatenate([noise(count, 0) * np.float32(level) for count, level in pieces])
    spans = Windower(samples, segment=segment, hop=hop, max_windows=40).run().spans
    edges = [0, *(edge for start, count in spans for edge in (start, start + count)), len(samples)]
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("sample_rate", 0),
        ("sample_rate", float("nan")),
        ("window_length", 8),
        ("hop", 0),
        ("hop", 1.5),
        ("max_windows", 10**9),
        ("max_windows", 10**12),
        ("segment", "packets"),
    ],
)
def test_a_bad_setting_is_refused_by_name(setting, value):
    with pytest.raises(rffi.RffiError, match=f"{setting} is .*, but must be"):
        rffi.burst_windower(**{"sample_rate": 1e6, setting: value})
