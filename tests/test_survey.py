# SPDX-License-Identifier: GPL-3.0-or-later
"""Surveys of simulated air, against who really sent each burst."""

import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser
from itertools import islice

import numpy as np
import pytest
import sigmf
from commands import json_lines, rffi_command, stopped_command
from flowgraphs import column
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.surveying.folder import SurveyFolder
from radio import on_air
from signals import SCENE, by_turns, first_day, noise, write

RATE, FREQUENCY = 250e3, 433.92e6
# Devices 1, 3 and 5 send FSK, and 2 and 4 OOK.
HOME = replace(SCENE, waveform="fsk,ook", keying_flaws=True)
NAME = "air_433.92M_250k.cf32"


def rows_by_sender(findings, senders):
    """Of bursts that the senders sent in turn: each one's only row."""
    numbers = column(findings.bursts, "transmitter")
    rows = {sender: {*numbers[n :: len(senders)]} for n, sender in enumerate(senders)}
    assert all(len(own) == 1 and None not in own for own in rows.values()), rows
    return {sender: own.pop() for sender, own in rows.items()}


def trained(recordings):
    return training.train(training.collect_bursts(recordings))


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    """A folder with a survey of four devices, and each one's row."""
    folder = tmp_path_factory.mktemp("surveyed")
    air = write(folder / NAME, by_turns([1, 2, 3, 4], 12, scene=HOME, run=1))
    return folder / "survey", rows_by_sender(rffi.survey(air, folder / "survey"), [1, 2, 3, 4])


def test_like_units_of_four_kinds_that_overlap_each_get_a_row(tmp_path):
    plan = 433.3e6, 433.6e6, 433.9e6, 434.2e6
    scene = replace(HOME, waveform="fsk,ook,lora,gfsk", devices=12, runs=1, bursts=12)
    simulation.simulate(tmp_path, replace(scene, channel_plan=plan, hopping=False, overlap=0.1))
    result = rffi_command("survey", tmp_path, "--json")
    marks, pairs = rffi.find_recordings(tmp_path)[0].marks, Counter()
    for line in json_lines(result):
        assert line["file"].endswith("recording.sigmf-meta")
        place = line["sample_start"], line["sample_count"], line["burst_freq"]
        pairs[marks.sender(*place), line["transmitter"]] += 1
    usual = [pair for pair, _ in pairs.most_common(12)]
    assert len({sender for sender, _ in usual}) == len({row for _, row in usual} - {None}) == 12
    assert sum(pairs[pair] for pair in usual) > 0.92 * 144
    assert "Transmitters: 12." in result.stderr


def test_what_collisions_leave_makes_no_row(tmp_path):
    scene = simulation.Scene(
        "fsk,ook,lora,gfsk", 20, 1, 30, keying_flaws=True, overlap=0.2, seed=101
    )
    simulation.simulate(tmp_path, scene)
    families = Counter(row.family for row in rffi.survey(tmp_path).transmitters)
    assert families == {"fsk": 10, "ook": 5, "chirp": 5}


def test_steady_units_that_each_send_one_long_train_are_told_apart(scene_folder):
    findings = rffi.survey(scene_folder / "run1")
    pairs = {(line["file"], line["transmitter"]) for line in findings.bursts if line["transmitter"]}
    assert len(pairs) == len(dict(pairs)) == len(findings.transmitters) == 5
    assert findings.unlisted < 50


def test_wide_signals_are_told_apart_with_no_template(tmp_path):
    air = write(tmp_path / "air_2450M_5000k.cf32", by_turns([1, 2, 3, 4, 5], 12))
    findings = rffi.survey(air)
    assert len({*rows_by_sender(findings, [1, 2, 3, 4, 5]).values()}) == 5
    true = sorted(2450 * SCENE.device(n).oscillator_ppm for n in range(1, 6))
    found = sorted(row.frequency - 2450e6 for row in findings.transmitters)
    np.testing.assert_allclose(found, true, atol=1500)


