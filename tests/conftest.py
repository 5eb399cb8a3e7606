# SPDX-License-Identifier: GPL-3.0-or-later
import os

import hypothesis
import pytest
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from radio import build_driver
from signals import BAND, ENROLLED, SCENE, TONES, ToneScene

hypothesis.settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scene_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    simulation.simulate(folder, SCENE)
    return folder


@pytest.fixture(scope="session")
def tone_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    simulation.simulate(folder, ToneScene(devices=len(TONES), bursts=20))
    return folder


@pytest.fixture(scope="session")
def model(scene_folder):
    recordings = rffi.find_recordings([scene_folder / "run1" / name for name in ENROLLED])
    return training.train(training.collect_bursts(recordings))


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.onnx"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def band_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("band")
    simulation.simulate(folder, BAND)
    return folder


@pytest.fixture(scope="session")
def band_model(band_folder):
    settings = training.Settings(channel_plan=BAND.channel_plan)
    recordings = rffi.find_recordings(band_folder / "run1")
    enrolled = [each for each in recordings if each.device in ENROLLED]
    return training.train(training.collect_bursts(enrolled, settings), settings)


@pytest.fixture(scope="session")
def soapy_driver(tmp_path_factory):
    os.environ.update(build_driver(tmp_path_factory.mktemp("driver")))
