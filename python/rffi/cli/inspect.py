# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi inspect"""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from ..decision import AdjustableRule
from ..errors import RecordingError, SettingError, needing_extra
from ..files import require_writable
from ..fingerprint.rule import FingerprintRule
from ..model import Card, Model
from ..recordings import Recording
from ..recordings.finder_rate import found_as_in_training, typical_bandwidth
from ..text import hertz
from .findings import show_advice, show_devices
from .reading import Finder, with_reading_options
from .terminal import note, results, show_facts, show_table

_MOST_REFUSALS = 20


@with_reading_options
def inspect(
    path: Annotated[
        Path, Argument(help="A model (NAME.onnx), a recording, or a folder of recordings.")
    ],
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw a recording's spectrogram and bursts.")
    ] = None,
    start: Annotated[float, Option(help="Where the drawing starts, in seconds.")] = 0,
    seconds: Annotated[float | None, Option(help="How much to draw; by default, all.")] = None,
    *,
    find: Finder,
) -> None:
    is_model = path.suffix.lower() == ".onnx"
    if plot:
        require_writable(plot, ".png")
        if is_model or path.is_dir():
            raise SettingError(f"{path}: --plot draws one recording; give its file")
    if is_model:
        _show_model(Model.load(path))
        return
    refusals: list[RecordingError] = []
    recordings = find(path, on_refusal=refusals.append if path.is_dir() else None)
    if path.is_dir() or len(recordings) > 1:
        _show_groups(recordings)
    else:
        _show_recording(recordings[0])
    for refusal in refusals[:_MOST_REFUSALS]:
        note(str(refusal))
    if refusals:
        raise RecordingError(f"files in {path} that cannot be read: {len(refusals)}")
    if plot:
        with needing_extra("report"):
            from ..evaluation.spectrogram import draw_spectrogram
        draw_spectrogram(replace(recordings[0], marks=None), plot, start, seconds or math.inf)
        note(f"Wrote {plot}.")


def _show_model(model: Model) -> None:
    card, windowing, training = model.card, model.card.windowing, model.card.training
    basis = "against an unknown class"
    if isinstance(card.rule, AdjustableRule):
        basis = f"for a false-reject rate of {card.rule.false_reject:g}"
    show_facts(
        {
            "Model": f"{model.id}, format {model.stored_format}",
            "Devices": ", ".join(card.devices),
            "Sample rate": hertz(card.sample_rate, "S/s"),
            "Frequency": hertz(card.frequency),
            "Band": "{:+.0f} to {:+.0f} Hz from the centre".format(*card.band_edges),
            "Receiver": "; ".join(each.describe() for each in card.receivers) or "not stated",
            "Segment mode": windowing.segment,
            **_finder_facts(card),
            "Windows": f"{windowing.window_length} samples, hop {windowing.hop}, "
            f"up to {windowing.max_windows} a verdict",
            **({} if isinstance(card.rule, FingerprintRule) else _network_facts(card)),
            "Threshold": f"{card.rule.threshold:.3g}, {basis}",
            "Training": f"{training.method}, seed {training.seed}, "
            f"{training.share_of_schedule:.1%} of its schedule",
            "Options": ",".join(f"{name}={value}" for name, value in training.options.items()),
        }
    )
    results.print()
    show_devices(model)
    show_advice(model)


def _finder_facts(card: Card) -> dict[str, str]:
    facts = {}
    if rate := card.windowing.finder_rate:
        facts["Finder rate"] = hertz(rate, "S/s")
    if isinstance(card.rule, FingerprintRule) and card.rule.channels:
        facts["Channel plan"] = ", ".join(map(hertz, card.rule.channels))
    return facts


def _network_facts(card: Card) -> dict[str, str]:
    stft = card.stft
    return {
        "Judges bursts of": f"{card.min_samples} samples and {card.min_snr_db} dB SNR or more",
        "Network input": f"STFT frames of FFT length {stft.fft_length}, hop {stft.hop}"
        if stft
        else "IQ samples",
        "Network size": f"{card.parameters:,} parameters, "
        f"{card.multiply_adds:,} multiply-adds a window",
    }


def _show_recording(recording: Recording) -> None:
    frequencies = dict.fromkeys(hertz(capture.frequency) for capture in recording.captures)
    show_facts(
        {
            "Recording": recording.path,
            "Device": recording.device or "no label",
            "Run": recording.run,
            "Format": recording.store.format,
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
    if not len(bursts := found_as_in_training(recording)):
        return "none; this is noise, or a signal that never pauses"
    text = f"{len(bursts)}, typically {np.median(bursts['sample_count']):.0f} samples long"
    if len(sound := bursts[np.isfinite(bursts["power_db"])]):
        text += f", {typical_bandwidth(sound) / 1e3:.0f} kHz wide"
    heights = bursts["snr_db"][np.isfinite(bursts["snr_db"])]
    return text + (f" and {np.median(heights):.1f} dB over the floor" if len(heights) else "")


def _show_groups(recordings: list[Recording]) -> None:
    groups = defaultdict(list)
    for each in recordings:
        tunings = {capture.frequency for capture in each.captures} or {None}
        frequency = hertz(tunings.pop()) if len(tunings) == 1 else "several"
        rate = hertz(each.sample_rate, "S/s")
        groups[each.device or "(no label)", each.run, each.store.format, rate, frequency].append(
            each
        )
    rows = [
        (
            *key,
            len(own),
            sum(each.sample_count for each in own),
            sum(each.marked for each in own) or "-",
        )
        for key, own in groups.items()
    ]
    headings = ["Device", "Run", "Format", "Sample rate", "Frequency", "Files", "Samples", "Marks"]
    show_table(headings, rows)
