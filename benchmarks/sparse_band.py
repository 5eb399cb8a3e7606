# SPDX-License-Identifier: GPL-3.0-or-later
"""A B210's whole band, in which 32 narrow devices use 1% of the time-frequency area."""

import sys
from dataclasses import replace

import numpy as np
import peers
from figures import trained
from gnuradio import blocks, gr, rffi
from gnuradio.rffi import simulation
from gnuradio.rffi.simulation import writing
from gnuradio.rffi.simulation.air import Band
from gnuradio.rffi.simulation.impairments import amplitude
from gnuradio.rffi.simulation.radio import Conditions, transmit

BAND = Band(56e6, 900e6, tuple(900e6 + 1.5e6 * (np.arange(32) - 15.5)))
SCENE = simulation.Scene("fsk,ook,lora", len(BAND.channels), bursts=30, keying_flaws=True)
SAMPLES, PASSES, AREA = 1 << 26, 4, 0.01


class SparseBand:
    """Each device is enrolled from a narrow recording of its own channel."""

    def __init__(self, folder):
        for number, channel in enumerate(BAND.channels, 1):
            own = replace(SCENE, channel_plan=(channel,))
            writing.write_sigmf(folder, number, 1, own.band, own.receive(number, 1))
        self.model = trained(rffi.find_recordings(folder))
        self.path, self.sent = folder / "band.cf32", 0
        x = self._air(np.random.default_rng(0))
        with self.path.open("wb") as file:
            for _ in range(PASSES):
                x.tofile(file)

    def _air(self, rng):
        waveforms = [SCENE.waveform_of(number + 1) for number in range(SCENE.devices)]
        duty = AREA * BAND.sample_rate / sum(each.width * each.sample_rate for each in waveforms)
        noise_db = 10 * np.log10(BAND.sample_rate / waveforms[0].sample_rate / 2) - SCENE.snr_db
        x = rng.standard_normal(2 * SAMPLES, np.float32).view(np.complex64) * amplitude(noise_db)
        for number, (waveform, channel) in enumerate(zip(waveforms, BAND.channels, strict=True), 1):
            own = replace(waveform, frequency=channel)
            burst = transmit(own, SCENE.device(number), Conditions.draw(rng), rng)
            burst = BAND.place(burst, waveform.sample_rate, channel)
            period = round(len(burst) / duty)
            for start in range(rng.integers(period), SAMPLES - len(burst), period):
                x[start : start + len(burst)] += burst
                self.sent += PASSES
        return (0.01 * x).astype(np.complex64)

    def rate(self):
        """Samples a second, from a stock File Source to a subscriber."""
        statuses = []
        identifier = rffi.identifier(
            self.model,
            BAND.sample_rate,
            frequency=BAND.frequency,
            on_verdicts=lambda batch: statuses.extend(batch.columns["status"]),
        )
        flowgraph, subscriber = gr.top_block(), blocks.message_debug()
        flowgraph.connect(peers.source(self.path), identifier)
        flowgraph.msg_connect(identifier, "verdicts", subscriber, "store")
        rate = peers.rate_of(flowgraph, self.path)
        if statuses.count("known") < 0.8 * self.sent:
            sys.exit(f"Only {statuses.count('known')} of the band's {self.sent} bursts were named.")
        return rate
