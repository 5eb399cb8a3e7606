# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi simulate"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from . import options
from .terminal import note


def simulate(
    output: Annotated[Path, Option("-o", "--output", help="A new or empty folder.")],
    waveform: Annotated[
        str,
        Option(help="ofdm, lora, fsk, gfsk or ook; several, as in fsk,ook, make a mixed scene."),
    ] = "ofdm",
    devices: Annotated[int, Option(help="How many transmitters.")] = 6,
    runs: Annotated[int, Option(help="Each has its own channel, power and drift.")] = 2,
    bursts: Annotated[int, Option(help="For each device in each run.")] = 100,
    snr: Annotated[float, Option(help="In dB, before each run's change in power.")] = 20.0,
    continuous: Annotated[bool, Option("--continuous", help="Leave no gaps.")] = False,
    layout: Annotated[Literal["sigmf", "oracle"], Option("--format")] = "sigmf",
    seed: options.Seed = 0,
    keying_flaws: Annotated[
        bool, Option("--keying-flaws", help="Give FSK and OOK devices their own clocks and keying.")
    ] = False,
    oscillator: Annotated[
        Literal["crystal", "resonator", "handheld"],
        Option(help="How far carriers spread and wander."),
    ] = "crystal",
    channel_plan: options.ChannelPlan = "",
    hopping: Annotated[
        bool, Option(help="Draw a channel for each burst, or else give each device its own.")
    ] = True,
    sample_rate: Annotated[
        float | None, Option(help="The receiver's, if it is wider than the channels need.")
    ] = None,
    overlap: Annotated[
        float | None,
        Option(
            metavar="SHARE", help="Record all devices together, with so many bursts overlapping."
        ),
    ] = None,
) -> None:
    from .. import simulation  # SciPy's import would slow every other command.

    scene = simulation.Scene(
        waveform,
        devices,
        runs,
        bursts,
        snr,
        continuous,
        seed,
        keying_flaws,
        oscillator,
        options.frequencies(channel_plan),
        hopping,
        sample_rate,
        overlap,
    )
    simulation.simulate(output, scene, layout)
    together = 1 if overlap is None else devices
    note(
        f"Wrote {devices * runs // together} recordings of {bursts * together} simulated bursts "
        f"each to {output}."
    )
