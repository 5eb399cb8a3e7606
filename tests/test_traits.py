# SPDX-License-Identifier: GPL-3.0-or-later
"""Traits in physical units, against signals that are built to have them."""

import numpy as np
import pytest
from gnuradio.rffi.bursts import Bursts
from gnuradio.rffi.fingerprint.chirps import ChirpReader
from gnuradio.rffi.fingerprint.heard import Heard
from gnuradio.rffi.fingerprint.readings import Family, Readings
from gnuradio.rffi.fingerprint.traits import Tuning
from gnuradio.rffi.model.guidance import readable_traits
from hypothesis import given
from hypothesis import strategies as st
from models import judged, named, train
from scipy import ndimage
from signals import keyed, noise, on_air

RATE = 250e3
# Each gives the lengths of a pulse and of the gap after it, in units, for a bit.
CODES = {
    "pulse width": lambda bit: (1 + 2 * bit, 3 - 2 * bit),
    "pulse position": lambda bit: (1, 4 + 4 * bit),
    "fixed gap": lambda bit: (1 + 2 * bit, 2),
}


def bits(rng, count, ones=0.5):
    return np.r_[np.arange(12) % 2, rng.random(count) < ones].astype(int)


def ook(rng, code, unit, ones=0.5, chirp=0.0, ramp=1):
    """`unit` and `ramp` are in samples. Each pulse starts at a new phase, as a resonator's does."""
    lengths = np.ravel([CODES[code](bit) for bit in bits(rng, 36, ones)]) * unit
    edges, fine = np.append(0, np.cumsum(lengths)), np.arange(0, lengths.sum(), 1 / 8)
    part = np.searchsorted(edges, fine, "right") - 1
    envelope = ndimage.uniform_filter1d(1.0 - part % 2, 8 * ramp, mode="constant")[::8]
    pulse = (np.searchsorted(edges, fine[::8] + ramp, "right") - 1) // 2
    since = fine[::8] - edges[2 * pulse] - unit / 2
    # Its halves lie 0.4 units apart, since a tenth of each end is left out.
    turns = chirp / (0.4 * unit) * since**2 / 2 + rng.random(len(lengths))[pulse]
    return 0.3 * envelope * np.exp(2j * np.pi * turns)


def fsk(rng, symbol, deviation, ones=0.5, smoothing=1e-3, settling=0.0):
    data = bits(rng, 300, ones) * 2.0 - 1
    fine = np.arange(0, len(data) * symbol, 1 / 8)
    levels = ndimage.gaussian_filter1d(data[(fine / symbol).astype(int)], 8 * smoothing * symbol)
    frequency = deviation * levels + settling * (fine < 64 * symbol)
    return 0.3 * np.exp(2j * np.pi * np.cumsum(frequency)[::8] / 8)


