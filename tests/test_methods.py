# SPDX-License-Identifier: GPL-3.0-or-later
"""Every method, from training to a flowgraph."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from flowgraphs import column, verdicts_of
from gnuradio import rffi
from gnuradio.rffi import evaluation, training
from gnuradio.rffi.training.catalogue import METHODS
from gnuradio.rffi.training.neural import optimise, quantising
from gnuradio.rffi.training.neural.export import export_graph
from gnuradio.rffi.training.split import split_by_time
from gnuradio.rffi.training.train import training_job
from msgspec.structs import replace
from signals import BRIEF_METHODS, TONES

OWN_METHOD = Path(__file__).parents[1] / "examples" / "own_method.py"


def collect(tone_folder, settings):
    recordings = rffi.find_recordings([tone_folder / "run1" / name for name in TONES[:3]])
    return training.collect_bursts(recordings, settings)


def train(tone_folder, settings, *arguments):
    return training.train(collect(tone_folder, settings), settings, *arguments)


def test_every_method_is_covered_below():
    assert {method.partition(":")[0] for method in BRIEF_METHODS} == METHODS.keys() - {"dml"}


@pytest.mark.parametrize("method", [*BRIEF_METHODS, "OWN:epochs=30"])
def test_a_flowgraph_gives_the_verdicts_that_evaluate_counted(tone_folder, tmp_path, method):
    own = shutil.copy(OWN_METHOD, tmp_path)
    train(tone_folder, training.Settings(method.replace("OWN", own))).save(tmp_path / "m.onnx")
    Path(own).unlink()
    recordings = rffi.find_recordings(tone_folder / "run2")
    counted = evaluation.evaluate(tmp_path / "m.onnx", recordings)
    verdicts = verdicts_of(tmp_path / "m.onnx", rffi.recording_source(recordings))

    rows = counted.outcomes.rows
    assert column(verdicts, "status") == rows["status"].tolist()
    assert column(verdicts, "sample_start") == rows["sample_start"].tolist()
    np.testing.assert_allclose(column(verdicts, "score"), rows["score"], atol=1e-4)
    senders = [recordings[index].device for index in column(verdicts, "recording")]
    assert counted.overall["aks"].count == sum(np.array(column(verdicts, "device")) == senders) > 0
    assert counted.overall["closed_set"].value > 0.9


def test_int8_is_kept_only_where_the_verdicts_stay_the_same(tone_folder, monkeypatch):
    found = collect(tone_folder, settings := training.Settings(BRIEF_METHODS[1]))
    plain, split = training.train(found, settings, int8=False), split_by_time(found)
    small = quantising.quantised_if_faithful(plain, split)
    assert len(small._content) < len(plain._content) / 3
    later = rffi.find_recordings(tone_folder / "run2")
    first, second = (column(list(rffi.identify(each, later)), "device") for each in (plain, small))
    assert np.mean(np.equal(np.array(first), np.array(second))) >= 0.98
    assert len({*first}) > 2

    renamed = plain.with_card(replace(plain.card, devices=plain.card.devices[::-1]))
    monkeypatch.setattr(quantising, "in_int8", lambda *_: renamed)
    assert quantising.quantised_if_faithful(plain, split) is plain


def test_a_collapsed_model_is_not_exported(tone_folder):
    settings = training.Settings("kis:epochs=1,open_epochs=3,mixup_share=0.9,mixup_beta=0.001")
    with pytest.raises(rffi.RffiError, match="collapsed"):
        train(tone_folder, settings)


@pytest.mark.parametrize("method", [BRIEF_METHODS[1], "dc-lstm:epochs=6"])
def test_a_resumed_run_equals_an_unbroken_one(tone_folder, tmp_path, monkeypatch, method):
    monkeypatch.setattr(optimise, "_SNAPSHOT_SECONDS", 0)
    settings, shares = training.Settings(method), []

    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tone_folder, settings, interrupt, tmp_path)
    resumed = train(tone_folder, settings, shares.append, tmp_path)
    assert min(shares) > 0.5
    assert resumed.card == train(tone_folder, settings).card


def test_a_checkpoint_of_other_settings_is_not_used(tone_folder, tmp_path):
    train(tone_folder, training.Settings("dc-lstm:epochs=4"), lambda share: None, tmp_path)
    settings, shares = training.Settings("dc-lstm:epochs=4,centre_weight=0"), []
    train(tone_folder, settings, shares.append, tmp_path)
    assert min(shares) < 0.1


@pytest.mark.parametrize("method", BRIEF_METHODS[1:])
def test_a_training_step_keeps_all_its_tensors_on_the_chosen_processor(tone_folder, method):
    """PyTorch's `meta` device refuses stray tensors as CUDA does, and needs no hardware."""
    settings, losses = training.Settings(method), []
    job = training_job(collect(tone_folder, settings), settings)

    def one_step(stage, share=1):
        batch = stage.draw_batch(0, np.random.default_rng(0))
        losses.append(stage.to("meta")(*(part.to("meta") for part in batch)))
        stage.to_empty(device="cpu")

    job.trainer.run = one_step
    job.learn()
    assert {(loss.device.type, loss.requires_grad) for loss in losses} == {("meta", True)}


def test_bfloat16_trains_another_model_as_well(tone_folder):
    models = [
        train(tone_folder, training.Settings("dc-lstm:epochs=6", bfloat16=each))
        for each in (False, True)
    ]
    assert models[0].id != models[1].id
    assert all(
        own.nearest_right == own.bursts for own in models[1].card.training.checks.devices.values()
    )


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, windows):
        return self.function(windows).flatten(1)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: x.sign() + torch.compiler.is_exporting(), "not PyTorch's"),
        (lambda x: x / x.abs().mean(), "others in its batch"),
        (lambda x: x * 2, "depend on gain"),
        (lambda x: x / 0, "diverged"),
    ],
)
def test_export_checks_the_graph(function, cause):
    windows = np.random.default_rng(0).normal(size=(4, 16, 2)).astype(np.float32)
    with pytest.raises(rffi.RffiError, match=cause):
        export_graph(Function(function), windows)


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("kis:speed=3", "unknown field `speed`"),
        ("kis:mixup_beta=0", "mixup_beta"),
        ("stft-openmax:distance=manhattan", "distance"),
        ("stft-openmax:fft_length=1000", "fft_length"),
        ("absent.py", "no such method file"),
        ("broken.py", "broken.py, line 2: NameError"),
        ("empty.py", "defines 0 subclasses"),
    ],
)
def test_a_bad_method_is_refused_with_its_cause(tmp_path, monkeypatch, method, cause):
    monkeypatch.chdir(tmp_path)
    Path("broken.py").write_text("\nnonsense")
    Path("empty.py").touch()
    with pytest.raises(rffi.RffiError, match=cause):
        training.Settings(method)
