# SPDX-License-Identifier: GPL-3.0-or-later
"""The published methods' parts, against values that are worked out another way."""

import math

import numpy as np
import pytest
import torch
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import training
from gnuradio.rffi.framing import Stft, network_inputs
from gnuradio.rffi.model.rules import OpenMaxRule, UnknownClassRule
from gnuradio.rffi.model.rules.activations import MeanActivations
from gnuradio.rffi.training.neural.evidence import fit_tail
from gnuradio.rffi.training.neural.examples import mix
from gnuradio.rffi.training.neural.kis import Kis, OpenSetStage, with_unknown_output
from gnuradio.rffi.training.neural.losses import CentreLoss, distillation_loss
from gnuradio.rffi.training.train import training_job
from scipy import optimize, signal, stats
from signals import noise, write


@pytest.mark.parametrize(("devices", "count"), [(3, 2_664_790), (4, 2_665_047), (5, 2_665_304)])
def test_the_kis_network_has_the_papers_parameters(devices, count):
    closed = Kis().network((128, 2), devices).eval()
    expanded = with_unknown_output(closed)
    assert sum(each.numel() for each in expanded.parameters()) == count
    windows = torch.randn(4, 128, 2, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(expanded(windows)[:, :-1], closed(windows))


def test_centre_loss_and_the_move_of_its_centres():
    loss = CentreLoss(classes=3, dimensions=2)
    features, labels = torch.tensor([[3.0, 0], [3, 6], [0, 4]]), torch.tensor([0, 0, 1])
    assert loss(features, labels) == pytest.approx((9 + 45 + 16) / 3 / 2)
    # Half of the summed gaps over one more than the members.
    assert loss.centres.tolist() == [[1, 1], [0, 1], [0, 0]]
    assert loss(features, labels) == pytest.approx((5 + 29 + 9) / 3 / 2)


def test_distillation_softens_both_and_ignores_the_unknown_output():
    teacher = torch.tensor([[2 * math.log(3), 0]])  # softened: 3/4, 1/4
    student = torch.tensor([[0, 2 * math.log(4), 99]])  # softened: 1/5, 4/5
    expected = -(0.75 * math.log(0.2) + 0.25 * math.log(0.8)) / 2
    assert distillation_loss(student, teacher, 2) == pytest.approx(expected)


def test_a_mix_weighs_the_two_signals_whatever_their_levels():
    mixed = mix(np.array([[2, -2]], np.complex64), np.array([[5j, 5j]], np.complex64), 0.25)
    np.testing.assert_allclose(mixed, [[0.25 + 0.75j, -0.25 + 0.75j]], rtol=1e-6)


@pytest.fixture
def open_set_stage(tmp_path):
    """Device n sends a tone in bin 10 (n + 1), so a spectrum shows what a mix is made of."""
    for device in range(3):
        tone = np.exp(2j * np.pi * 10 * (device + 1) / 128 * np.arange(1 << 17))
        write(tmp_path / str(device) / "a.cf32", tone)
    settings = training.Settings("kis", segment="continuous")
    found = training.collect_bursts(rffi.find_recordings(tmp_path, sample_rate=1e6), settings)
    return OpenSetStage(Kis().network((128, 2), 3), training_job(found, settings).trainer, Kis())


def test_half_of_a_batch_is_mixes_of_two_devices_with_beta_weights(open_set_stage):
    batches = [open_set_stage.draw_batch(step, np.random.default_rng(step)) for step in range(40)]
    inputs, labels = (torch.cat(parts).numpy() for parts in zip(*batches, strict=True))
    weights = np.abs(np.fft.fft(inputs[..., 0] + 1j * inputs[..., 1]))[:, [10, 20, 30]] / 128
    mixed = labels == 3
    assert mixed.reshape(40, 64).sum(axis=1).tolist() == [32] * 40
    np.testing.assert_allclose(weights[~mixed], np.eye(3)[labels[~mixed]], atol=1e-2)
    least, lesser, _ = np.sort(weights[mixed]).T
    assert least.max() < 1e-2
    np.testing.assert_allclose(weights[mixed].sum(axis=1), 1, atol=1e-2)
    for limit in 0.01, 0.1, 0.3:
        expected = 2 * stats.beta.cdf(limit, 0.2, 0.2)
        assert np.mean(lesser < limit) == pytest.approx(expected, abs=0.04)


def test_the_open_set_loss_adds_a_tenth_of_distillation_on_real_windows(open_set_stage):
    stage = open_set_stage.eval()
    torch.nn.init.normal_(stage.network[-1].weight, generator=torch.Generator().manual_seed(0))
    inputs, labels = stage.draw_batch(0, np.random.default_rng(0))
    with torch.no_grad():
        student, teacher = (net(inputs).double().numpy() for net in (stage.network, stage.teacher))

    def softmax(logits):
        return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)

    entropy = -np.log(softmax(student)[np.arange(64), labels]).mean()
    kept = -(softmax(teacher[32:] / 2) * np.log(softmax(student[32:, :3] / 2))).mean()
    assert stage(inputs, labels).item() == pytest.approx(entropy + 0.1 * kept, rel=1e-5)


