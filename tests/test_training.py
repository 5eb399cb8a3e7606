# SPDX-License-Identifier: GPL-3.0-or-later
import numpy as np
import pytest
from flowgraphs import column
from gnuradio import rffi
from gnuradio.rffi import simulation, training
from gnuradio.rffi.recordings import collecting
from gnuradio.rffi.training.split import split_by_time
from scipy import signal
from signals import SCENE, noise, on_air, second_day, write


def collect(paths, **options):
    return training.collect_bursts(rffi.find_recordings(paths, **options))


def train_and_replay(folder, scene):
    """Each second-day verdict's device, with the true sender."""
    simulation.simulate(folder, scene)
    model = training.train(collect(folder / "run1"))
    recordings = rffi.find_recordings(folder / "run2")
    verdicts = list(rffi.identify(model, recordings))
    senders = [recordings[index].device for index in column(verdicts, "recording")]
    return model, np.array(column(verdicts, "device")), np.array(senders)


@pytest.mark.parametrize(
    ("waveform", "continuous"), [("lora", False), ("fsk", False), ("ook", False), ("ofdm", True)]
)
def test_the_defaults_suit_other_signals(tmp_path, waveform, continuous):
    scene = simulation.Scene(waveform, 3, bursts=60, continuous=continuous, seed=SCENE.seed)
    model, named, senders = train_and_replay(tmp_path, scene)
    assert model.card.windowing.segment == ("continuous" if continuous else "bursts")
    assert np.mean(named == senders) > 0.8


def test_a_seed_repeats_a_model(scene_folder):
    found = collect([scene_folder / "run1" / name for name in ("device-1", "device-2")])
    ids = [training.train(found, training.Settings(seed=n)).id for n in (1, 1, 2)]
    assert ids[0] == ids[1] != ids[2]


def test_held_out_bursts_are_whole_stretches_of_time(scene_folder):
    found = collect(scene_folder / "run1")
    starts = [burst.record["sample_start"][0] for burst in found.devices["device-1"].bursts]
    places = [
        [starts.index(burst.record["sample_start"][0]) for burst in part[0]]
        for part in split_by_time(found)
    ]
    assert sorted(place for part in places for place in part) == list(range(100))
    assert places[2] == [*range(25, 30), *range(75, 80)]


def test_past_the_memory_budget_an_even_sample_is_kept(scene_folder, monkeypatch):
    monkeypatch.setattr(collecting, "_SAMPLES_KEPT", 1000)
    device = collect(scene_folder / "run1").devices["device-1"]
    assert (device.found, len(device.bursts)) == (100, 25)
    assert device.bursts[-1].record["sample_start"] > 0.9 * device.samples


def test_one_device_is_too_few_for_a_network(scene_folder):
    with pytest.raises(rffi.RffiError, match="two devices or more, but found only device-1"):
        training.train(collect(scene_folder / "run1" / "device-1"), training.Settings("kis"))


def test_a_device_with_too_few_bursts_is_named_and_left_out(tmp_path, caplog):
    write(tmp_path / "door" / "a.cf32", second_day(1, 20))
    write(tmp_path / "gate" / "a.cf32", second_day(2, 2))
    found = collect(tmp_path, sample_rate=5e6)
    assert training.train(found).card.devices == ["door"]
    assert "'gate' has 2 usable bursts, and needs 3" in caplog.text
    with pytest.raises(rffi.RffiError, match="'gate' has 2 usable bursts, and needs 10"):
        training.train(found, training.Settings("kis"))
    with pytest.raises(rffi.RffiError, match="'gate' has 2 usable bursts"):
        training.train(collect(tmp_path / "gate", sample_rate=5e6))


def test_a_transmissions_repeats_stay_in_one_part_of_the_split(tmp_path):
    for number in range(12):
        write(tmp_path / "door" / f"{number}.cf32", second_day(1, 3))
    parts = [
        {b.path for b in part[0]} for part in split_by_time(collect(tmp_path, sample_rate=5e6))
    ]
    assert all(parts)
    assert sum(map(len, parts)) == 12


@pytest.mark.parametrize("taps", [[1], signal.firwin(31, 0.8)], ids=["white", "filtered"])
def test_a_device_that_was_silent_is_not_enrolled_as_noise(tmp_path, caplog, taps):
    write(tmp_path / "door" / "a.cf32", second_day(1, 40, simulation.Scene(continuous=True)))
    write(tmp_path / "gate" / "a.cf32", np.convolve(noise(300_000), taps) + 0.1)
    assert training.train(collect(tmp_path, sample_rate=5e6)).card.devices == ["door"]
    assert "'gate' cannot be told from noise" in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [("g_433M_1000k", "one rate"), ("g_434M_250k", "one centre frequency"), ("g", "--sample-rate")],
)
def test_recordings_must_share_their_tuning(tmp_path, name, cause):
    write(tmp_path / "door" / "g_433M_250k.cf32", noise(100))
    write(tmp_path / "gate" / f"{name}.cf32", noise(100))
    with pytest.raises(rffi.RffiError, match=f"{name}.cf32: .*{cause}"):
        collect(tmp_path)


@pytest.mark.parametrize("count", [12, 100])
def test_bursts_of_noise_are_not_enrolled(tmp_path, count):
    write(
        tmp_path / "hiss" / "a.cf32",
        on_air([noise(3000, -20, seed) for seed in range(1, count + 1)]),
    )
    with pytest.raises(rffi.RffiError, match=r"'hiss' .*cannot be told from noise"):
        training.train(collect(tmp_path, sample_rate=5e6))