def lora(rng, factor, oversampling, symbols=10, preamble=8):
    """Sampled between the chips' instants. The symbols after the preamble are random."""
    chips = 2**factor
    shifts = np.r_[np.zeros(preamble), rng.integers(chips, size=symbols)]
    times = np.arange(rng.uniform(0, 0.2), len(shifts) * chips, 1 / oversampling)
    shift, t = shifts[(times // chips).astype(int)], times % chips
    turns = t**2 / (2 * chips) + (shift / chips - 0.5) * t - np.maximum(t + shift - chips, 0)
    return 0.3 * np.exp(2j * np.pi * turns)


def read(samples, offset=0.0, snr_db=30, rate=RATE):
    heard = samples * np.exp(2j * np.pi * offset / rate * np.arange(len(samples)))
    heard = (heard + noise(len(heard), -10.5 - snr_db)).astype("c8")
    readings = Readings.of(
        Bursts.of([heard[: len(heard) // 128 * 128].reshape(-1, 128)]), Tuning.of(rate, None)
    )
    return Family(readings.families[0]), readings.by_name()[0]


@given(
    code=st.sampled_from(list(CODES)),
    unit=st.floats(20, 400),
    offset=st.floats(-120e3, 120e3),
    ones=st.floats(0.1, 0.9),
    snr_db=st.floats(14, 50),
)
def test_ook_shows_its_carrier_clock_and_pulses_whatever_the_payload(
    code, unit, offset, ones, snr_db
):
    family, traits = read(ook(np.random.default_rng(0), code, unit, ones), offset, snr_db)
    assert family == Family.OOK
    assert traits["carrier_offset"] == pytest.approx(offset, abs=150)
    assert traits["symbol_rate"] == pytest.approx(RATE / (unit * sum(CODES[code](0))), rel=0.004)
    assert traits["pulse_width"] == pytest.approx(unit * 4, rel=0.005, abs=2)


def test_ook_shows_its_edges_its_pulses_chirp_and_its_leakage():
    rng = np.random.default_rng(1)
    slow = read(ook(rng, "pulse position", 120, chirp=300 / RATE, ramp=10), 40e3, 40)[1]
    assert slow["pulse_chirp"] == pytest.approx(300, abs=15)
    assert slow["edge_time"] == pytest.approx(40, abs=5)
    leaky = read(np.abs(ook(rng, "pulse position", 120)) + 0.3 * 0.03j, -70e3, 40)[1]
    assert (leaky["leakage_i"], leaky["leakage_q"]) == pytest.approx((0, 0.03), abs=0.002)


@given(
    symbol=st.floats(8, 100),
    index=st.floats(0.8, 4),
    offset=st.floats(-50e3, 50e3),
    ones=st.floats(0.15, 0.85),
    smoothing=st.sampled_from([1e-3, 0.1, 0.2]),
)
def test_fsk_shows_its_middle_clock_and_deviation_whatever_the_payload(
    symbol, index, offset, ones, smoothing
):
    deviation = index / 2 / symbol
    family, traits = read(fsk(np.random.default_rng(0), symbol, deviation, ones, smoothing), offset)
    assert family == Family.FSK
    assert traits["carrier_offset"] == pytest.approx(offset, abs=30 + deviation * RATE / 60)
    assert traits["symbol_rate"] == pytest.approx(RATE / symbol, rel=5e-4)
    assert traits["deviation"] == pytest.approx(deviation * RATE, rel=0.02)


def test_fsk_shows_how_its_carrier_settles():
    traits = read(fsk(np.random.default_rng(0), 20, 0.1, settling=2000 / RATE), snr_db=40)[1]
    assert traits["turn_on"] == pytest.approx(2000, rel=0.25)
    assert traits["carrier_offset"] == pytest.approx(0, abs=100)


@pytest.mark.parametrize("overdrive", [1.5, 4, 30])
@pytest.mark.parametrize("family", ["ook", "fsk"])
def test_no_keyed_trait_follows_the_level_into_clipping(family, overdrive):
    rng = np.random.default_rng(0)
    sent = ook(rng, "pulse width", 90) if family == "ook" else fsk(rng, 13.2, 0.13)
    sent = sent * np.exp(2j * np.pi * 0.07 * np.arange(len(sent))) + noise(len(sent), -60)
    clipped = np.clip((overdrive * sent).view(float), -0.3, 0.3).view(complex)
    clean, loud = read(sent, snr_db=200)[1], read(clipped, snr_db=200)[1]
    assert loud["carrier_offset"] == pytest.approx(clean["carrier_offset"], abs=60)
    for name in {"symbol_rate", "deviation", "pulse_width"} & {*clean}:
        assert loud[name] == pytest.approx(clean[name], rel=0.012 if "width" in name else 0.002)
    assert not {"leakage", "image", "leakage_i", "edge_time"} & {*loud}


@pytest.mark.parametrize("points", [2, 4, 8])
def test_psk_is_not_taken_for_a_keyed_family(points):
    rng = np.random.default_rng(points)
    families = [read(keyed(points, rng), 20e3, snr_db)[0] for snr_db in range(8, 40)]
    assert families.count(Family.WIDE) >= 31


@pytest.mark.parametrize(
    ("factor", "oversampling", "preamble", "offset"),
    [
        (7, 2, 8, 21e3),
        (9, 4, 8, -33.3e3),
        (11, 2, 6, 7e3),
        (7, 2.4, 8, -9e3),
        (8, 4, 0, 500),
        (7, 1, 0, -400),
    ],
)
def test_a_chirps_offset_does_not_follow_its_payload(
    tmp_path, factor, oversampling, preamble, offset
):
    rng = np.random.default_rng(factor)
    fixed = lora(rng, factor, oversampling, preamble=preamble)
    model = train(tmp_path, {"node": on_air([fixed] * 6, offset / RATE, -30)}, RATE)
    others = [lora(rng, factor, oversampling, symbols, preamble) for symbols in range(9, 17)]
    verdicts = judged(model, on_air(others, offset / RATE, -30))
    assert [each["device"] for each in verdicts] == ["node"] * 8
    offsets = [each["traits"]["carrier_offset"] for each in verdicts]
    assert offsets == pytest.approx([offset] * 8, abs=25)
    # One whole bin further on, only a sweep that shows its edges gives a stranger away.
    if oversampling > 1:
        whole_bins = np.ceil(8000 / (RATE / 2**factor / oversampling)) / 2**factor / oversampling
        assert set(named(model, on_air(others, offset / RATE + whole_bins, -30), "status")) == {
            "unknown"
        }


@pytest.mark.parametrize("family", ["ook", "fsk", "psk"])
def test_printed_offsets_are_the_true_ones_anywhere_in_the_band(tmp_path, family):
    rng, offsets = np.random.default_rng(0), {"a": -70e3, "b": 58e3, "c": 3e3}
    send = {
        "ook": lambda ones: ook(rng, "pulse position", 60, ones),
        "fsk": lambda ones: fsk(rng, 13, 0.12, ones),
        "psk": lambda ones: keyed(4, rng),
    }[family]
    # One device mostly sends its lower tone, and the next its upper.
    files = {
        name: on_air([send(ones) for _ in range(12)], offsets[name] / RATE)
        for name, ones in zip(offsets, (0.15, 0.85, 0.5), strict=True)
    }
    printed = readable_traits(train(tmp_path, files, RATE).card)
    assert {name: own["Offset, Hz"] for name, own in printed.items()} == pytest.approx(
        offsets, abs=50
    )


def test_sweeps_of_another_shape_than_lora_are_read_as_a_wide_signal(tmp_path):
    sweeps = 0.3 * np.tile(np.exp(1j * np.pi * (np.arange(107) - 53) ** 2 / 190), 30)
    files = {"a": on_air([sweeps] * 20, 0.0), "b": on_air([sweeps] * 20, 0.002, seed=1)}
    model = train(tmp_path, files)
    assert named(model, on_air([sweeps] * 10, 0.002, seed=2)) == ["b"] * 10
    assert set(named(model, on_air([sweeps] * 10, 0.001, seed=3))) == {None}


@pytest.mark.parametrize("code", list(CODES))
def test_weak_ook_in_filtered_noise_is_still_ook(code):
    sent = ook(np.random.default_rng(0), code, 400, chirp=500 / RATE)
    filtered = np.convolve(noise(len(sent), -14), np.ones(4) / 4, "same")
    family, traits = read(sent + filtered, 30e3, snr_db=60)
    assert family == Family.OOK
    assert traits["pulse_width"] == pytest.approx(1600, rel=0.02)


def test_a_few_pulses_of_one_bit_are_no_stranger(tmp_path):
    rng = np.random.default_rng(0)
    model = train(
        tmp_path, {"a": on_air([ook(rng, "pulse position", 100) for _ in range(9)], 0.1)}, RATE
    )
    ones = np.tile(np.repeat([0.3, 0], [100, 800]), 7)
    assert named(model, on_air([ones], 0.1), "reason") == ["short"]
    assert named(model, on_air([ones], -0.1), "status") == ["unknown"]


def test_four_tones_are_not_taken_for_two():
    rng = np.random.default_rng(0)
    for count in [100, 200, 400, 2000] * 5:
        frequency = 0.04 * np.repeat(rng.choice([-3, -1, 1, 3], count), 16)
        assert read(0.3 * np.exp(2j * np.pi * frequency.cumsum()))[0] == Family.WIDE


@pytest.mark.parametrize("error", [-0.012, 0.007, 0.012])
def test_a_symbols_length_is_found_though_the_sweeps_rate_is_misread_by_most_of_a_chip(error):
    rng = np.random.default_rng(0)
    bursts = Bursts.of(
        [lora(rng, 7, 5).astype("c8")[: 128 * 80].reshape(-1, 128) for _ in range(6)]
    )
    heard = Heard.unlabelled(bursts, Tuning.of(RATE, None))
    heard.readings.modulations["chirp_rate"] = 128 / 640**2 * (1 + error)
    assert ChirpReader.fit(heard).symbol_samples == 640


def test_chirps_that_never_pause_give_no_wrong_names(tmp_path):
    rng = np.random.default_rng(0)

    def stream(offset):
        return on_air([np.concatenate([lora(rng, 7, 2, 20) for _ in range(60)])], offset)[
            3000:-3000
        ]

    model = train(tmp_path, {"a": stream(0), "b": stream(0.02)}, RATE)
    assert set(named(model, stream(0))) - {None} == {"a"}


@pytest.mark.parametrize("leakage", [0.02, -0.03j])
def test_a_chirp_shows_its_leakage_against_the_preamble(tmp_path, leakage):
    rng = np.random.default_rng(0)

    def bursts(count):
        return [(lora(rng, 7, 4) + 0.3 * leakage) * np.exp(7j * n) for n in range(count)]

    model = train(tmp_path, {"node": on_air(bursts(6), 0.05, -45)}, RATE)
    read = named(model, on_air(bursts(6), 0.05, -45, seed=1), "traits")
    mean = np.mean([each["leakage_i"] + 1j * each["leakage_q"] for each in read])
    assert mean == pytest.approx(leakage, abs=0.005)


@pytest.mark.parametrize("phase", [0.5, -2.0])
def test_fsk_shows_its_images_phase_against_its_leakage_at_any_phase_of_the_burst(phase):
    plain = fsk(np.random.default_rng(0), 13, 0.14)
    flawed = plain + 0.3 * 0.04j + 0.03 * np.exp(1j * phase) * plain.conj()
    for turn in 0, 1, 2.5:
        traits = read(flawed * np.exp(1j * turn), 20e3, 35)[1]
        # Twice the leakage's quarter turn changes both signs.
        expected = -np.cos(phase), -np.sin(phase)
        assert (traits["image_cos"], traits["image_sin"]) == pytest.approx(expected, abs=0.2)