def test_a_remote_is_one_row_however_it_wanders_and_the_next_remote_is_another(tmp_path):
    scene, rng = replace(HOME, waveform="ook"), np.random.default_rng(0)
    pause, parts = noise(100_000), []
    for remote, offset in (1, -60), (2, 40):
        stretches = [x for x, _ in replace(scene, bursts=32).receive(remote, 1)]
        for press in range(8):
            x = np.concatenate(stretches[8 * press : 8 * press + 8])
            hertz = 433.92 * (offset + rng.normal(0, 6))
            parts += [x * np.exp(2j * np.pi * hertz / RATE * np.arange(len(x))), pause]
    findings = rffi.survey(write(tmp_path / NAME, np.concatenate(parts)))
    assert column(findings.bursts, "transmitter") == [1] * 32 + [2] * 32
    for row in findings.transmitters:
        assert (row.family, row.bursts, row.transmissions) == ("ook", 32, 8)
        assert row.symbol_rate == pytest.approx(RATE / 200, rel=0.005)
        assert row.interval == pytest.approx(sum(map(len, parts)) / 16 / RATE, rel=0.05)
        assert row.burst_seconds == pytest.approx(7300 / RATE, rel=0.1)


@pytest.mark.parametrize("hertz", [0, 20e3])
def test_noise_lists_nobody_and_two_bursts_are_only_counted(tmp_path, hertz):
    times = np.arange(1_500_000) / RATE
    swing = 0.2 * np.exp(-(times % 0.5) / 0.02) * np.cos(2 * np.pi * 20 * (times % 0.5))
    air = noise(len(times)) * np.where(times % 0.029 < 0.006, 2, 1) + swing
    air *= np.exp(2j * np.pi * hertz * times)
    air = np.append(air, by_turns([1], 2, scene=HOME))
    findings = rffi.survey(write(tmp_path / NAME, air), tmp_path / "survey")
    assert findings.transmitters == []
    assert findings.unlisted == len(findings.bursts) >= 2
    assert sorted(p.name for p in (tmp_path / "survey").iterdir()) == ["survey.html", "survey.json"]


@pytest.mark.parametrize("ppm", [0, 7, -40])
def test_a_later_survey_keeps_the_numbers_though_the_receiver_has_moved(surveyed, tmp_path, ppm):
    folder, first = shutil.copytree(surveyed[0], tmp_path / "survey"), surveyed[1]
    air = write(tmp_path / NAME, by_turns([5, 4, 3, 1], 8, ppm, HOME))
    findings = rffi.survey(air, folder)
    rows = rows_by_sender(findings, [5, 4, 3, 1])
    assert rows == {5: 5, 4: first[4], 3: first[3], 1: first[1]}
    counts = {row.number: row.bursts for row in findings.transmitters}
    assert counts == {first[1]: 20, first[2]: 12, first[3]: 20, first[4]: 20, 5: 8}
    own = rffi.find_recordings(folder / f"transmitter-{first[1]}")
    assert [(each.run, len(each.captures)) for each in own] == [("run-1", 12), ("run-2", 8)]


def test_a_survey_does_not_hear_its_own_saved_bursts(surveyed, tmp_path):
    shutil.copytree(surveyed[0].parent, tmp_path, dirs_exist_ok=True)
    assert len(rffi.survey(tmp_path, tmp_path / "survey").bursts) == 48


def test_a_quiet_beginning_does_not_cost_a_folder_the_finder(tmp_path):
    rffi.survey(write(tmp_path / NAME, noise(100_000)), tmp_path / "survey")
    times = np.arange(len(x := by_turns([2], 6, scene=HOME))) / RATE
    low, high = (x * np.exp(2j * np.pi * hertz * times) for hertz in (-70e3, 60e3))
    together = np.pad(low, (0, 3000)) + np.pad(high, (3000, 0))
    rows = rffi.survey(write(tmp_path / NAME, together), tmp_path / "survey").transmitters
    assert len(rows) == 2
    assert abs(rows[0].frequency - rows[1].frequency) == pytest.approx(130e3, abs=100)


