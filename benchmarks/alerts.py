# SPDX-License-Identifier: GPL-3.0-or-later
"""Alerts, strangers' numbers and claims, on twelve simulated devices within one run.

alerts.py [FIRST_SEED [DRAWS]]
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import joblib
import numpy as np
import pmt
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import rffi_python, simulation, training
from gnuradio.rffi.cli.terminal import show_table
from gnuradio.rffi.watching import AlertRules, Watch

ENROLLED, STRANGERS = range(1, 13), range(13, 16)
TRAINING_BURSTS, QUIET_BURSTS = 100, 17_000
SECONDS_A_BURST = 5  # twelve nodes that send once a minute
# The rate is for another day. Within a run, the second rejects about 2%.
FALSE_REJECTS = (0.02, 0.1)


class Air:
    """Each device's bursts of the enrolment run, from where the training ones end."""

    def __init__(self, folder, seed):
        self.folder, self.rng = folder, np.random.default_rng(seed)
        scene = simulation.Scene(devices=len(ENROLLED), runs=1, bursts=TRAINING_BURSTS, seed=seed)
        simulation.simulate(folder / "train", scene)
        model = training.train(training.collect_bursts(rffi.find_recordings(folder / "train")))
        self.models = [rffi.calibrate(model, rate) for rate in FALSE_REJECTS]
        endless = replace(scene, bursts=10**6)
        self.streams = {
            number: islice(endless.receive(number, 1), 2 * TRAINING_BURSTS, None)
            for number in [*ENROLLED, *STRANGERS]
        }

    def send(self, number):
        """The quiet before a burst, and the burst."""
        return next(self.streams[number])[0], next(self.streams[number])[0]

    def turns(self, senders, rounds):
        return np.concatenate([self.rng.permutation(senders) for _ in range(rounds)]).tolist()

    def recorded(self, senders):
        with (path := self.folder / f"{len(senders)}.cf32").open("wb") as file:
            for number in senders:
                np.concatenate(self.send(number)).astype(np.complex64).tofile(file)
        return rffi.find_recordings(path, sample_rate=5e6)


def alerting(air):
    """A day of enrolled devices, and then a stranger among them for 50 rounds."""
    quiet = air.turns(ENROLLED, QUIET_BURSTS // len(ENROLLED) + 1)[:QUIET_BURSTS]
    senders = quiet + air.turns([*ENROLLED, STRANGERS[0]], 50)
    day = air.recorded(senders)
    return [alerts_on(list(rffi.identify(model, day)), senders, model) for model in air.models]


def alerts_on(verdicts, senders, model):
    place, alerts = 0, []
    watch = Watch(AlertRules(), model.card.devices, clock=lambda: place * SECONDS_A_BURST)
    for place, verdict in enumerate(verdicts):
        alerts += [place for _ in watch.hear(verdict) + watch.silences()]
    later = [each for each in alerts if each >= QUIET_BURSTS]
    first = senders[: later[0] + 1].count(STRANGERS[0]) if later else np.nan
    own = [v["status"] for v, sender in zip(verdicts, senders, strict=True) if sender in STRANGERS]
    return {
        "False strangers": sum(v["status"] == "unknown" for v in verdicts[:QUIET_BURSTS]),
        "False alerts": len(alerts) - len(later),
        "Stranger unknown": own.count("unknown") / len(own),
        "Its alerts": len(later),
        "At burst": first,
        "One within 10": len(later) == 1 and first <= 10,
    }


def numbering(air):
    """Three strangers come, leave while 600 other bursts pass, and return; twice."""
    senders = []
    for _ in range(3):
        senders += air.turns([*ENROLLED, *STRANGERS], 20) + air.turns(ENROLLED, 50)
    day = air.recorded(senders)
    return [numbers_in(air, day, senders, model) for model in air.models]


def numbers_in(air, day, senders, model):
    verdicts = list(rffi.identify(model, day, save_strangers=air.folder / model.id))
    pairs = Counter(
        (sender, v["stranger"])
        for v, sender in zip(verdicts, senders, strict=True)
        if sender in STRANGERS and v["stranger"]
    )
    numbers = {}
    for (sender, number), _ in pairs.most_common():
        if sender not in numbers and number not in numbers.values():
            numbers[sender] = number
    kept = sum(pairs[pair] for pair in numbers.items())
    sender, number = next(iter(numbers.items()))
    saved = rffi.find_recordings(air.folder / model.id, devices=[f"stranger-{number}"])
    again = rffi.identify(rffi.enroll(model, saved), air.recorded([sender] * 50))
    return {
        "Own number": kept / sum(each in STRANGERS for each in senders),
        "Of the unknown": kept / pairs.total(),
        "Known once enrolled": np.mean([v["device"] == f"stranger-{number}" for v in again]),
    }


def impostor_share(air, model, claims, pool):
    identifier, store = rffi.pdu_identifier(model, pool=pool), blocks.message_debug()
    flowgraph, block = gr.top_block(), identifier.to_basic_block()
    flowgraph.msg_connect(identifier, "verdicts", store, "store")
    for sender, claimed in claims:
        samples = air.send(sender)[1].astype(np.complex64)
        metadata = pmt.to_pmt({"claimed": f"device-{claimed}"})
        block._post(
            pmt.intern("pdus"), pmt.cons(metadata, pmt.init_c32vector(len(samples), samples))
        )
    block._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1)))
    flowgraph.run()
    assert store.num_messages() == len(claims)
    return np.mean(
        [
            rffi_python.as_dictionary(store.get_message(n))["status"] == "impostor"
            for n in range(len(claims))
        ]
    )


def claiming(air):
    """Every device claims every other's name, four times in a row."""
    cases = {
        "Honest": [(each, each) for each in air.turns(ENROLLED, 40)],
        "Enrolled liar": [(a, b) for a in ENROLLED for b in ENROLLED if a != b for _ in range(4)],
        "Lying stranger": [(a, b) for a in STRANGERS for b in ENROLLED for _ in range(4)],
    }
    return [
        {
            f"{name}{', pool 4' * (pool > 1)}": impostor_share(air, model, claims, pool)
            for pool in (1, 4)
            for name, claims in cases.items()
        }
        for model in air.models
    ]


def draw(seed):
    """For each experiment, its figures at each rate."""
    with tempfile.TemporaryDirectory() as folder:
        air = Air(Path(folder), seed)
        return [each for experiment in (alerting, numbering, claiming) for each in experiment(air)]


def main(first_seed=0, draws=10):
    seeds = range(int(first_seed), int(first_seed) + int(draws))
    tables = zip(*joblib.Parallel(-1)(map(joblib.delayed(draw), seeds)), strict=True)
    for own, rate in zip(tables, cycle(FALSE_REJECTS)):
        values = np.array([list(each.values()) for each in own], float)
        rows = zip([*seeds, "Mean"], [*values, np.nanmean(values, axis=0)], strict=True)
        cells = [[name, *(f"{x:.3g}" for x in row)] for name, row in rows]
        show_table([f"Seed, at {rate:.0%}", *own[0]], cells)


if __name__ == "__main__":
    main(*sys.argv[1:])
