# SPDX-License-Identifier: GPL-3.0-or-later
"""record, train and monitor through the real gr-soapy, on the tests' own driver."""

import json
import re
import signal
from collections import Counter
from datetime import datetime

import numpy as np
import pytest
import sigmf
from commands import json_lines, rffi_command, stopped_command
from flowgraphs import column
from gnuradio import rffi
from radio import on_air
from signals import ENROLLED, FREQUENCY, RATE, SCENE, first_day, noise, second_day

pytestmark = pytest.mark.usefixtures("soapy_driver")

TUNING = ["--frequency", FREQUENCY, "--sample-rate", RATE]
SENDERS = [1, 2, 3, 4, 5]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, soapy_driver):
    """A run of four devices. Only the first command says how to set the radio."""
    folder = tmp_path_factory.mktemp("live")
    for number, name in enumerate(ENROLLED, 1):
        air = on_air(
            folder / "air.cf32", first_day(number, 100), clock=1, overflow_every=3e5, lose=5e3
        )
        settings = [*TUNING, "--gain", 23, "--antenna", "B"] * (number == 1)
        rffi_command(
            "record",
            "--source",
            f"soapy:{air}",
            "--label",
            name,
            "-o",
            folder / "run",
            "--bursts",
            90,
            *settings,
        )
    rffi_command("train", folder / "run", "-o", folder / "model.onnx")
    return folder


@pytest.fixture
def another_day(tmp_path):
    """A SPEC for the driver's settings, and who starts sending at each sample of its loop."""
    stretches = [
        (x, number if is_burst else 0)
        for number in SENDERS
        for x, is_burst in list(SCENE.receive(number, 2))[:21]
    ]
    places = np.cumsum([0] + [len(x) for x, _ in stretches])
    starts = {
        place: number for place, (_, number) in zip(places, stretches, strict=False) if number
    }
    air = np.concatenate([x for x, _ in stretches])
    return (
        lambda **settings: f"soapy:{on_air(tmp_path / 'air.cf32', air, **settings)}",
        starts,
        len(air),
    )


def monitored(recorded, spec, *options, enough=lambda lines: len(lines) >= 300):
    return stopped_command(
        "monitor", recorded / "model.onnx", "--source", spec, "--json", *options, when=enough
    )


def test_recordings_are_valid_labelled_sigmf_that_remember_the_receiver(recorded):
    for recording, name in zip(rffi.find_recordings(recorded / "run"), ENROLLED, strict=True):
        file = sigmf.fromfile(recording.path)
        file.validate()
        assert [each["core:label"] for each in file.get_annotations()] == [name]
        assert recording.receiver == rffi.Receiver("rtlsdr", "1", "B", 23)
        first, second, *_ = file.get_captures()
        assert (second["core:sample_start"], second["core:frequency"]) == (300_000, FREQUENCY)
        times = [datetime.fromisoformat(c["core:datetime"][:-1]) for c in (first, second)]
        assert (times[1] - times[0]).total_seconds() == pytest.approx(305_000 / RATE, abs=2e-6)
    assert (
        "rtlsdr 1, antenna B, gain 23 dB" in rffi_command("inspect", recorded / "model.onnx").stdout
    )


def test_monitor_names_another_days_devices_at_the_right_times_across_overflows(
    recorded, another_day
):
    spec, starts, loop = another_day
    result = monitored(recorded, spec(clock=1, overflow_every=400_000, lose=77_777, serials="9+1"))
    assert "antenna=B gain=23 automatic=0" in result.stderr
    assert "another receiver" not in result.stderr
    assert re.search(r"Overflows: [1-9]", result.stderr)
    started = int(re.search(r"start_ns=(\d+)", result.stderr)[1]) / 1e9
    whole = [verdict for verdict in json_lines(result) if verdict["sample_count"] > 3820]
    right = 0
    for verdict in whole:
        place = (sum(verdict["rx_time"]) - started) * RATE % loop
        [sender] = [number for start, number in starts.items() if abs(start - place) < 30]
        assert verdict["device"] in (f"device-{sender}", None)
        right += verdict["status"] == ("unknown" if sender == 5 else "known")
    assert right > 0.9 * len(whole) > 200


@pytest.mark.parametrize("offset", [2e5, 1e6])
def test_monitor_follows_a_retune_while_the_band_is_covered(recorded, another_day, offset):
    def enough(lines):
        return len(lines) > 300 and json.loads(lines[-100])["sample_start"] > 1e6

    spec = another_day[0](retune_at=300_000, retune_to=FREQUENCY + offset)
    result = monitored(recorded, spec, enough=enough)
    last = json_lines(result)[-100:]
    assert set(column(last, "rx_freq")) == {FREQUENCY + offset}
    assert set(column(last, "device")) == ({*ENROLLED, None} if offset < 4e5 else {None})
    assert ("tuned to 2451000000 Hz" in result.stderr) == (offset > 4e5)
    assert "Overflows: 0" in result.stderr


def test_another_receiver_names_nobody_until_its_offset_is_found_unless_trusted(
    recorded, another_day
):
    result = monitored(recorded, another_day[0](serials="7", centre=FREQUENCY * (1 - 60e-6)))
    verdicts = json_lines(result)
    assert "another receiver" in result.stderr
    assert set(column(verdicts[:10], "device")) == {None}
    assert column(verdicts[:10], "reason").count("receiver") >= 8
    assert set(column(verdicts[-100:], "device")) == {*ENROLLED, None}
    assert verdicts[-1]["receiver_ppm"] == pytest.approx(60, abs=0.3)
    trusted = monitored(recorded, another_day[0](serials="7"), "--any-receiver")
    assert json_lines(trusted)[1]["device"] == "device-1"


