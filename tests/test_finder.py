# SPDX-License-Identifier: GPL-3.0-or-later
"""What the finder finds in time and frequency, against bursts that were put there."""

import numpy as np
import pytest
from flowgraphs import Windower
from gnuradio.rffi.simulation.waveforms import WAVEFORMS
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from signals import fsk, noise

RATE, FINDER_RATE = 1e6, 250e3
BOTH_FRONT_ENDS = pytest.mark.parametrize("finder_rate", [None, FINDER_RATE])


def narrow(waveform, hertz, level_db=-20, seed=0):
    x = signal.resample_poly(WAVEFORMS[waveform].make_burst(np.random.default_rng(seed)), 4, 1)
    return 10 ** (level_db / 20) * x / abs(x).max() * tone(len(x), hertz)


def tone(count, hertz):
    return np.exp(2j * np.pi * hertz / RATE * np.arange(count))


def placed(floor, *bursts):
    samples = floor.astype(np.complex64)
    for start, x in bursts:
        samples[start : start + len(x)] += x
    return samples


def found_in(samples, finder_rate=FINDER_RATE):
    bursts = Windower(samples, sample_rate=RATE, finder_rate=finder_rate).run().bursts
    return np.sort(bursts, order="sample_start")


def assert_found(found, *bursts, tolerance=400):
    """An OOK burst is taken to end with its last pulse."""
    assert len(found) == len(bursts), found
    for record, (start, x) in zip(found, bursts, strict=True):
        first, last = start + np.flatnonzero(abs(x) > abs(x).max() / 2)[[0, -1]]
        assert record["sample_start"] == pytest.approx(first, abs=tolerance)
        assert record["sample_start"] + record["sample_count"] == pytest.approx(last, abs=tolerance)


@pytest.mark.parametrize("gain_db", [-20, 0, 20])
def test_bursts_that_overlap_in_time_are_parted_with_their_own_bands_and_levels(gain_db):
    bursts = (300_000, narrow("lora", -300e3, -30)), (304_000, narrow("fsk", 170e3, gain_db - 30))
    found = found_in(placed(noise(400_000, -65), *bursts))
    assert_found(found, *bursts)
    np.testing.assert_allclose(found["burst_shift"], [-300e3, 170e3], atol=5e3)
    np.testing.assert_allclose(found["bandwidth"], [125e3, 100e3], rtol=0.2)
    levels = [10 * np.log10(np.mean(abs(x) ** 2)) for _, x in bursts]
    np.testing.assert_allclose(found["power_db"], levels, atol=0.7)


@pytest.mark.parametrize("waveform", ["fsk", "lora", "ook"])
@pytest.mark.parametrize("level_db", [-35, -20, 10], ids=["weak", "strong", "clipped"])
def test_a_packet_is_never_split(waveform, level_db):
    places = np.random.default_rng(0).uniform(-350e3, 350e3, 6)
    bursts = [
        (300_000 + 70_000 * n, narrow(waveform, hertz, level_db, n))
        for n, hertz in enumerate(places)
    ]
    samples = placed(noise(750_000, -45), *bursts)
    assert_found(found_in(samples.view("f4").clip(-1, 1).view("c8")), *bursts)


def test_pulses_as_weak_as_the_bands_noise_are_found():
    burst = 300_000, narrow("ook", 210e3, -40)
    samples = placed(noise(400_000, -40), burst)
    assert len(found_in(samples, None)) == 0
    assert_found(found_in(samples), burst)


def test_a_steady_tone_is_no_burst_and_is_shut_out_of_its_neighbour():
    burst = 300_000, narrow("ook", 100e3, -30)
    clean = placed(noise(400_000, -55), burst)
    found = found_in(clean + 0.1 * tone(len(clean), 140e3))
    assert_found(found, burst)
    assert found["power_db"] == pytest.approx(found_in(clean)["power_db"], abs=0.3)


def test_a_burst_with_power_at_the_centre_does_not_move_the_dc():
    """Such bursts fill most of the time here."""
    x = fsk(12_000) + 0.01
    samples = placed(noise(400_000, -70), *((4000 + 20_000 * n, x) for n in range(19))) + 0.2j
    windower = Windower(samples, finder_rate=FINDER_RATE).run()
    assert len(windower.bursts) == 19
    for windows, record in zip(windower.windows.reshape(19, -1), windower.bursts, strict=True):
        unshifted = windows * tone(len(windows), record["window_shift"] * RATE / FINDER_RATE)
        assert abs(unshifted.mean()) == pytest.approx(abs(x[: len(windows)].mean()), abs=3e-4)


@BOTH_FRONT_ENDS
def test_noise_that_pulses_gives_no_bursts(finder_rate):
    floor = noise(600_000, -45) * np.where(np.arange(600_000) % 29_000 > 23_000, 2, 1)
    burst = 300_000, narrow("fsk", 50e3)
    assert_found(found_in(placed(floor, burst), finder_rate), burst)


@BOTH_FRONT_ENDS
def test_a_quiet_that_flickers_by_one_step_is_a_floor(finder_rate):
    bursts = [(start, narrow("fsk", 50e3, -6)) for start in (20_000, 60_000, 110_000)]
    flicker = 1j * (np.random.default_rng(0).random(150_000) < 0.02) / 128
    samples = np.rint(128 * placed(flicker, *bursts)) / 128
    assert_found(found_in(samples, finder_rate), *bursts)


@BOTH_FRONT_ENDS
def test_a_dc_that_swings_after_each_burst_does_not_join_them(finder_rate):
    bursts = [(start, narrow("fsk", 50e3, -6)) for start in (20_000, 45_000, 110_000)]
    times = np.arange(60_000)
    swing = 0.03 * np.exp(-times / 15_000) * np.cos(times / 5000)
    swings = [(start + len(x), swing) for start, x in bursts]
    samples = placed(noise(200_000, -48) + 0.02, *bursts, *swings)
    found = found_in(samples, finder_rate)
    # A piece of the swing may be found too. test_whole_band.py shows that it is called noise.
    assert_found(found[abs(found["burst_shift"]) > 2e3], *bursts)


@given(
    st.lists(
        st.tuples(st.integers(1, 80_000), st.sampled_from([0, 1e-30, 1e-3, 1, 1e30, np.nan])),
        min_size=1,
        max_size=6,
    )
)
def test_bursts_of_any_input_lie_inside_it(pieces):
    samples = np.concatenate([fsk(count, 0) * level for count, level in pieces])
    found = found_in(samples)
    assert (found["sample_start"] + found["sample_count"] <= len(samples)).all()
