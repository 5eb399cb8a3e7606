# SPDX-License-Identifier: GPL-3.0-or-later
"""The default method on simulated devices: one run enrols, and three others test.

Usage: simulated_days.py [ofdm] [snr] [crowds] [attacks] [enrolment] [keyed]
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

import numpy as np
from drift import DOPPLER_HZ, WARMING_PPM
from figures import judged, trained
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.evaluation.metrics import is_right
from gnuradio.rffi.simulation import Scene, impairments, writing
from gnuradio.rffi.simulation.radio import Conditions, Device
from gnuradio.rffi.simulation.waveforms import WAVEFORMS
from studio import (
    ENROLLED,
    STRANGERS,
    TEST_BURSTS,
    TEST_RUNS,
    Rows,
    Studio,
    over_draws,
    show,
    steady,
)

NEIGHBOURS = range(17, 20)
OFDM = WAVEFORMS["ofdm"]
IGNORING = "virtual-devices:ignore_offset=true"
CROWD_MOVES = {
    ", moved 1 ppm": lambda share: 1,
    ", moved 50 ppm": lambda share: 50,
    ", warming evenly": lambda share: WARMING_PPM * share,
}


def oracle_accuracy(draws: int) -> float:
    """Balanced, from each run's true offset alone, at the threshold that suits these draws best."""
    own, strangers = [], []
    for seed in range(draws):

        def offset(device: int, run: int, seed: int = seed) -> float:
            drift = Conditions.draw(np.random.default_rng([seed, device, run])).drift_ppm
            return Scene(seed=seed).device(device).oscillator_ppm + drift

        enrolled = np.array([offset(device, 1) for device in ENROLLED])
        for device in *ENROLLED, *STRANGERS:
            for gaps in (np.abs(offset(device, run) - enrolled) for run in TEST_RUNS):
                if device in STRANGERS:
                    strangers.append(gaps.min())
                else:
                    own.append(gaps.min() if ENROLLED[gaps.argmin()] == device else np.inf)
    limits = np.linspace(0, 2, 201)[:, None]
    return float(((own <= limits).mean(axis=1) + (strangers > limits).mean(axis=1)).max() / 2)


