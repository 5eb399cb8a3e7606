# SPDX-License-Identifier: GPL-3.0-or-later
"""Which combinations of a wide burst's statistics to read.

Copies of the bursts under other conditions show how the statistics vary for one device, as a
covariance C. Virtual devices show the direction d in which each hardware flaw moves them. The
generalised least-squares reading of a flaw, along C^-1 d, is the one that conditions disturb least.
"""

import numpy as np
import scipy
from msgspec.structs import replace

from ...bursts import Bursts
from ...simulation.impairments import Samples, add_noise, shift_frequency
from ..heard import Heard
from ..readings import wrapped
from ..robust import about_groups, deviation
from ..traits import CARRIER, LEAKAGE_I, LEAKAGE_Q
from .alignment import SEARCH_GRID, Aligner, Lags, Statistics
from .augmentation import HARDWARE_AXES, any_conditions, receiver_noise
from .lags import choose_lags
from .preamble import fit_leakage_reader
from .prefix import fit_prefix_reader
from .reader import Template
from .sample import Change, copies, spread_over_devices

_COPIES, _VIRTUAL_COPIES = 2000, 100
_SHRINKAGE = 0.01
_VISIBLE = 0.7  # deviations, by which a virtual device must differ to give a trait
_PROBES = 48
_MOST_ERROR = 5  # deviations
_NEWTON_STEPS = 12
_ECHO_LAGS, _LEAST_REPEAT = 12, 0.01
_SMOOTH_LAGS = 48  # which give the spectrum's outline, without its subcarriers
_BAND_DOUBT = 0.04  # twice the error of the band's middle, in cycles per sample


def fit_directions(
    heard: Heard, is_moving: bool, rng: np.random.Generator
) -> tuple[Template, list[str]]:
    """The template, and the names of the traits that it reads."""
    lags, length = choose_lags(heard), heard.bursts.rows.shape[1]
    real = Statistics.of(heard.bursts, lags)
    offsets = _rough_offsets(real, heard)
    usable = _is_its_devices_signal(real, heard) & (is_moving | _near_their_group(offsets, heard))
    usable |= not usable.any()

    places = spread_over_devices(heard, _COPIES, usable)
    varied = _statistics(heard, lags, places, lambda x, _: any_conditions(x, length, rng))
    aligner = _refined_aligner(real, varied, lags, offsets, heard, places, usable)
    offsets, differences = aligner(real)[0], aligner(varied)[1].astype(np.float64)
    covariance = _within_devices(differences, heard.devices[places])
    whitening = scipy.linalg.inv(scipy.linalg.cholesky(covariance, lower=True))

    some = spread_over_devices(heard, _VIRTUAL_COPIES, usable)
    moves = _moves_of_flaws(heard, lags, some, offsets, aligner.carrier, rng)
    directions = _orthonormal({name: whitening @ move for name, move in moves.items()})
    # A few random directions measure the misfit nearly as well as all of them.
    probes = np.linalg.qr(rng.normal(size=(len(whitening), min(_PROBES, len(whitening)))))[0].T

    weak = _statistics(heard, lags, some, lambda x, _: add_noise(x, rng.uniform(5, 15), rng))
    shape = next(iter(next(copies(heard, some)))).shape
    noise = Bursts.of(
        list(receiver_noise((5 * len(some), shape[0] * shape[1]), rng).reshape(-1, *shape))
    )
    carriers = offsets + aligner.carrier
    prefix = fit_prefix_reader(heard, lags, carriers)
    leakage = fit_leakage_reader(
        heard, prefix(heard.bursts, carriers) if prefix else carriers, usable
    )
    noise_weights, noise_bias = _fit_noise_test(
        np.vstack([differences[::4], aligner(weak)[1]]), aligner(Statistics.of(noise, lags))[1]
    )
    template = Template(
        aligner,
        leakage,
        [_listed(direction @ whitening) for direction in directions.values()],
        [_listed(probe) for probe in probes @ whitening],
        noise_weights,
        noise_bias,
        prefix,
    )
    return template, [
        CARRIER.name,
        *([LEAKAGE_I.name, LEAKAGE_Q.name] if leakage else []),
        *directions,
    ]


def fit_plain_aligner(heard: Heard, lags: Lags) -> Aligner:
    """From the bursts as they are, with no copies, and no knowledge of who sent which."""
    real = Statistics.of(heard.bursts, lags)
    aligner = _fit_aligner(real, lags, _rough_offsets(real, heard), heard.devices, errors=None)
    return _anchored(aligner, real, np.ones(len(heard), bool))


