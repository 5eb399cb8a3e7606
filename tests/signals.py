# SPDX-License-Identifier: GPL-3.0-or-later
"""Signals whose bursts are known by construction."""

from dataclasses import replace

import numpy as np
from gnuradio.filter import firdes
from gnuradio.rffi import simulation

# This seed's five oscillators lie at least 2 ppm apart.
SCENE = simulation.Scene(devices=5, runs=2, bursts=100, seed=21)
ENROLLED = ["device-1", "device-2", "device-3", "device-4"]
RATE, FREQUENCY = 5e6, 2.45e9

# The same oscillators in three kinds of device, which hop within 1 MS/s and overlap.
BAND = replace(
    SCENE,
    waveform="lora,fsk,ook",
    bursts=20,
    keying_flaws=True,
    channel_plan=(867.85e6, 868.1e6, 868.35e6, 868.6e6),
    overlap=0.2,
)

TONES = ENROLLED
BRIEF_METHODS = [
    "virtual-devices",
    "kis:epochs=2,open_epochs=3,mixup_beta=20",
    "stft-openmax:epochs=25",
    "softmax:epochs=2",
    "openmax:epochs=2",
    "dc-lstm:epochs=6",
    "stft-distance:epochs=25,fft_length=32,stft_hop=16",
]


class ToneScene(simulation.Scene):
    """Devices with carriers so strong and far apart that any method learns them in seconds."""

    def device(self, number):
        return replace(super().device(number), oscillator_ppm=100 * number - 270, leakage_dbc=-3)

    def receive(self, device, run):
        """Later runs are later bursts of the first, since brief training learns the channel."""
        longer = simulation.Scene.receive(replace(self, bursts=run * self.bursts), device, 1)
        return list(longer)[-2 * self.bursts - 1 :]


def noise(count, level_db=-40, seed=0):
    parts = np.random.default_rng(seed).normal(size=(2, count)) * 10 ** (level_db / 20) / 2**0.5
    return (parts[0] + 1j * parts[1]).astype(np.complex64)


def fsk(count, level_db=-20):
    tones = np.random.default_rng(count).choice([-0.14, 0.14], count // 13 + 1).repeat(13)
    return 10 ** (level_db / 20) * np.exp(2j * np.pi * tones[:count].cumsum())


def with_bursts(floor, spans, level_db=-20):
    """FSK bursts on top of `floor`, at each (start, count)."""
    samples = floor.copy()
    for start, count in spans:
        samples[start : start + count] += fsk(count, level_db)
    return samples


def first_day(device=1, bursts=8, scene=SCENE, run=1):
    """A simulated device's first bursts, ending on the last burst's last sample."""
    stretches = scene.receive(device, run)
    return np.concatenate([next(stretches)[0] for _ in range(2 * bursts)])


def second_day(device=1, bursts=8, scene=SCENE):
    return first_day(device, bursts, scene, run=2)


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples.astype(np.complex64).tofile(path)
    return path


def keyed(points, rng):
    """PSK with root-raised-cosine pulses."""
    symbols = np.zeros(3200, complex)
    symbols[::4] = np.exp(2j * np.pi * rng.integers(points, size=800) / points)
    return 0.3 * np.convolve(symbols, firdes.root_raised_cosine(1, 4, 1, 0.35, 45), "same")


def on_air(bursts, offset=0.0, noise_db=-42, seed=0):
    """With pauses between them, shifted by `offset` cycles per sample, and in noise."""
    samples = np.concatenate([np.append(np.zeros(3000), x) for x in [*bursts, []]])
    turns = offset * np.arange(len(samples))
    return (samples * np.exp(2j * np.pi * turns) + noise(len(samples), noise_db, seed)).astype("c8")


def for_format_1(name):
    """What the stored format-1 model of that name was tested on when it was made."""
    if name == "virtual-devices":
        return np.concatenate([second_day(number, 12) for number in range(1, 9)])
    if name == "virtual-devices-qpsk":
        rng = np.random.default_rng(1)
        offsets = 0.1, 0.101, 0.102
        return np.concatenate([on_air([keyed(4, rng) for _ in range(10)], f) for f in offsets])
    scene = ToneScene(bursts=20)
    return np.concatenate([x for number in range(1, 6) for x, _ in scene.receive(number, 2)[:8]])


def by_turns(senders, rounds, ppm=0.0, scene=SCENE, run=2):
    """The senders' bursts in turn. `ppm` moves the carriers: one figure, or one for each burst."""
    streams = {
        number: replace(scene, bursts=rounds * list(senders).count(number)).receive(number, run)
        for number in senders
    }
    waveform, parts = scene.waveform_of(1), []
    for number, move in np.broadcast(list(senders) * rounds, ppm):
        gap, burst = (next(streams[number])[0] for _ in range(2))
        cycles = 1e-6 * move * waveform.frequency / waveform.sample_rate
        parts += [gap, burst * np.exp(2j * np.pi * cycles * np.arange(len(burst)))]
    return np.concatenate([*parts, gap]).astype(np.complex64)
