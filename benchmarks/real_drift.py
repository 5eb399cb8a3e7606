# SPDX-License-Identifier: GPL-3.0-or-later
"""Real transmitters, with their samples shifted as a moved or warming receiver would shift them.

Usage: real_drift.py DATA_FOLDER [household] [tpms] [jumps] [freezer]
"""

import itertools
import logging
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from drift import MOVES, WARMING_PPM
from figures import HEADINGS, cells, judged, trained
from gnuradio import rffi
from gnuradio.rffi.cli.terminal import results, show_table
from gnuradio.rffi.recordings import Recording
from gnuradio.rffi.simulation.impairments import shift_frequency
from gnuradio.rffi.watching import AlertRules, Watch
from household import RATE, halves, model_of, outcomes, samples_of
from real_recordings import decoded_packets, tpms_division

FREQUENCY, JUMP_PPM = 433.92e6, 3
CASES: dict[str, Callable[[float], float]] = {
    "steady": lambda share: 0,
    **{f"moved {ppm:+g} ppm": lambda share, ppm=ppm: ppm for ppm in (*MOVES, -5, -50)},
    "warming": lambda share: WARMING_PPM * share,
}


def dealt(by_device: Iterable[list[Recording]]) -> list[Recording]:
    """Each device's files stay in order, and are spread evenly over the run."""
    places = [((n + 0.5) / len(own), each) for own in by_device for n, each in enumerate(own)]
    return [each for _, each in sorted(places, key=lambda pair: pair[0])]


@contextmanager
def moved(recordings: list[Recording], ppms: Iterable[float]) -> Iterator[list[Recording]]:
    """The receiver's own DC offset stays where it is."""
    with tempfile.TemporaryDirectory() as scratch:
        for place, (recording, ppm) in enumerate(zip(recordings, ppms, strict=True)):
            x, hertz = samples_of(recording), 1e-6 * FREQUENCY * ppm
            (folder := Path(scratch, recording.device)).mkdir(exist_ok=True)
            samples = shift_frequency(x - x.mean(), hertz / RATE) + x.mean()
            samples.astype(np.complex64).tofile(folder / f"{place}.cf32")
        found = rffi.find_recordings(scratch, sample_rate=RATE, frequency=FREQUENCY)
        yield sorted(found, key=lambda each: int(each.path.stem))


def shifted(recordings: list[Recording]) -> Iterator[tuple[str, list[Recording]]]:
    shares = np.arange(len(recordings)) / len(recordings)
    for name, ppm in CASES.items():
        with moved(recordings, map(ppm, shares)) as tested:
            yield name, tested


def household(data: Path) -> None:
    """All devices are enrolled, and then each third of them is left out in turn."""
    first, later = halves(data / "ism-433")
    thirds = [list(first)[start::3] for start in range(3)]
    whole, rows = model_of(first, first), []
    models = [model_of(first, [name for name in first if name not in out]) for out in thirds]
    for name, tested in shifted(dealt(later.values())):
        senders, tally = [each.device for each in tested], Counter()
        for sender, outcome in zip(senders, outcomes(whole, tested), strict=True):
            tally["right" if outcome == sender else "wrong" if outcome in first else outcome] += 1
        for out, model in zip(thirds, models, strict=True):
            for sender, outcome in zip(senders, outcomes(model, tested), strict=True):
                tally["accepted" if outcome in first else f"left {outcome}"] += sender in out
        keys = "right", "wrong", "unknown", "left unknown", "accepted"
        balanced = (tally["right"] + tally["left unknown"]) / (2 * len(tested))
        rows.append([name, len(tested), *(tally[key] for key in keys), f"{balanced:.3f}"])
    headings = "Named", "Misnamed", "False strangers", "Unknown if left out", "Accepted", "Balanced"
    show_table(["ism-433", "Transmissions", *headings], rows)


def tpms(data: Path) -> None:
    models, later = tpms_division(data / "tpms-vdo")
    originals, rows = dealt(later), []
    for name, tested in shifted(originals):
        own = [decoded_packets(judged(model, tested), originals) for model in models.values()]
        rows.append([name, *cells(own)])
    show_table(["tpms-vdo", *HEADINGS], rows)


def jumps(data: Path) -> None:
    """Each device in turn has jumped, and the others are where they were."""
    first, later = halves(data / "ism-433")
    model, recordings, rows = model_of(first, first), dealt(later.values()), []
    for name in later:
        with moved(recordings, [JUMP_PPM * (each.device == name) for each in recordings]) as tested:
            pairs = zip(tested, outcomes(model, tested), strict=True)
            own = Counter(outcome for each, outcome in pairs if each.device == name)
        wrong = sum(own[other] for other in first if other != name)
        rows.append([name, own.total(), own[name], wrong, own["unsure"], own["unknown"]])
    rows.append(["All", *np.sum([row[1:] for row in rows], axis=0).tolist()])
    show_table(
        [f"Jumped {JUMP_PPM} ppm", "Transmissions", "Named", "Misnamed", "Unsure", "Unknown"], rows
    )


def freezer(data: Path) -> None:
    """The thermometer is enrolled from its first 15 files, alone and with the household."""
    first, later = halves(data / "ism-433")
    own = first["thermometer-wh5"] + later["thermometer-wh5"]
    others = [each for name in first if name != "thermometer-wh5" for each in first[name]]
    for company, name in ([], "alone"), (others, "with the household"):
        model = trained(own[:15] + company)
        verdicts, watch = list(rffi.identify(model, own[15:])), Watch(AlertRules())
        alerts = list(itertools.chain.from_iterable(map(watch.hear, verdicts)))
        tally = Counter(each["device"] or each["reason"] or each["status"] for each in verdicts)
        results.print(f"Enrolled {name}: {len(alerts)} alerts, from {dict(tally)}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.basicConfig(level=logging.ERROR)
    for experiment in household, tpms, jumps, freezer:
        if experiment.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            experiment(Path(sys.argv[1]))
