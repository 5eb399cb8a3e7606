# SPDX-License-Identifier: GPL-3.0-or-later
"""Streams and recordings at another centre frequency, or a higher rate."""

import numpy as np
import pytest
from flowgraphs import Trickle, column, tag, verdicts_of
from gnuradio import rffi
from gnuradio.rffi.evaluation import evaluate
from scipy import signal
from signals import FREQUENCY, RATE, first_day, noise, second_day, write

CLEAN = np.concatenate([second_day(number, 6) for number in (1, 2, 5)])
# A length that every rate below resamples exactly.
CLEAN = np.append(CLEAN, noise(187_500 - len(CLEAN)))


def heard_at(samples, rate, frequency):
    """As a receiver with that tuning, and a strong DC spike, would hear them."""
    wide = signal.resample(samples, round(len(samples) * rate / RATE))
    return wide * np.exp(2j * np.pi * (FREQUENCY - frequency) / rate * np.arange(len(wide))) + 0.05


@pytest.mark.parametrize("told_by", ["tags", "settings"])
@pytest.mark.parametrize(
    ("rate", "offset"), [(5e6, 3e3), (5e6, -3e5), (10e6, 0), (12.288e6, 3.1e6), (5.2e6, -1e4)]
)
def test_the_verdicts_are_those_of_the_models_own_tuning(model, rate, offset, told_by):
    frequency = FREQUENCY + offset
    samples, tags = heard_at(CLEAN, rate, frequency), [tag(0, "rx_time", (0, 0.0))]
    if told_by == "tags":
        tags += [tag(0, "rx_rate", rate), tag(0, "rx_freq", frequency)]
        verdicts = verdicts_of(model, samples, tags)
    else:
        verdicts = verdicts_of(model, samples, tags, sample_rate=rate, frequency=frequency)
    clean = verdicts_of(model, CLEAN)
    assert column(verdicts, "device") == ["device-1"] * 6 + ["device-2"] * 6 + [None] * 6
    assert column(verdicts, "score") == pytest.approx(column(clean, "score"), abs=0.8, rel=0.1)
    for key in "sample_start", "sample_count":
        in_model_samples = np.array(column(verdicts, key)) * RATE / rate
        assert in_model_samples == pytest.approx(column(clean, key), abs=4)
    for verdict in verdicts:
        assert sum(verdict["rx_time"]) == pytest.approx(verdict["sample_start"] / rate, abs=1e-9)
        assert (verdict["rx_rate"], verdict["rx_freq"]) == (rate, frequency)


def test_a_strong_signal_in_the_next_channel_is_filtered_out(model):
    samples = heard_at(CLEAN, 20e6, FREQUENCY + 2e6)
    samples += np.roll(heard_at(CLEAN * 10, 20e6, FREQUENCY - 4e6), 5000)
    verdicts = verdicts_of(model, samples, sample_rate=20e6, frequency=FREQUENCY + 2e6)
    # The neighbour's sharp edges splash into the channel, as bursts too short to judge.
    named = [verdict["device"] for verdict in verdicts if verdict["reason"] != "short"]
    assert named == column(verdicts_of(model, CLEAN), "device")


def test_the_result_does_not_depend_on_how_the_stream_is_divided(model):
    samples = heard_at(CLEAN, 7e6, FREQUENCY + 1e6)
    whole, divided = (
        verdicts_of(model, samples, between=between, sample_rate=7e6, frequency=FREQUENCY + 1e6)
        for between in ([], [Trickle([1, 511, 7, 4000])])
    )
    assert column(whole, "sample_start") == column(divided, "sample_start")
    assert column(whole, "score") == pytest.approx(column(divided, "score"), abs=1e-3)


@pytest.mark.parametrize(("rate", "offset"), [(5e6, 6e5), (10e6, -3.2e6), (10e6, 1e8)])
def test_a_stream_that_misses_part_of_the_band_gets_no_names(model, caplog, rate, offset):
    frequency = FREQUENCY + offset
    samples = heard_at(CLEAN, rate, frequency)
    verdicts = verdicts_of(model, samples, sample_rate=rate, frequency=frequency)
    assert set(column(verdicts, "reason")) == {"frequency"}
    assert caplog.text.count(f"tuned to {frequency:.0f} Hz") == 1


def test_the_band_is_where_the_enrolled_signals_lie(model):
    # 52 carriers of 64, and offsets of up to 15 kHz.
    assert model.card.band == pytest.approx((-26.5 / 64 * RATE, 26.5 / 64 * RATE), abs=6e4)


def test_no_device_is_named_until_a_retune_has_settled(model):
    # The tag comes early: for 300,000 samples more, the radio is where it was. By the tag's
    # shift, device-3 would then pass for device-2.
    early, late = second_day(3, 60), heard_at(second_day(3, 60), RATE, FREQUENCY - 5.3e3)
    tags = [tag(0, "rx_freq", FREQUENCY), tag(len(early) - 300_000, "rx_freq", FREQUENCY - 5.3e3)]
    verdicts = verdicts_of(model, np.concatenate([early, late - 0.05]), tags)
    assert set(column(verdicts, "device")) == {"device-3", None}
    assert column(verdicts, "reason").count("retuning") in range(60, 68)
    assert verdicts[-1]["device"] == "device-3"


def test_recordings_are_converted_for_identify_evaluate_and_enroll(model, tmp_path):
    for run, day in ("first", first_day), ("second", second_day):
        samples = heard_at(day(5, 30), 8e6, 2451e6)
        write(tmp_path / run / "device-5" / "g_2451M_8000k.cf32", samples)
    enrolled = rffi.enroll(model, rffi.find_recordings(tmp_path / "first"))
    later = rffi.find_recordings(tmp_path / "second")
    assert column(verdicts_of(enrolled, second_day(5, 30)), "device").count("device-5") >= 27
    assert (
        column(verdicts := list(rffi.identify(enrolled, later)), "device").count("device-5") >= 27
    )
    assert list(evaluate(enrolled, later).outcomes.rows["status"]) == column(verdicts, "status")