def test_a_trailer_is_no_row_but_a_rare_transmitter_on_the_same_carrier_is(tmp_path):
    def bursts(waveform, device):
        stretches = replace(HOME, waveform=waveform).receive(device, 1)
        return (np.append(gap, x) for (gap, _), (x, _) in zip(stretches, stretches, strict=False))

    main, trailers, rare = bursts("fsk", 1), bursts("gfsk", 1), bursts("fsk", 3)
    parts, expected = [], []
    for _ in range(4):
        parts += [*islice(main, 4), next(trailers), noise(70_000), next(rare), noise(99_000)]
        expected += [1, 1, 1, 1, None, 2]
    findings = rffi.survey(write(tmp_path / NAME, np.concatenate(parts)))
    assert column(findings.bursts, "transmitter") == expected


def test_the_folders_are_valid_sigmf_that_train_as_they_are(surveyed, tmp_path):
    folder, rows = surveyed
    recordings = rffi.find_recordings(folder)
    for each in recordings:
        sigmf.fromfile(each.path).validate()
    later = write(tmp_path / NAME, by_turns([1, 2, 3, 4], 10, scene=HOME))
    names = column(rffi.identify(trained(recordings), rffi.find_recordings(later)), "device")
    right = np.array(names) == [f"transmitter-{rows[n]}" for n in (1, 2, 3, 4)] * 10
    assert right.mean() >= 0.95


def test_a_model_from_a_wide_band_is_tuned_as_the_survey_was(tmp_path):
    scene = replace(HOME, devices=2, runs=1, bursts=8, hopping=False, overlap=0, sample_rate=2e6)
    simulation.simulate(tmp_path / "air", replace(scene, channel_plan=(433.4e6, 434.4e6)))
    findings = rffi.survey(tmp_path / "air", tmp_path / "survey")
    found = sorted(row.frequency for row in findings.transmitters)
    np.testing.assert_allclose(found, [433.4e6, 434.4e6], atol=5e3)
    card = trained(rffi.find_recordings(tmp_path / "survey")).card
    assert (card.sample_rate, card.frequency) == (2e6, 433.9e6)


def test_a_model_marks_its_devices_and_their_names_stay_text(surveyed, tmp_path):
    name, (folder, rows) = "<b>[red]bell\x1b", surveyed
    own = rffi.find_recordings(folder / f"transmitter-{rows[2]}")
    trained(rffi.name_transmitters(own, {rows[2]: name})).save(model := tmp_path / "m.onnx")
    air = write(tmp_path / NAME, by_turns([1, 2, 4], 6, scene=HOME))
    result = rffi_command("survey", air, "--model", model, "-o", tmp_path / "again")
    [marked] = [line for line in result.stdout.splitlines() if "bell" in line]
    assert "OOK" in marked
    assert marked.strip().endswith(r"<b>[red]bell\x1b")

    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "again" / "survey.html").read_text())
    assert r"<b>[red]bell\x1b" in texts
    assert [own["src"][:15] for tag, own in tags if tag == "img"] == ["data:image/png;"] * 3
    assert all(own["href"].startswith("#") for _, own in tags if "href" in own)
    assert [own["d"].count("M") for tag, own in tags if tag == "path"] == [6, 6, 6]
    assert "".join(texts).count("nearest look-alike") == 2


