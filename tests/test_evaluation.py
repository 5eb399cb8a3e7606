# SPDX-License-Identifier: GPL-3.0-or-later
import base64
import csv
import html
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from commands import json_lines, rffi_command
from gnuradio import rffi
from gnuradio.rffi import evaluation
from gnuradio.rffi.evaluation.metrics import measure
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from signals import ENROLLED, noise, second_day, write
from sklearn import metrics

ROW = [("sender", int), ("nearest", int), ("status", "U7"), ("score", float)]


def test_the_figures_of_a_case_counted_by_hand():
    rows = [
        (0, 0, "known", 1),
        (0, 0, "known", 1),
        (0, 1, "known", 2),
        (1, 1, "unknown", 6),
        (1, -1, "missed", np.nan),
        (-1, 0, "unknown", 7),
        (-1, 1, "known", 3),
        (-1, 1, "unsure", 4),
    ]
    values = {name: figure.value for name, figure in measure(np.array(rows, ROW)).items()}
    assert values == pytest.approx(
        {
            "closed_set": 3 / 5,
            "aks": 2 / 5,
            "aus": 1 / 3,
            "balanced_accuracy": 11 / 30,
            "accuracy": 3 / 8,
            "class_accuracy": 17 / 45,
            "f1": 4 / 9,
            "auroc": 10 / 15,
            "oscr": 7 / 15,
            "false_accepts": 1 / 3,
            "misnamed": 1 / 5,
            "unsure": 2 / 8,
        }
    )


def random_rows(rng, count):
    rows = np.zeros(count, ROW)
    rows["sender"] = np.arange(count) % 4 - 1
    rows["nearest"] = np.where(rng.random(count) < 0.8, rows["sender"] % 3, 0)
    rows["score"] = rng.normal(rows["sender"] < 0).round(1)
    rows["status"] = np.where(rows["score"] > 0.7, "unknown", "known")
    return rows


@given(seed=st.integers(0, 1000), count=st.integers(4, 200))
def test_figures_agree_with_scikit_learn_and_scipy(seed, count):
    rows = random_rows(np.random.default_rng(seed), count)
    figures, named = measure(rows), np.where(rows["status"] == "known", rows["nearest"], -1)
    auroc = metrics.roc_auc_score(rows["sender"] < 0, rows["score"])
    f1 = metrics.f1_score(rows["sender"], named, labels=[0, 1, 2], average="micro")
    assert (figures["auroc"].value, figures["f1"].value) == pytest.approx((auroc, f1))
    aks = figures["aks"]
    wilson = stats.binomtest(aks.count, aks.total).proportion_ci(method="wilson")
    assert (aks.low, aks.high) == pytest.approx(tuple(wilson), abs=1e-9)


def test_intervals_hold_the_truth_about_19_times_in_20():
    rng = np.random.default_rng(0)
    truth = measure(random_rows(rng, 400_000))
    samples = [measure(random_rows(rng, 200)) for _ in range(500)]
    for name in "balanced_accuracy", "class_accuracy", "f1", "auroc", "oscr":
        held = np.mean([each[name].low <= truth[name].value <= each[name].high for each in samples])
        assert 0.91 < held < 0.99, name


def test_evaluate_counts_what_identify_prints(model_path, scene_folder, tmp_path):
    day, table = scene_folder / "run2", tmp_path / "scores.csv"
    [result] = json_lines(rffi_command("evaluate", model_path, day, "--json", "--scores", table))
    verdicts = json_lines(rffi_command("identify", model_path, day, "--json"))
    assert (result["enrolled"], result["strangers"]) == (ENROLLED, ["device-5"])
    for own in result["devices"]:
        sent = [verdict for verdict in verdicts if own["device"] in verdict["file"]]
        wanted = own["device"] if own["enrolled"] else "unknown"
        right = sum((verdict["device"] or verdict["status"]) == wanted for verdict in sent)
        assert (own["accuracy"]["count"], own["accuracy"]["total"]) == (right, 100)
    exported = [float(row["score device-2"]) for row in csv.DictReader(table.open())]
    np.testing.assert_allclose(exported, [v["scores"]["device-2"] for v in verdicts], atol=1e-3)
    assert re.search(r"AUS +[01]\.\d+ .* \d+/100", rffi_command("evaluate", model_path, day).stdout)


def test_training_data_is_not_passed_off_as_a_test(model, scene_folder, tmp_path):
    samples = np.fromfile(scene_folder / "run1/device-1/recording.sigmf-data", np.complex64)
    renamed = write(tmp_path / "friday" / "device-1" / "copy.cf32", samples[:100_000])
    for path in scene_folder / "run1", renamed:
        with pytest.raises(rffi.RffiError, match="was trained on these samples"):
            evaluation.evaluate(model, rffi.find_recordings(path))
    both = evaluation.evaluate(model, rffi.find_recordings(scene_folder))
    assert (both.overall["aks"].total, both.overall["aus"].total) == (400, 200)
    assert both.cautions == ["Recordings that the model was trained on, and so are left out: 4."]
    assert both.by_run["run1"]["aks"] is None


def test_what_weakens_a_test_is_said(model, tmp_path):
    write(tmp_path / "run1" / "device-1" / "a.cf32", second_day(1, 4))
    write(tmp_path / "run1" / "device-1" / "idle.cf32", noise(100_000))
    result = evaluation.evaluate(model, rffi.find_recordings(tmp_path))
    assert (result.overall["aks"].total, result.overall["unsure"].count) == (5, 1)
    cautions = " ".join(result.cautions)
    assert re.search("named run1 too.*device-2, device-3.*No stranger.*idle.cf32", cautions)


def charts_of(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    return ["|".join(ElementTree.fromstring(base64.b64decode(i)).itertext()) for i in images]


def test_the_report_is_whole_and_names_stay_text(model_path, scene_folder, tmp_path):
    name, day = "=<b>$x^$ &\x1b門", tmp_path / "day"
    shutil.copytree(scene_folder / "run2", day)
    (day / "device-5").rename(day / name)
    outputs = "--report", tmp_path / "r.html", "--scores", tmp_path / "s.csv"
    rffi_command("evaluate", model_path, day, *outputs)
    page, shown = (tmp_path / "r.html").read_text(), name.replace("\x1b", r"\x1b")
    assert html.escape(shown) in page
    assert "<b>$" not in page
    assert not re.search("https?:|<script|<link", page)
    scores, roc, fingerprints, snr = charts_of(page)
    assert ("threshold" in scores, "OSCR" in roc, "SNR" in snr) == (True, True, True)
    assert "virtual strangers" in fingerprints
    assert shown in fingerprints
    assert f"'{shown}" in {row["sender"] for row in csv.DictReader((tmp_path / "s.csv").open())}


@pytest.mark.parametrize(("samples", "charts"), [(noise(100_000), 0), (second_day(bursts=1), 2)])
def test_a_report_on_next_to_nothing_says_what_is_missing(model_path, tmp_path, samples, charts):
    path = write(tmp_path / "gate" / "a.cf32", samples)
    rffi_command("evaluate", model_path, path, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert len(charts_of(page)) == charts
    assert "This needs both enrolled devices and strangers" in page