def _statistics(heard: Heard, lags: Lags, places: np.ndarray, *change: Change) -> Statistics:
    return Statistics.joined([Statistics.of(some, lags) for some in copies(heard, places, *change)])


def _listed(vector: np.ndarray) -> list[float]:
    """With the digits of single precision, which is all that is used."""
    return [float(f"{value:.7g}") for value in vector]


def _search_pattern(statistics: Statistics, offsets: np.ndarray) -> np.ndarray:
    """The mean correlations, each weighed by how little it varies."""
    aligned = statistics.aligned(offsets)[:, : 2 * len(statistics.lags)].copy().view(np.complex64)
    variances = aligned.var(axis=0)
    return aligned.mean(axis=0) / (variances + 0.02 * variances.mean() + 1e-12)


def _rough_offsets(statistics: Statistics, heard: Heard) -> np.ndarray:
    """Align all bursts to one device's mean, and then to the mean of all."""
    first = statistics.correlations[max(heard.by_device_and_run().values(), key=len)]
    typical = np.median(first.real, axis=0) + 1j * np.median(first.imag, axis=0)
    # Echoes tilt the spectrum through the shortest lags, which would pass for a shift.
    lags = statistics.lags
    offsets = statistics.search(typical * lags**2 / (lags**2 + 8**2))
    for _ in range(3):
        offsets = statistics.search(_search_pattern(statistics, offsets))
    # Counted from the middle, no enrolled device lies where the band wraps around.
    return wrapped(offsets - np.median(offsets), 1)


def _is_its_devices_signal(statistics: Statistics, heard: Heard) -> np.ndarray:
    sizes = np.abs(statistics.correlations)
    gaps = about_groups(sizes, heard.by_device().values())
    larger = np.maximum(np.linalg.norm(sizes, axis=1), np.linalg.norm(sizes - gaps, axis=1))
    return np.linalg.norm(gaps, axis=1) < 0.75 * larger


def _near_their_group(offsets: np.ndarray, heard: Heard) -> np.ndarray:
    strays = about_groups(offsets, heard.by_device_and_run().values())
    return np.abs(strays) <= max(4 * deviation(strays), 3 / SEARCH_GRID)


def _within_devices(rows: np.ndarray, devices: np.ndarray) -> np.ndarray:
    """The covariance about each device's mean, shrunk towards its diagonal."""
    _, places, counts = np.unique(devices, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), rows.shape[1]))
    np.add.at(sums, places, rows)
    covariance = np.cov((rows - (sums / counts[:, None])[places]).T)
    return covariance + np.diag(_SHRINKAGE * covariance.diagonal() + 1e-12)


def _refined_aligner(
    real: Statistics,
    varied: Statistics,
    lags: Lags,
    offsets: np.ndarray,
    heard: Heard,
    places: np.ndarray,
    usable: np.ndarray,
) -> Aligner:
    """`varied` are copies of the `real` bursts at `places`. Each round sharpens their offsets."""
    devices, groups = heard.devices[places], heard.by_device_and_run().values()
    aligner = _fit_aligner(varied, lags, offsets[places], devices, errors=None)
    for _ in range(2):
        offsets, _ = aligner(real)
        # What is far from its device's offset is a neighbour's, and no error to unlearn.
        strays = about_groups(offsets, groups)
        errors = np.where(np.abs(strays) < _MOST_ERROR * deviation(strays[usable]), strays, 0)
        is_still = deviation(strays) < 1 / SEARCH_GRID
        aligner = _fit_aligner(
            varied, lags, offsets[places], devices, errors[places] if is_still else None
        )
    return _anchored(aligner, real, usable)


def _fit_aligner(
    varied: Statistics,
    lags: Lags,
    offsets: np.ndarray,
    devices: np.ndarray,
    errors: np.ndarray | None,
) -> Aligner:
    """`errors` are those of the offsets. Without them, each statistic is weighed on its own."""
    aligned, count = varied.aligned(offsets).astype(np.float64), len(varied.lags)
    template = aligned.mean(axis=0)
    correlations, slope = template[: 2 * count].view(complex), np.zeros_like(template)
    slope[: 2 * count] = (2j * np.pi * varied.lags * correlations).view(float)
    if errors is None:
        correction = slope / _within_devices(aligned, devices).diagonal()
    else:
        # Aligning took each estimate's own error out, which is what the correction must learn.
        correction = np.linalg.solve(
            _within_devices(aligned + errors[:, None] * slope, devices), slope
        )
    return Aligner(
        lags.exponent,
        lags.lags,
        _listed(_search_pattern(varied, offsets).view(np.float32)),
        _listed(template),
        _listed(correction / (correction @ slope)),
        _centre_of_symmetry(correlations, varied.lags, varied.plain),
    )