def ofdm() -> None:
    def draw(studio: Studio) -> Rows:
        scene, rng = studio.scene, studio.rng
        halves = [
            r.split(r.sample_count // 2)
            for r in studio.record(replace(scene, bursts=200), ENROLLED)
        ]
        model = trained([first for first, _ in halves])
        later, neighbours = studio.later(scene), studio.later(scene, NEIGHBOURS)
        foreign = [x for n in NEIGHBOURS for x, is_burst in scene.receive(n, 1) if is_burst]

        def overheard(burst: np.ndarray) -> np.ndarray:
            return foreign[rng.integers(len(foreign))] if rng.random() < 0.2 else burst

        crowded = trained(studio.record(scene, ENROLLED, change=overheard))
        brief, everyone = replace(scene, bursts=TEST_BURSTS), [*ENROLLED, *STRANGERS]
        same_run = [second for _, second in halves]
        return {
            "ofdm": judged(model, later),
            "a file for each device": judged(model, studio.record(brief, everyone, TEST_RUNS)),
            "20% foreign bursts in enrolment": judged(crowded, later),
            "those neighbours": judged(crowded, neighbours),
            "those neighbours, clean enrolment": judged(model, neighbours),
        } | {f"{rate}": judged(rffi.calibrate(model, rate), same_run) for rate in rates}

    rates = 0.005, 0.02, 0.1
    outcomes = over_draws(draw, 10)
    same_run = {rate: np.concatenate(outcomes.pop(f"{rate}")) for rate in rates}
    show(outcomes)
    results.print(f"The offset-only oracle's balanced accuracy: {oracle_accuracy(10):.3f}")
    for rate, rows in same_run.items():
        rejected = np.mean(rows["status"] == "unknown")
        results.print(f"New bursts of the enrolment run: {rejected:.4f} rejected, for {rate}")


def snr() -> None:
    def draw(studio: Studio) -> Rows:
        model = trained(studio.record(studio.scene, ENROLLED))
        scenes = {f"{db} dB": replace(studio.scene, snr_db=db) for db in range(0, 31, 5)}
        return {name: judged(model, studio.later(scene)) for name, scene in scenes.items()}

    def shares(rows: np.ndarray) -> Iterator[str]:
        """Of the bursts that were sent, since the weakest are not found."""
        for senders, own in (
            (ENROLLED, rows[rows["sender"] >= 0]),
            (STRANGERS, rows[rows["sender"] < 0]),
        ):
            sent, wrong = draws * len(senders) * len(TEST_RUNS) * TEST_BURSTS, own[~is_right(own)]
            yield f"{is_right(own).sum() / sent:.3f}"
            for status in ("known", "unknown")[: 1 + (senders is ENROLLED)]:
                yield f"{np.sum(wrong['status'] == status) / sent:.3f}"

    draws = 4
    rows = [[name, *shares(np.concatenate(own))] for name, own in over_draws(draw, draws).items()]
    show_table(["Simulated", "AKS", "Misnamed", "False strangers", "AUS", "False accepts"], rows)


def crowds() -> None:
    def draw(studio: Studio) -> Iterable[tuple[str, np.ndarray]]:
        for count in 5, 16, 50:
            model = trained(studio.record(studio.scene, range(1, count + 1)))
            for name, ppm in ({"": steady} | (CROWD_MOVES if count == 50 else {})).items():
                later = studio.later(studio.scene, range(1, count + 7), ppm)
                yield f"{count} devices{name}", judged(model, later)

    show(over_draws(lambda studio: dict(draw(studio)), 4))


class Clones(Scene):
    def device(self, number: int) -> Device:
        """Each stranger has an enrolled device's oscillator."""
        copied = super().device(number - len(ENROLLED) if number in STRANGERS else number)
        return replace(super().device(number), oscillator_ppm=copied.oscillator_ppm)


def attacks() -> None:
    def draw(studio: Studio) -> Rows:
        def doppler(share: float = 0) -> float:
            return 1e6 * studio.rng.uniform(-DOPPLER_HZ, DOPPLER_HZ) / OFDM.frequency

        def with_doppler(burst: np.ndarray) -> np.ndarray:
            shift = 1e-6 * doppler() * OFDM.frequency / OFDM.sample_rate
            return impairments.shift_frequency(burst, shift)

        scene = studio.scene
        still = studio.record(scene, ENROLLED)
        models = {"default": trained(still), "ignoring the offset": trained(still, method=IGNORING)}
        tests = {
            "cloned offsets": studio.later(Clones(seed=scene.seed)),
            "Doppler": studio.later(scene, ppm=doppler),
        }
        moving = trained(studio.record(scene, ENROLLED, change=with_doppler), method=IGNORING)
        return {
            f"{test}, {name}": judged(model, recordings)
            for test, recordings in tests.items()
            for name, model in models.items()
        } | {"Doppler in enrolment too, ignoring the offset": judged(moving, tests["Doppler"])}

    show(over_draws(draw, 4))


def enrolment() -> None:
    def draw(studio: Studio) -> Rows:
        scene, first, last = studio.scene, ENROLLED[:7], ENROLLED[7:]
        early, later = studio.record(scene, first), studio.later(scene, last)
        whole = trained(early + studio.record(scene, last))
        added = rffi.enroll(trained(early), studio.record(replace(scene, bursts=50), last))
        return {
            "3 of 10 devices, trained in": judged(whole, later),
            "enrolled afterwards from 50 bursts": judged(added, later),
            "revoked": judged(rffi.revoke(whole, map(writing.device_name, last)), later),
        }

    show(over_draws(draw, 6))


def keyed() -> None:
    """Devices with keying flaws. Each stranger then has an enrolled device's oscillator too."""

    def draw(studio: Studio) -> Rows:
        outcomes = {}
        for name in "fsk", "ook":
            scene = replace(studio.scene, waveform=name, keying_flaws=True)
            model = trained(studio.record(scene, ENROLLED))
            outcomes[f"{name} with keying flaws"] = judged(model, studio.later(scene))
            clones = studio.record(
                Clones(**asdict(scene) | {"bursts": TEST_BURSTS}), STRANGERS, TEST_RUNS
            )
            clones.sort(key=lambda each: each.device)
            outcomes[f"{name}, cloned offsets"] = judged(model, clones)
        mixed = replace(studio.scene, waveform="fsk,ook", keying_flaws=True, oscillator="resonator")
        model = trained(studio.record(mixed, ENROLLED))
        return outcomes | {"fsk and ook on resonators": judged(model, studio.later(mixed))}

    outcomes = over_draws(draw, 5)
    show(outcomes)
    for name in "fsk", "ook":
        for seed, rows in enumerate(outcomes[f"{name}, cloned offsets"]):
            scene = Scene(name, seed=seed, keying_flaws=True)
            for stranger, own in zip(STRANGERS, np.array_split(rows, len(STRANGERS)), strict=True):
                if (
                    share := np.mean(
                        (own["status"] == "known") & (own["nearest"] == stranger - STRANGERS[0])
                    )
                ) > 0.05:
                    pair = scene.device(stranger), scene.device(stranger - len(ENROLLED))
                    results.print(
                        f"{name}, seed {seed}: {share:.0%} get the name; {differences(*pair)}"
                    )


def differences(first: Device, second: Device) -> str:
    def leakage(device: Device) -> complex:
        return 10 ** (device.leakage_dbc / 20) * np.exp(1j * device.leakage_phase)

    return (
        f"clock {first.keying.symbol_period - second.keying.symbol_period:+.2%}, "
        f"deviation {first.keying.deviation - second.keying.deviation:+.2%}, "
        f"leakage {abs(leakage(first) - leakage(second)):.3f} apart"
    )


if __name__ == "__main__":
    for experiment in ofdm, snr, crowds, attacks, enrolment, keyed:
        if experiment.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            experiment()
