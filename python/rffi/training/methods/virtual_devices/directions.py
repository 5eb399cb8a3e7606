# SPDX-License-Identifier: GPL-3.0-or-later
"""Which combinations of a burst's statistics to read.

Copies of the bursts under other conditions show how the statistics vary for one device.
Virtual devices show which way each hardware flaw moves them. Generalised least squares then
gives the reading of each flaw that the conditions disturb least.
"""

import numpy as np
from scipy import fft, linalg
from sklearn.linear_model import LogisticRegression

from ....model.rules.alignment import SEARCH_GRID, Aligner, Statistics
from ....model.rules.fingerprint import LEAKAGE, OFFSET, Fingerprinter
from ....simulation.impairments import Samples, add_noise, shift_frequency
from ...evidence import Evidence
from .augmentation import HARDWARE_AXES, any_conditions, receiver_noise
from .preamble import fit_leakage_reader
from .sample import Sample
from .scatter import about_groups, deviation

_COPIES, _VIRTUAL_COPIES = 3000, 200
_SHRINKAGE = 0.01
_LEARNED_TRAITS = 3
# In deviations: a virtual device, or the real ones, must differ by this to give a trait.
_VISIBLE, _DISTINCT = 0.7, 1.5
_PROBES = 48
_MOST_ERROR = 5  # deviations


def fit_fingerprinter(
    evidence: Evidence, sample: Sample, lags: list[int], moving: bool
) -> tuple[Fingerprinter, list[str]]:
    """Also returns the traits' names."""
    rng = evidence.rng

    def statistics(bursts: list[Samples]) -> Statistics:
        return Statistics.of(evidence.features(bursts), lags)

    real = statistics(sample.windows)
    offsets = _rough_offsets(real, sample)
    usable = np.ones(len(offsets), bool) if moving else _near_their_group(offsets, sample)
    usable &= _is_its_devices_signal(real, sample)
    places = sample.spread_over_devices(_COPIES, usable)
    copies = statistics(sample.copies(places, lambda x, _: any_conditions(x, rng)))
    devices = sample.devices[places]
    aligner = _fit_aligner(copies, lags, offsets[places], devices, errors=None)
    for _ in range(2):
        offsets, _ = aligner(real)
        # What is far from its device's offset is a neighbour's, and no error to unlearn.
        strays = about_groups(offsets, sample.groups().values())
        errors = np.where(np.abs(strays) < _MOST_ERROR * deviation(strays[usable]), strays, 0)
        is_still = deviation(strays) < 1 / SEARCH_GRID
        aligner = _fit_aligner(
            copies, lags, offsets[places], devices, errors[places] if is_still else None
        )
    offsets, _ = aligner(real)

    differences = aligner(copies)[1].astype(np.float64)
    covariance, means = _within_devices(differences, devices)
    whitening = linalg.inv(linalg.cholesky(covariance, lower=True))

    some = sample.spread_over_devices(_VIRTUAL_COPIES, usable)
    carriers = offsets + aligner.carrier
    before = statistics(sample.copies(some)).aligned(offsets[some])
    moves = {}
    for name, flaw in HARDWARE_AXES.items():

        def virtual(x: Samples, n: int, flaw=flaw) -> Samples:  # type: ignore[no-untyped-def]
            return shift_frequency(flaw(shift_frequency(x, -carriers[n]), rng), carriers[n])

        after = statistics(sample.copies(some, virtual)).aligned(offsets[some])
        moves[name] = whitening @ (after - before).mean(axis=0)
    traits = _trait_directions(moves, means @ whitening.T)

    # A few random directions measure the misfit nearly as well as all of them.
    probes = np.linalg.qr(rng.normal(size=(len(whitening), _PROBES)))[0].T
    weak = sample.copies(some, lambda x, _: add_noise(x, rng.uniform(5, 15), rng))
    shape = weak[0].shape
    noise = list(receiver_noise((3 * len(some), weak[0].size), rng).reshape(-1, *shape))
    signals = np.vstack([differences[::5], aligner(statistics(weak))[1]])
    leakage = fit_leakage_reader(sample, carriers, usable)
    fingerprinter = Fingerprinter(
        aligner,
        leakage,
        [_listed(direction @ whitening) for direction in traits.values()],
        [_listed(probe) for probe in probes @ whitening],
        *_fit_noise_test(signals, aligner(statistics(noise))[1]),
    )
    return fingerprinter, [OFFSET, *(LEAKAGE if leakage else ()), *traits]


def _listed(vector: np.ndarray) -> list[float]:
    """With the digits of single precision, which is all that is used."""
    return [float(f"{value:.7g}") for value in vector]


def _search_pattern(statistics: Statistics, offsets: np.ndarray) -> np.ndarray:
    """The mean correlations, each weighed by how little it varies."""
    aligned = statistics.aligned(offsets)[:, : 2 * len(statistics.lags)].copy().view(np.complex64)
    variances = aligned.var(axis=0)
    return aligned.mean(axis=0) / (variances + 0.02 * variances.mean() + 1e-12)


