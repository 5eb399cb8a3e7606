# SPDX-License-Identifier: GPL-3.0-or-later
"""One model that is trained on several receivers, and used on several."""

import numpy as np
import pytest
from flowgraphs import column
from gnuradio import rffi
from gnuradio.rffi import training
from gnuradio.rffi.model.guidance import advice
from gnuradio.rffi.recordings.sigmf_writer import SigmfWriter
from signals import ENROLLED, FREQUENCY, RATE, by_turns

# By serial number: how far each moves the carriers, in ppm.
MOVES = {"a": 0, "b": 45, "c": -80}


def recorded(folder, serial, senders, bursts=40, run=1):
    """A file for each sender, in a run that is named after the receiver."""
    for number in senders:
        receiver = rffi.Receiver("rtlsdr", serial)
        writer = SigmfWriter(folder / serial, f"device-{number}", RATE, receiver)
        writer.begin_capture(FREQUENCY, 0)
        writer.write(by_turns([number], bursts, MOVES[serial], run=run))
        writer.close()
    return rffi.find_recordings(folder / serial)


def trained(recordings):
    return training.train(training.collect_bursts(recordings))


def later_names(model, folder, serial, senders):
    """The commonest name in each sender's file."""
    verdicts = list(rffi.identify(model, recorded(folder / "later", serial, senders, 10, run=2)))
    names = np.reshape(column(verdicts, "device"), (-1, 10)).tolist()
    for number, own in zip(senders, names, strict=True):
        assert set(own) <= {f"device-{number}", None}
    return [max(own, key=own.count) for own in names]


@pytest.fixture(scope="module")
def on_a(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("receivers"), "a", [1, 2, 3])


@pytest.mark.parametrize("together", [True, False], ids=["trained", "enrolled"])
def test_receivers_that_share_a_device_name_each_others_devices(on_a, tmp_path, together):
    on_b = recorded(tmp_path, "b", [3, 4], run=3)
    model = trained(on_a + on_b) if together else rffi.enroll(trained(on_a), on_b)
    assert [each.serial for each in model.card.receivers] == ["a", "b"]
    assert not [line for line in advice(model.card) if "receiver" in line]
    if together:
        held_out = model.card.training.checks.devices.values()
        assert min(each.known / each.bursts for each in held_out) > 0.9
    assert later_names(model, tmp_path / "1", "a", [4]) == ["device-4"]
    assert later_names(model, tmp_path / "2", "b", [1]) == ["device-1"]
    assert later_names(model, tmp_path / "3", "c", [1, 2, 3, 4, 5])[2:] == [*ENROLLED[2:], None]


def test_receivers_with_no_device_in_common_each_name_their_own(on_a, tmp_path):
    model = trained(on_a + recorded(tmp_path, "b", [4]))
    assert any("no device in common" in line for line in advice(model.card))
    assert later_names(model, tmp_path / "1", "a", [1, 2]) == ENROLLED[:2]
    assert later_names(model, tmp_path / "2", "b", [4]) == ["device-4"]


def test_one_device_on_another_receiver_is_not_named_unless_that_is_trusted(on_a, tmp_path):
    model, alone = trained(on_a), recorded(tmp_path, "b", [1], 10, run=2)
    verdicts = list(rffi.identify(model, alone))
    assert set(column(verdicts, "reason")) == {"receiver"}
    assert set(column(verdicts, "receiver_ppm")) == {None}
    trusted = list(rffi.identify(model, alone, any_receiver=True))
    assert set(column(trusted, "receiver_ppm")) == {0}
