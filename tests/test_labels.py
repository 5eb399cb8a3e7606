# SPDX-License-Identifier: GPL-3.0-or-later
"""Devices and runs from folders, annotations, tables and rtl_433's packets."""

import json
import re
import unicodedata

import numpy as np
import pytest
from commands import rffi_command
from flowgraphs import column
from formats import SAMPLES, write_sigmf
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.evaluation import evaluate
from gnuradio.rffi.model.guidance import advice
from gnuradio.rffi.recordings import read_bursts
from gnuradio.rffi.windowing import Windowing
from signals import RATE, SCENE, first_day, noise, write

NAMES = {1: "Tür links", 2: "gate", 3: "shed"}


def labels_of(*arguments, **keywords):
    return [(each.device, each.run) for each in rffi.find_recordings(*arguments, **keywords)]


def taking_turns(run, turns, gaps=True):
    """Samples, and each burst's (start, count, sender). Device 4 is a neighbour."""
    streams = {number: SCENE.receive(number, run) for number in (1, 2, 3, 4)}
    parts, bursts = [], []
    for number in [1, 2, 3, 4] * turns:
        (gap, _), (burst, _) = next(streams[number]), next(streams[number])
        parts += [gap] * gaps
        bursts.append((sum(map(len, parts)), len(burst), number))
        parts.append(burst)
    return np.concatenate(parts + [noise(2000)] * gaps).astype("c8"), bursts