def test_a_correction_is_applied_and_is_remembered_for_that_radio_alone(model, tmp_path):
    """The radio is 40.5 ppm fast, and one device by itself cannot show that."""
    air = {"centre": FREQUENCY * (1 - 40.5e-6), "overflow_every": 100_000, "lose": 1000}
    spec = f"soapy:{on_air(tmp_path / 'air.cf32', second_day(1, 40), **air)}"
    recording = "record", "--source", spec, "--label", "device-1", "-o", tmp_path / "run"
    result = rffi_command(*recording, *TUNING, "--ppm", 40.5, "--bursts", 30)
    assert "corrected by 40.5 ppm" in result.stderr
    [found] = rffi.find_recordings(tmp_path / "run")
    assert found.receiver.ppm == 40.5
    assert [each.frequency for each in found.captures[:2]] == pytest.approx([FREQUENCY] * 2, abs=1)
    rffi.enroll(model, [found]).save(tmp_path / "model.onnx")

    def devices(*options):
        result = monitored(tmp_path, spec, *options, enough=lambda lines: len(lines) > 30)
        return Counter(column(json_lines(result)[:30], "device"))

    assert devices()["device-1"] > 25
    assert devices("--ppm", 0)["device-1"] == 0
    other = rffi.open_source(f"{spec},serials=7", rffi.Model.load(tmp_path / "model.onnx"))
    assert other.receivers[0].ppm is None


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_recording_that_is_stopped_is_whole(tmp_path, stop):
    air = first_day(1, 20)
    result = stopped_command(
        "record",
        "--source",
        f"soapy:{on_air(tmp_path / 'air.cf32', air)}",
        *TUNING,
        "--label",
        "Tür 1",
        "-o",
        tmp_path / "run",
        when=lambda lines: any(f.stat().st_size > 4e6 for f in tmp_path.glob("run/*/*-data")),
        stop=stop,
    )
    [recording] = rffi.find_recordings(tmp_path / "run")
    samples = np.fromfile(recording.data_path, np.complex64)
    assert recording.device == "Tür 1"
    assert np.array_equal(samples, np.resize(air, len(samples)))
    if stop != signal.SIGKILL:
        [annotation] = sigmf.fromfile(recording.path).get_annotations()
        assert annotation["core:sample_count"] == len(samples)
        assert len(list(recording.path.parent.iterdir())) == 2
        assert re.search(r"Wrote .* [1-9]\d+ bursts", result.stderr)


@pytest.mark.parametrize(
    ("samples", "gain", "words"),
    [
        (second_day(), 40, ["is clipping"]),
        (second_day() + noise(len(second_day()), -30), 20, ["is weak"]),
        (noise(10_000), 20, ["No bursts"]),
        (second_day(), 20, []),
    ],
)
def test_record_has_a_word_on_the_level(tmp_path, samples, gain, words):
    spec = f"soapy:{on_air(tmp_path / 'air.cf32', samples)}"
    result = rffi_command(
        "record",
        "--source",
        spec,
        *TUNING,
        "--gain",
        gain,
        "--label",
        "a",
        "-o",
        tmp_path / "run",
        "--seconds",
        0.1,
    )
    assert re.findall("is clipping|is weak|No bursts", result.stderr) == words
    assert rffi.find_recordings(tmp_path / "run")[0].sample_count == 500_000


def test_a_radio_that_falls_silent_ends_the_command_and_keeps_the_recording(tmp_path):
    spec = f"soapy:{on_air(tmp_path / 'air.cf32', second_day(), stop_at=1e5)}"
    result = rffi_command(
        "record", "--source", spec, *TUNING, "--label", "a", "-o", tmp_path / "run", status=1
    )
    assert "has sent no samples for 5 s" in result.stderr
    assert rffi.find_recordings(tmp_path / "run")[0].sample_count == 100_000


@pytest.mark.parametrize(
    ("radio", "asked", "message"),
    [
        ({"serial": "none"}, {}, "found no such radio"),
        (
            {"serials": "1+2"},
            {},
            "choose soapy:driver=rtlsdr,serial=1 or soapy:driver=rtlsdr,serial=2",
        ),
        ({}, {"frequency": None}, "give --frequency"),
        ({}, {"frequency": 7e9}, "cannot tune to 7000 MHz"),
        ({}, {"sample_rate": 1e6}, "Unsupported sample rate"),
        ({}, {"sample_rate": -1}, "must be a positive number"),
        ({}, {"ppm": 2000}, "within 1000 ppm"),
        ({}, {"ppm": float("nan")}, "within 1000 ppm"),
        ({}, {"gain_db": 41}, "has 0 to 40"),
        ({}, {"antenna": "C"}, "it has A, B"),
    ],
)
def test_what_the_radio_cannot_do_is_refused(tmp_path, radio, asked, message):
    spec = f"soapy:{on_air(tmp_path / 'air.cf32', noise(100), **radio)}"
    with pytest.raises(rffi.RffiError, match=message):
        rffi.open_source(spec, **{"sample_rate": RATE, "frequency": FREQUENCY} | asked)