def _rough_offsets(statistics: Statistics, sample: Sample) -> np.ndarray:
    """Align all bursts to one device's mean, and then to the mean of all."""
    first = statistics.correlations[max(sample.groups().values(), key=np.count_nonzero)]
    typical = np.median(first.real, axis=0) + 1j * np.median(first.imag, axis=0)
    # Echoes tilt the spectrum through the shortest lags, which would pass for a shift.
    lags = statistics.lags
    offsets = statistics.search(typical * lags**2 / (lags**2 + 8**2))
    for _ in range(3):
        offsets = statistics.search(_search_pattern(statistics, offsets))
    # Counted from the middle, no enrolled device lies where the band wraps around.
    return (offsets - np.median(offsets) + 0.5) % 1 - 0.5


def _is_its_devices_signal(statistics: Statistics, sample: Sample) -> np.ndarray:
    sizes = np.abs(statistics.correlations)
    gaps = about_groups(sizes, sample.by_device())
    larger = np.maximum(np.linalg.norm(sizes, axis=1), np.linalg.norm(sizes - gaps, axis=1))
    return np.linalg.norm(gaps, axis=1) < 0.75 * larger


def _near_their_group(offsets: np.ndarray, sample: Sample) -> np.ndarray:
    strays = about_groups(offsets, sample.groups().values())
    return np.abs(strays) <= max(4 * deviation(strays), 3 / SEARCH_GRID)


def _within_devices(rows: np.ndarray, devices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shrunk covariance about each device's mean, and those means."""
    numbers, places = np.unique(devices, return_inverse=True)
    means = np.array([rows[devices == device].mean(axis=0) for device in numbers])
    covariance = np.cov((rows - means[places]).T)
    return covariance + np.diag(_SHRINKAGE * covariance.diagonal() + 1e-12), means


def _fit_aligner(
    copies: Statistics,
    lags: list[int],
    offsets: np.ndarray,
    devices: np.ndarray,
    errors: np.ndarray | None,
) -> Aligner:
    """`errors` are those of the offsets. Without them, each statistic is weighed on its own."""
    aligned, count = copies.aligned(offsets).astype(np.float64), len(copies.lags)
    template = aligned.mean(axis=0)
    correlations, slope = template[: 2 * count].view(complex), np.zeros_like(template)
    slope[: 2 * count] = (2j * np.pi * copies.lags * correlations).view(float)
    if errors is None:
        correction = slope / _within_devices(aligned, devices)[0].diagonal()
    else:
        # Aligning took each estimate's own error out, which is what the correction must learn.
        covariance, _ = _within_devices(aligned + errors[:, None] * slope, devices)
        correction = np.linalg.solve(covariance, slope)
    return Aligner(
        lags,
        _listed(_search_pattern(copies, offsets).view(np.float32)),
        _listed(template),
        _listed(correction / (correction @ slope)),
        _centre_of_symmetry(correlations, copies.lags),
    )


def _centre_of_symmetry(correlations: np.ndarray, lags: np.ndarray) -> float:
    """Where a spectrum best matches its own mirror image."""
    products = np.zeros(lags.max() + 1, complex)
    np.add.at(products, lags, correlations**2)
    products[:4] = 0  # Echoes tilt these.
    doubled = fft.fftfreq(1 << 16)
    match = fft.fft(products, len(doubled)).real
    # Squaring leaves two centres, half the band apart, and a comb of subcarriers leaves more.
    middle = np.angle(correlations[0]) / (2 * np.pi) if abs(correlations[0]) > 0.5 else 0.0
    gaps = (doubled - 2 * middle + 0.5) % 1 - 0.5
    return float(middle + gaps[np.argmax(match * (1 - np.abs(gaps)))] / 2)


def _trait_directions(moves: dict[str, np.ndarray], means: np.ndarray) -> dict[str, np.ndarray]:
    """Unit vectors at right angles: the hardware axes that show, then what else differs."""
    traits: dict[str, np.ndarray] = {}

    def beyond_traits(vectors: np.ndarray) -> np.ndarray:
        basis = np.reshape([*traits.values()], (-1, means.shape[1]))
        return vectors - vectors @ basis.T @ basis

    for name, move in moves.items():
        if (size := np.linalg.norm(move := beyond_traits(move))) > _VISIBLE:
            traits[name] = move / size
    gaps = beyond_traits(means - means.mean(axis=0)) / np.sqrt(len(means) - 1)
    _, sizes, directions = np.linalg.svd(gaps, full_matrices=False)
    distinct = directions[sizes > _DISTINCT][:_LEARNED_TRAITS]
    return traits | {f"learned {n}": each for n, each in enumerate(distinct, 1)}


def _fit_noise_test(signals: np.ndarray, noise: np.ndarray) -> tuple[list[float], float]:
    """The weights and the bias of the logit of noise."""
    rows = np.vstack([signals, noise])
    scale = rows.std(axis=0) + 1e-9
    is_noise = np.arange(len(rows)) >= len(signals)
    fitted = LogisticRegression(max_iter=1000).fit(rows / scale, is_noise)
    return _listed(fitted.coef_[0] / scale), float(fitted.intercept_[0])
