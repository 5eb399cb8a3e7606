# SPDX-License-Identifier: GPL-3.0-or-later
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from commands import json_lines, rffi_command
from gnuradio import rffi
from gnuradio.rffi import evaluation, simulation, training
from gnuradio.rffi.evaluation.comparison import PRESETS, Case, Comparison, Plan, trial
from gnuradio.rffi.evaluation.comparison.clusters import judge_by_clusters
from gnuradio.rffi.training.split import split_at_end
from signals import TONES, noise, write
from test_methods import OWN_METHOD

PLAN = Plan({"brief": "dc-lstm:epochs=4"}, draws=2)


def test_a_draw_gives_the_figures_of_train_and_evaluate(tone_folder, tmp_path):
    plan = replace(PLAN, draws=1, cases=(Case(tuple(TONES[1:])),))
    [(draw, results)] = Comparison(rffi.find_recordings(tone_folder), plan, tmp_path).run()
    assert draw.strangers == (TONES[0],)
    settings = training.Settings("dc-lstm:epochs=4")
    enrolled = rffi.find_recordings([tone_folder / "run1" / name for name in TONES[1:]])
    model = training.train(training.collect_bursts(enrolled, settings), settings)
    overall = evaluation.evaluate(model, rffi.find_recordings(tone_folder / "run2")).overall
    assert {name: f.value for name, f in overall.items()}.items() <= results[
        "brief"
    ].figures.items()


def test_finished_draws_survive_until_the_data_changes(tone_folder, tmp_path, monkeypatch):
    data = shutil.copytree(tone_folder, tmp_path / "data")
    comparison, ran = Comparison(rffi.find_recordings(data), PLAN, tmp_path / "cache"), []

    def run(self, checkpoints):
        ran.append(self.settings.seed)
        if len(ran) == 2:
            raise KeyboardInterrupt
        return trial.Result({"call": len(ran)}, None)

    monkeypatch.setattr(trial.Trial, "run", run)
    with pytest.raises(KeyboardInterrupt):
        list(comparison.run())
    assert [each["brief"].figures["call"] for _, each in comparison.run()] == [1, 3]
    assert comparison.seconds_left() == 0
    next(data.glob("run2/*/*.sigmf-data")).touch()
    assert [each["brief"].figures["call"] for _, each in comparison.run()] == [4, 5]


def test_an_own_method_and_dml_run_in_other_processes(tone_folder, tmp_path):
    own = f"{shutil.copy(OWN_METHOD, tmp_path)}:epochs=30"
    command = "compare", tone_folder, "--method", own, "--method", "dml:epochs=2", "--schedule", 1
    options = "--draws", 2, "--enrolled", 3, "--jobs", 2, "--cache", tmp_path / "cache"
    lines = json_lines(rffi_command(*command, *options, "--json"))
    assert [line["method"] for line in lines] == [own, "dml:epochs=2"] * 2
    assert min(line["closed_set"] for line in lines) > 0.9
    aks = [100 * line["aks"] for line in lines[1::2]]
    cell = f"{np.mean(aks):.1f}±{np.std(aks, ddof=1):.1f}"
    assert re.search(f"dml:epochs=2 +3\\+1 +2 .* {cell} ", rffi_command(*command, *options).stdout)


def test_clusters_take_the_nearest_names_and_the_rest_are_unknown():
    centres = np.eye(3).repeat(50, axis=0)
    fields = [("status", "U7"), ("nearest", int), ("scores", float, 2), ("fingerprint", float, 3)]
    rows = np.zeros(150, fields)
    rows["status"], rows["scores"] = "known", 1 - centres[:, [2, 0]]
    rows["fingerprint"] = np.random.default_rng(0).normal(centres, 0.05)
    judge_by_clusters(rows, sender_count=3)
    verdicts = np.where(rows["status"] == "known", rows["nearest"], -1)
    assert verdicts.tolist() == [1] * 50 + [-1] * 50 + [0] * 50


@pytest.fixture(scope="module")
def oracle_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oracle")
    simulation.simulate(folder, simulation.Scene(bursts=70, continuous=True), "oracle")
    return folder


def test_the_first_papers_split(oracle_folder):
    plan = PRESETS["kis-ablation"].plan
    comparison = Comparison(rffi.find_recordings(oracle_folder), plan)
    [draw], (train, test, _) = comparison.draws, comparison.division
    assert draw.enrolled + draw.strangers == tuple(f"000000{n}" for n in range(1, 6))
    assert {(r.run, r.captures[0].start // 128, r.sample_count // 128) for r in test} == {
        ("2ft_run1", 1800, 200)
    }
    split = split_at_end(training.collect_bursts(train, plan.settings), plan.validation_share)
    assert (len(split.fit[0]), len(split.calibrate[0])) == (1400, 400)


def test_every_preset_draws_its_papers_devices(oracle_folder):
    recordings = rffi.find_recordings(oracle_folder)
    draws = {name: Comparison(recordings, each.plan).draws for name, each in PRESETS.items()}
    assert [draw.case for draw in draws["kis-comparison"]] == [
        case for case in ("3+1", "4+1", "5+1") for _ in range(15)
    ]
    assert len({draw.enrolled for draw in draws["kis-comparison"]}) > 15
    assert {draw.case for draw in draws["stft-openness"]} == {"5+1", "4+2", "3+3", "2+4"}
    assert not any({*draw.enrolled} & {*draw.strangers} for own in draws.values() for draw in own)


def test_a_preset_gives_its_choices_and_its_time_first(oracle_folder, tmp_path):
    options = "--preset", "stft-distances", "--quick", "--cache", tmp_path
    result = rffi_command("compare", oracle_folder, *options)
    assert re.search("leaves open.*Hann.*Estimated time: .*Draw 1 of 1", result.stderr, re.S)
    assert re.search(r"canberra +3\+3 .*hard threshold", result.stdout, re.S)


def test_later_bursts_never_cut_a_small_file(tmp_path):
    for number in range(42):
        write(tmp_path / "ab"[number % 2] / f"{number}.cf32", noise(1000, seed=number))
    train, test, _ = Comparison(rffi.find_recordings(tmp_path, sample_rate=1e6), PLAN).division
    assert {each.sample_count for each in train + test} == {1000}
    assert sorted(int(each.path.stem) for each in test) == list(range(30, 42))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cases": (Case(5),)}, "needs 5 devices to enrol"),
        ({"cases": (Case(3, 2),)}, "and 2 strangers"),
        ({"cases": (Case(1),)}, "2 or more enrolled"),
        ({"cases": (Case(("device-1", "door")),)}, "'door' lacks"),
        ({"test_runs": ("friday",)}, "the runs are run1, run2"),
        ({"train_runs": ("run1",), "test_runs": ("run1",)}, "both train and test"),
        ({"draws": 0}, "draws is 0"),
    ],
)
def test_a_plan_that_cannot_run_is_refused_at_once(tone_folder, change, cause):
    with pytest.raises(rffi.RffiError, match=cause):
        Comparison(rffi.find_recordings(tone_folder), replace(PLAN, **change))


def test_a_copied_run_is_not_a_test(tone_folder, tmp_path):
    for run in "monday", "tuesday":
        shutil.copytree(tone_folder / "run1", tmp_path / run)
    with pytest.raises(rffi.RffiError, match="remove the copy"):
        Comparison(rffi.find_recordings(tmp_path), PLAN)