def annotate(folder, samples, bursts):
    folder.mkdir(parents=True, exist_ok=True)
    path = write_sigmf(folder, samples, sample_rate=RATE)
    annotations = [
        {"core:sample_start": start, "core:sample_count": count, "core:label": NAMES[number]}
        for start, count, number in bursts
        if number in NAMES
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": annotations}))
    return path


def senders_found(recordings):
    return [
        (start, recordings[index].device)
        for bursts in read_bursts(recordings, Windowing())
        for start, index in bursts.records[["sample_start", "recording"]].tolist()
    ]


def assert_marked(recordings, bursts, names=NAMES):
    expected = [(pytest.approx(start, abs=30), names[n]) for start, _, n in bursts if n in names]
    assert sorted(senders_found(recordings)) == expected


@pytest.mark.parametrize(
    ("folders", "labels", "expected"),
    [
        ("monday/door", None, ("door", "monday")),
        ("door/monday", None, ("door", "monday")),
        ("door/Run_2", None, ("door", "Run_2")),
        ("door/2024-05-01", None, ("door", "2024-05-01")),
        ("day1/run1", None, ("run1", "day1")),
        ("door/indoors", "device/run", ("door", "indoors")),
        ("spring/day1", "run/device", ("day1", "spring")),
        (unicodedata.normalize("NFD", "lab/Tür 1"), None, ("Tür 1", "lab")),
    ],
)
def test_folders_name_the_device_and_the_run(tmp_path, folders, labels, expected):
    assert labels_of(write(tmp_path / folders / "x.cf32", SAMPLES), labels=labels) == [expected]


def test_runs_that_were_taken_for_devices_are_pointed_out(tmp_path):
    for number in 1, 2:
        for run, place in enumerate(["indoors", "outdoors"], 1):
            write(tmp_path / f"device-{number}" / place / "x.cf32", first_day(number, 30, run=run))
    model = training.train(
        training.collect_bursts(rffi.find_recordings(tmp_path, sample_rate=RATE))
    )
    assert "--labels device/run" in " ".join(advice(model.card))


@pytest.mark.parametrize("gaps", [True, False], ids=["in a stream", "back to back"])
def test_annotations_give_each_device_its_own_bursts(tmp_path, gaps):
    samples, bursts = taking_turns(1, 5, gaps)
    bursts = [(start, count, number % 4 or (4 if gaps else 3)) for start, count, number in bursts]
    assert_marked(rffi.find_recordings(annotate(tmp_path, samples, bursts)), bursts)


def test_one_label_to_a_folder_leaves_the_folders_as_the_devices(tmp_path):
    for name in "a", "b":
        annotate(tmp_path / "lab" / name, SAMPLES, [(0, 10, 2)])
    assert labels_of(tmp_path) == [("a", "lab"), ("b", "lab")]
    assert labels_of(tmp_path, labels="annotations") == [("gate", "a"), ("gate", "b")]


def test_a_burst_that_two_devices_marks_lie_on_is_left_out(tmp_path):
    samples, bursts = taking_turns(1, 2)
    path = annotate(tmp_path, samples, [*bursts, (bursts[0][0] + 2000, 1000, 2)])
    assert_marked(rffi.find_recordings(path), bursts[1:])


def test_a_model_is_trained_and_tested_on_annotated_files(tmp_path, caplog):
    samples, bursts = taking_turns(1, 40)
    annotate(tmp_path / "monday", samples, [b for n, b in enumerate(bursts) if b[2] != 3 or n < 7])
    write(tmp_path / "monday" / "unlabelled.cf32", first_day(4))
    model = training.train(
        training.collect_bursts(rffi.find_recordings(tmp_path, sample_rate=RATE))
    )
    assert model.card.devices == ["Tür links", "gate"]
    assert "Left out: device 'shed' has 2 usable bursts" in caplog.text
    assert "no label, and so left out: 1" in caplog.text

    samples, bursts = taking_turns(2, 10)
    later = rffi.find_recordings(annotate(tmp_path / "tuesday", samples, [*bursts, (100, 500, 2)]))
    rows = evaluate(model, later).outcomes.rows
    assert rows["status"].tolist() == ["known"] * 20 + ["missed"] + ["unknown"] * 10
    assert (
        column(list(rffi.identify(model, later)), "device")
        == ["Tür links", "gate", None, None] * 10
    )


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    samples, bursts = taking_turns(1, 3)
    write(folder / "été 1" / "g001_2450M_5000k.cf32", samples)
    write(folder / "other" / "g002_2450M_5000k.cf32", SAMPLES)
    return folder, bursts


def table_of(bursts):
    rows = [
        f"été 1/g001_2450M_5000k.cf32,{NAMES[n]},lab,{start}"
        for start, _, n in bursts
        if n in NAMES
    ]
    return "\n".join(["file,device,run,sample_start", *rows, ""])


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: ("sep=;\n" + text.replace(",", ";")).encode(),
        lambda text: ("Sensors, May 2024\n\n" + text + ",,,\n").encode(),
        lambda text: text.replace(
            "file,device,run,sample_start", "File Name, SENSOR ,Run,Sample Start"
        ).encode(),
        lambda text: text.replace("g001_2450M", "G001_2450m").replace("1/", "1\\").encode(),
        lambda text: text.replace("Tür links", "Tür\xa0links", 1).encode(),
        lambda text: re.sub(
            r",(\d+)\n", lambda m: f",{int(m[1]):.{len(m[1]) - 1}E}\n", text
        ).encode(),
        lambda text: re.sub(r",(\d+)\n", lambda m: f',"{int(m[1]):,}"\n', text).encode(),
        lambda text: unicodedata.normalize("NFD", text).encode(),
        lambda text: text.replace("été", "C:/Users/x/été").encode(),
        lambda text: "gate".join(text.replace("gate", "GATE").split("GATE", 1)).encode(),
        lambda text: (text.replace("\n", ".0\n").replace(".0", "", 1)).encode(),
    ],
)
def test_a_table_as_people_save_it(mixed, saved):
    folder, bursts = mixed
    (path := folder / "labels.csv").write_bytes(saved(table_of(bursts)))
    assert labels_of(path) == [(name, "lab") for name in sorted(NAMES.values())]
    assert_marked(rffi.find_recordings(path), bursts)