def _centre_of_symmetry(correlations: np.ndarray, lags: np.ndarray, plain: int) -> float:
    """Where a spectrum best matches its own mirror image."""
    products = np.zeros(lags.max() + 1, complex)
    # Echoes shape the shortest lags.
    np.add.at(products, lags, correlations**2 / (1 + (_ECHO_LAGS / lags) ** 4))
    doubled = scipy.fft.fftfreq(1 << 16)
    match = scipy.fft.fft(products, len(doubled)).real
    # Squaring leaves two centres, half the band apart, and a comb of subcarriers leaves more.
    middle = _middle_of_band(correlations[:plain])
    gaps = wrapped(doubled - 2 * middle, 1)
    return float(middle + gaps[np.argmax(match / (1 + np.square(gaps / _BAND_DOUBT)))] / 2)


def _anchored(aligner: Aligner, real: Statistics, usable: np.ndarray) -> Aligner:
    """No channel turns the phase of a repeat, so the sharpest one fixes the carrier exactly."""
    sharp, lags = real.correlations[usable, real.plain :], real.lags[real.plain :]
    sizes = np.median(np.abs(sharp), axis=0)
    if not np.any(sizes > _LEAST_REPEAT):
        return aligner
    best = np.argmax(sizes * lags * (sizes > _LEAST_REPEAT))
    turn, carriers = 2 * np.pi * lags[best], aligner(real)[0][usable] + aligner.carrier
    residuals = np.angle(np.square(sharp[:, best] * np.exp(-1j * turn * carriers))) / (2 * turn)
    return replace(aligner, carrier=aligner.carrier + float(np.median(residuals)))


def _middle_of_band(autocorrelation: np.ndarray) -> float:
    """Midway between the band's edges, which a channel's tilt does not move."""
    lags = np.arange(1, min(len(autocorrelation), _SMOOTH_LAGS) + 1)
    taper = np.cos(np.pi / 2 * lags / (len(lags) + 1)) ** 2
    frequencies = scipy.fft.fftfreq(SEARCH_GRID)
    spectrum = (
        1 + 2 * scipy.fft.fft(np.append(0, autocorrelation[lags - 1] * taper), SEARCH_GRID).real
    )
    # All that lies within 13 dB of the band's level counts alike.
    inside = np.minimum(spectrum / (0.05 * np.mean(spectrum**2)), 1)
    centroid = np.mean(inside * np.exp(2j * np.pi * frequencies))
    return float(np.angle(centroid) / (2 * np.pi)) if abs(centroid) > 0.01 else 0.0


def _moves_of_flaws(
    heard: Heard,
    lags: Lags,
    places: np.ndarray,
    offsets: np.ndarray,
    carrier: float,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """How each flaw, added to these bursts about their carriers, changes the mean statistics."""
    before, moves = _statistics(heard, lags, places).aligned(offsets[places]), {}
    for name, flaw in HARDWARE_AXES.items():

        def virtual(x: Samples, n: int, flaw=flaw) -> Samples:  # type: ignore[no-untyped-def]
            own = offsets[n] + carrier
            return shift_frequency(flaw(shift_frequency(x, -own), rng), own)

        after = _statistics(heard, lags, places, virtual).aligned(offsets[places])
        moves[name] = (after - before).mean(axis=0)
    return moves


def _orthonormal(moves: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """By Gram and Schmidt, without the flaws that do not show beside those before them."""
    directions: dict[str, np.ndarray] = {}
    for name, move in moves.items():
        move = move - sum((move @ other) * other for other in directions.values())
        if (size := np.linalg.norm(move)) > _VISIBLE:
            directions[name] = move / size
    return directions


def _fit_noise_test(signals: np.ndarray, noise: np.ndarray) -> tuple[list[float], float]:
    """The weights and the bias of the logit of noise: ridge logistic regression, by Newton."""
    rows = np.vstack([signals, noise])
    is_noise, scale = np.arange(len(rows)) >= len(signals), rows.std(axis=0) + 1e-9
    design = np.column_stack([rows / scale, np.ones(len(rows))])
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = scipy.special.expit(design @ weights)
        hessian = (design.T * (chances * (1 - chances))) @ design + np.eye(len(weights))
        weights -= np.linalg.solve(hessian, design.T @ (chances - is_noise) + weights)
    return _listed(weights[:-1] / scale), float(weights[-1])