def test_an_unknown_class_is_weighed_against_the_best_device():
    decision = UnknownClassRule().decide(np.log([[0.1, 0.5, 0.4], [0.3, 0.1, 0.6]]))
    np.testing.assert_allclose(decision.device_scores, [[0.3, -0.1], [0.3, 0.5]])
    assert decision.nearest.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("distance", "expected"),
    [
        ("euclidean", [4, 3]),
        ("cosine", [0.4, 1]),
        ("canberra", [1, 1]),
        ("euclidean+cosine", [0.42, 1.015]),
    ],
)
def test_distances_and_the_all_zero_vector(distance, expected):
    distances = MeanActivations([[3, 0]], distance).distances(np.array([[3.0, 4], [0, 0]]))
    np.testing.assert_allclose(distances[:, 0], expected)


@pytest.mark.parametrize("scale", [0.01, 1, 30])
def test_a_tail_is_the_weibull_that_libmr_fits(scale):
    """libMR shifts the tail to start at 10,000, and solves the likelihood equation."""
    tail = np.sort(np.random.default_rng(1).gamma(2, scale, 500))[-20:]
    logs = np.log1p((tail - tail.max()) / (tail.max() - tail.min() + 10_000))

    def equation(shape):
        return np.average(logs, weights=np.exp(shape * logs)) - 1 / shape - logs.mean()

    shape = optimize.brentq(equation, 1, 1e9)
    weibull = -np.expm1(-np.exp(shape * logs) / np.exp(shape * logs).mean())
    np.testing.assert_allclose(stats.gumbel_l.cdf(tail, *fit_tail(tail)), weibull, atol=3e-3)


def test_openmax_by_hand():
    means, activation = [[5, 0, 0], [0, 5, 0], [0, 0, 5]], [1, 4, 2]
    locations, scales = [6, 2.5, 5], [1, 0.5, 2]
    revised, unknown = [], 0
    for device, weight in enumerate([1 / 3, 1, 2 / 3]):  # by rank: third, first, second
        distance = math.dist(activation, means[device])
        cdf = 1 - math.exp(-math.exp((distance - locations[device]) / scales[device]))
        revised.append(activation[device] * (1 - weight * cdf))
        unknown += activation[device] * weight * cdf
    total = sum(map(math.exp, [*revised, unknown]))
    expected = [(math.exp(unknown) - math.exp(value)) / total for value in revised]

    rule = OpenMaxRule(MeanActivations(means, "euclidean"), locations, scales)
    decision = rule.decide(np.array([activation], float))
    np.testing.assert_allclose(decision.device_scores, [expected])
    assert (min(expected) > 0, decision.nearest.tolist()) == (True, [1])


@pytest.mark.parametrize(
    ("settings", "shape"), [((), (64, 89)), ((100, 15, 7), (15, 13)), ((32, 32, 1), (32, 1))]
)
def test_the_stft_framer_matches_scipy(settings, shape):
    length, size, hop = settings or (768, 64, 8)
    windows = noise(50 * length).reshape(50, length)
    flowgraph, sink = gr.top_block(), blocks.vector_sink_f(math.prod(shape))
    source = blocks.vector_source_c(windows.ravel(), vlen=length)
    flowgraph.connect(source, rffi.stft_framer(*settings), sink)
    flowgraph.run()
    *_, spectra = signal.stft(
        windows, 1, "hann", size, size - hop, return_onesided=False, boundary=None, padded=False
    )
    expected = np.abs(np.fft.fftshift(spectra, axes=1))
    np.testing.assert_allclose(np.reshape(sink.data(), (50, *shape)), expected, atol=1e-7)


@pytest.mark.parametrize("settings", [(768, 769, 8), (768, 64, 0), (4096, 2048, 1), (-1, 64, 8)])
def test_the_stft_framer_refuses_bad_settings(settings):
    with pytest.raises(rffi.RffiError, match="must be"):
        rffi.stft_framer(*settings)


def test_the_stft_leaves_the_callers_arithmetic_alone():
    network_inputs(noise(768)[None], Stft())
    assert np.float64(1e-300) * np.float64(1e-20) > 0