def test_a_table_of_whole_files_leaves_the_others_unlabelled(mixed, tmp_path):
    (path := tmp_path / "labels.csv").write_text("device,file\ndoor,g002_2450M_5000k.cf32\n")
    assert labels_of(mixed[0], labels=path) == [("door", tmp_path.name), ("", tmp_path.name)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a.cf32,door\n", "no row of headings"),
        (b"file,device\n", "no row with a file"),
        (b"file,device\nnone.cf32,door\n", "none of its files"),
        (b"file,device\n../outside.cf32,door\n", "none of its files"),
        (b"file,device\na.cf32,door\n", "line 2: 'a.cf32' could be"),
        (b"file,device\n1/a.cf32,T\xfcr\n", "save it as UTF-8"),
        (b"file,device\n1/a.cf32,door\n1/a.cf32,gate\n", "several devices"),
        (b"file,device\n1/a.cf32,door, left\n", "line 2 has more cells"),
        (b"file;device;start\n1/a.cf32;door;12.000\n", "line 2: '12.000' is not clearly"),
        (b"file;device;start\n1/a.cf32;door;1.3E+04\n", "write plain digits"),
    ],
)
def test_a_table_that_is_not_clear_is_refused(tmp_path, content, cause):
    for name in "in/1/a.cf32", "in/2/a.cf32", "outside.cf32":
        write(tmp_path / name, SAMPLES)
    (path := tmp_path / "in" / "labels.csv").write_bytes(content)
    with pytest.raises(rffi.RffiError, match=cause):
        rffi.find_recordings(path)


def test_rtl_433s_packets_mark_the_bursts(mixed):
    folder, bursts = mixed
    packets = [
        {
            "tag": "g001_2450M_5000k.cf32",
            "time": f"@{start / RATE:.6f}s",
            "model": "TPMS",
            "id": number,
        }
        for start, _, number in bursts
    ]
    (path := folder / "packets.json").write_text(
        "\n".join(["rtl_433 version", *map(json.dumps, packets)])
    )
    assert_marked(rffi.find_recordings(path), bursts, {n: f"TPMS-{n}" for n in (1, 2, 3, 4)})
    path.write_text(json.dumps(packets[0] | {"time": "2024-05-01 12:00:00"}))
    with pytest.raises(rffi.RffiError, match="line 1 does not say where"):
        rffi.find_recordings(path)


def test_filters_choose_devices_runs_and_distances(tmp_path):
    simulation.simulate(tmp_path, simulation.Scene(devices=2, bursts=1), "oracle")
    for path in list(tmp_path.glob("2ft/*run2*")):
        path.rename(path.with_name(path.name.replace("2ft", "62ft")))
    assert labels_of(tmp_path, distances=["62ft"], devices="*2") == [("0000002", "62ft_run2")]
    assert labels_of(tmp_path, runs=["*RUN1"]) == [("0000001", "2ft_run1"), ("0000002", "2ft_run1")]
    shown = rffi_command("inspect", tmp_path, "--distance", 2, "--device", "0000001").stdout
    assert (shown.count("2ft_run1"), shown.count("cf64_le")) == (1, 1)
    with pytest.raises(rffi.RffiError, match="no ORACLE distance '8'; there are: 2, 62"):
        rffi.find_recordings(tmp_path, distances=[8])


def test_inspect_shows_what_it_understood_beside_what_it_refused(tmp_path):
    for name in "door/a.cf32", "door/b.bin", "door/._a.cf32", ".DS_Store", "README.md":
        write(tmp_path / name, SAMPLES)
    result = rffi_command("inspect", tmp_path, status=1)
    assert "door" in result.stdout
    assert "passed over: 3" in result.stderr
    assert "b.bin: its name does not say" in result.stderr


def test_inspect_draws_the_bursts_where_they_are(tmp_path):
    from matplotlib.image import imread

    samples = np.concatenate([noise(100_000), first_day(1, 2), noise(20_000)])
    path = write(tmp_path / "$a_b$_2450M_5000k.cf32", samples)
    rffi_command("inspect", path, "--plot", picture := tmp_path / "x.png")
    red, green, blue = np.moveaxis(imread(picture)[..., :3], 2, 0)
    is_red = (red > np.maximum(green, blue) + 0.3).any(axis=0)
    assert np.count_nonzero(np.diff(is_red)) == 4
    assert not is_red[: len(is_red) // 2].any()