def test_from_a_radio_to_one_alert_for_a_transmitter_that_joins_later(soapy_driver, tmp_path):
    def spec(*parts):
        air = np.concatenate(parts)
        return f"soapy:{on_air(tmp_path / 'air.cf32', air, rate=RATE, centre=FREQUENCY)}"

    first, folder = by_turns([1, 2, 3, 4], 12, scene=HOME, run=1), tmp_path / "air"
    tuning = "--frequency", FREQUENCY, "--sample-rate", RATE, "--gain", 23
    result = stopped_command(
        *("survey", "--source", spec(first), *tuning, "-o", folder, "--json"),
        when=lambda lines: len(lines) >= 48,
    )
    assert "Transmitters: 4." in result.stderr
    lines = json_lines(result)
    assert {line["file"] for line in lines} == {None}
    door, bell = (lines[n]["transmitter"] for n in (40, 41))
    mine = "--mine", f"{door}=door", "--mine", f"{bell}=bell"
    rffi_command("train", folder, *mine, "-o", model := tmp_path / "home.onnx")
    senders = {"door": 1, "bell": 2} | {
        f"neighbour-{lines[n]['transmitter']}": n - 39 for n in (42, 43)
    }
    assert {*rffi.Model.load(model).card.devices} == {*senders}
    for name, number in senders.items():
        write(tmp_path / "labelled" / name / NAME, first_day(number, 12, HOME))
    tested = rffi.find_recordings(write(tmp_path / NAME, by_turns([1, 2, 3, 4], 25, scene=HOME)))
    from_survey, from_labels = (
        np.sum(np.array(column(rffi.identify(each, tested), "device")) == [*senders] * 25)
        for each in (model, trained(rffi.find_recordings(tmp_path / "labelled")))
    )
    assert from_survey >= max(from_labels - 3, 90)

    later = by_turns([1, 2, 3, 4], 6, scene=HOME), by_turns([1, 2, 5], 14, scene=HOME)
    result = stopped_command(
        *("monitor", model, "--source", spec(*later), "--json", "--events", "--silent-after", 1),
        when=lambda lines: sum('"status"' in line for line in lines) >= 66,
    )
    assert "gain=23" in result.stderr
    [alert] = [each for each in json_lines(result) if "alert" in each]
    assert (alert["alert"], alert["family"]) == ("stranger", "fsk")
    carrier = FREQUENCY * (1 + 1e-6 * HOME.device(5).oscillator_ppm)
    assert alert["burst_freq"] == pytest.approx(carrier, abs=3e3)
    assert alert["burst_seconds"] == pytest.approx(224 * 13 / RATE, rel=0.02)
    assert re.search(
        r"5 bursts: 433\.9\d+ MHz, FSK, 19,\d+ Bd, 11\.\d ms long, -\d+ dBFS", result.stderr
    )
    names = [each["device"] for each in json_lines(result) if "status" in each]
    assert names[:24:4] == ["door"] * 6


def test_a_live_survey_lists_a_remote_from_its_first_press(tmp_path):
    air = np.concatenate([noise(80_000), by_turns([2], 4, scene=HOME), noise(500_000)])
    seen = []
    rffi.survey(rffi.open_source(str(write(tmp_path / NAME, air))), on_update=seen.append)
    listed = [each for each in seen if each.transmitters]
    assert len(listed) > 1
    assert [(row.number, row.transmissions) for row in listed[0].transmitters] == [(1, 1)]
    assert sum(len(each.bursts) for each in seen) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["survey"], "either recordings or --source"),
        (["survey", "AIR", "--source", "AIR"], "either recordings or --source"),
        (["survey", "AIR", "--bandwidth", "-1"], "bandwidth is -1"),
        (["survey", "AIR", "-o", "."], "holds other files"),
        (["train", "SURVEY", "--mine", "door", "-o", "m.onnx"], "NUMBER=NAME"),
        (["train", "SURVEY", "--mine", "9=door", "-o", "m.onnx"], "there are 1, 2, 3, 4"),
        (["train", "SURVEY", "--mine", "1= ", "-o", "m.onnx"], "name is empty"),
        (["train", "AIR", "--mine", "1=door", "-o", "m.onnx"], "folder of a survey"),
    ],
)
def test_a_bad_command_is_refused_by_its_cause(surveyed, tmp_path, arguments, cause):
    paths = {"AIR": write(tmp_path / NAME, noise(1000)), "SURVEY": surveyed[0]}
    given = (paths.get(each, each) for each in arguments)
    assert cause in rffi_command(*given, status=1, cwd=tmp_path).stderr
    assert [*tmp_path.iterdir()] == [paths["AIR"]]


def test_a_folder_that_is_in_use_damaged_or_newer_is_left_as_it_is(surveyed, tmp_path):
    folder, air = shutil.copytree(surveyed[0], tmp_path / "s"), surveyed[0].with_name(NAME)
    with SurveyFolder(folder), pytest.raises(rffi.RffiError, match="another survey"):
        rffi.survey(air, folder)
    state = json.loads((path := folder / "survey.json").read_text())
    for text, cause in (
        (json.dumps(state)[:999], "damaged"),
        (json.dumps(state | {"readers": []}), "damaged"),
        (json.dumps(state | {"recent": "AAAA"}), "damaged"),
        (json.dumps(state | {"version": 2}), "version 2"),
    ):
        path.write_text(text)
        with pytest.raises(rffi.RffiError, match=cause):
            rffi.survey(air, folder)
        assert path.read_text() == text
