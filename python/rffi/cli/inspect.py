# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi inspect"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

from ..model import Model
from ..model.rules import CalibratedRule
from ..recordings import Recording, find_recordings, read_windows
from ..text import hertz
from ..windowing import Windowing
from . import options
from .findings import show_advice, show_devices
from .terminal import results, show_facts, table


def inspect(
    path: Annotated[
        Path, Argument(help="A model (NAME.onnx), a recording, or a folder of recordings.")
    ],
    sample_rate: options.SampleRate = None,
    frequency: options.Frequency = None,
    raw_format: options.RawFormat = None,
) -> None:
    """Show what a model holds, or what is understood of recordings."""
    if path.suffix.lower() == ".onnx":
        _show_model(Model.load(path))
        return
    recordings = find_recordings(
        path, sample_rate=sample_rate, frequency=frequency, raw_format=raw_format
    )
    if path.is_dir():
        _show_folder(recordings)
    else:
        _show_recording(recordings[0])


def _show_model(model: Model) -> None:
    card, windowing, training = model.card, model.card.windowing, model.card.training
    stft, basis = card.stft, "against an unknown class"
    if isinstance(card.rule, CalibratedRule):
        basis = f"for a false-reject rate of {card.rule.false_reject:g}"
    show_facts(
        {
            "Model": f"{model.id}, format {card.format_version}",
            "Devices": ", ".join(card.devices),
            "Sample rate": hertz(card.sample_rate, "S/s"),
            "Frequency": hertz(card.frequency),
            "Band": "{:+.0f} to {:+.0f} Hz from the centre".format(*card.band_edges),
            "Receiver": "; ".join(each.describe() for each in card.receivers) or "not stated",
            "Segment mode": windowing.segment,
            "Windows": f"{windowing.window_length} samples, hop {windowing.hop}, "
            f"up to {windowing.max_windows} a verdict",
            "Judges bursts of": f"{card.min_samples} samples and {card.min_snr_db} dB SNR or more",
            "Network input": f"STFT frames of FFT length {stft.fft_length}, hop {stft.hop}"
            if stft
            else "IQ samples",
            "Network size": f"{card.parameters:,} parameters, "
            f"{card.multiply_adds:,} multiply-adds a window",
            "Threshold": f"{card.rule.threshold:.3g}, {basis}",
            "Training": f"{training.method}, seed {training.seed}, "
            f"{training.share_of_schedule:.1%} of its schedule",
            "Options": ",".join(f"{name}={value}" for name, value in training.options.items()),
        }
    )
    results.print()
    show_devices(model)
    show_advice(model)


def _show_recording(recording: Recording) -> None:
    frequencies = dict.fromkeys(hertz(capture.frequency) for capture in recording.captures)
    show_facts(
        {
            "Recording": recording.path,
            "Device": recording.device,
            "Run": recording.run,
            "Datatype": recording.datatype.name,
            "Samples": recording.sample_count,
            "Sample rate": hertz(recording.sample_rate, "S/s"),
            "Frequency": ", ".join(frequencies) or hertz(None),
            "Receiver": recording.receiver.describe() if recording.receiver else "not stated",
            "Bursts": _describe_bursts(recording),
        }
    )


def _describe_bursts(recording: Recording) -> str:
    if recording.sample_rate is None:
        return "give --sample-rate to look for them"
    bursts = np.array([records[-1].copy() for _, records in read_windows(recording, Windowing())])
    if not len(bursts):
        return "none; this is noise, or a signal that never pauses"
    text = f"{len(bursts)}, typically {np.median(bursts['sample_count']):.0f} samples long"
    heights = bursts["snr_db"][np.isfinite(bursts["snr_db"])]
    return text + (f" and {np.median(heights):.1f} dB over the floor" if len(heights) else "")


def _show_folder(recordings: list[Recording]) -> None:
    groups = defaultdict(list)
    for recording in recordings:
        key = recording.device, recording.run, hertz(recording.sample_rate, "S/s")
        groups[key].append(recording.sample_count)
    rows = [(*key, len(counts), sum(counts)) for key, counts in groups.items()]
    results.print(table(["Device", "Run", "Sample rate", "Files", "Samples"], rows))
