# SPDX-License-Identifier: GPL-3.0-or-later
"""Cards of earlier formats, as cards of the present one."""

import math
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from ..bursts import Bursts
from ..decision import CalibratedRule
from ..fingerprint.kind import Enrolment, Kind, Profile
from ..fingerprint.rule import FingerprintRule
from ..fingerprint.scatter import listed
from ..fingerprint.template.alignment import ENVELOPE_FEATURES, Lags, Statistics
from ..fingerprint.template.reader import Template, TemplateReader
from ..receiver import Receiver, Run
from .card import FORMAT_VERSION, Card
from .network import Network

_Json = dict[str, Any]


def from_format_1(card: _Json, network: Network) -> Card:
    """The neural methods' cards are as they were. The default's becomes one kind."""
    card = card | {"format_version": FORMAT_VERSION}
    if card["rule"]["kind"] == "mahalanobis":
        rule = _fingerprint_rule(card, network)
        checks = card["training"].get("checks", {})
        checks["virtual_fingerprints"] = _fingerprints(
            checks.get("virtual_fingerprints"), card, rule
        )
        limits = {"parameters": 0, "multiply_adds": 0, "min_samples": 0, "min_snr_db": None}
        card |= {"rule": msgspec.to_builtins(rule), **limits}
    return msgspec.convert(card, Card)


def _fingerprint_rule(card: _Json, network: Network) -> FingerprintRule:
    """Format 1 had offsets in cycles per sample, and one spread for all devices."""
    old, rate = card["rule"], card["sample_rate"]
    units = np.array([rate] + [1] * (len(old["traits"]) - 1))
    weights, drift, scatter, noise = (
        np.array([trait[key] for trait in old["traits"]], float)
        for key in ("weight", "drift", "scatter", "noise")
    )
    deviations, errors = np.sqrt(drift) * units, np.sqrt(scatter) * units
    reader = TemplateReader(
        "any",
        _template(old["fingerprinter"], card["windowing"]["window_length"], network),
        [trait["name"].lower().replace(" ", "_") for trait in old["traits"]],
        np.square(errors).tolist(),
        (noise * units[:, None] ** 2).tolist(),
        old["usual_misfit"],
        old["usual_samples"],
        old["usual_noise"],
        card["min_samples"],
        card["min_snr_db"],
        most_clipping=1.0,  # It did not record how its enrolment clipped.
    )
    receivers = msgspec.convert(card.get("receivers", []), list[Receiver])
    enrolments, runs = [], dict[str, list[np.ndarray]]()
    for each in old["enrolments"] + old["revoked"]:
        mean, count = np.array(each["mean"], float) * units, each["count"]
        runs.setdefault(each["device"], []).append(mean)
        enrolments.append(
            Enrolment(
                each["device"],
                each["run"],
                count,
                count,
                1,
                each["set_aside"],
                listed(mean),
                listed(0 * errors),
                listed(errors),
                Run.of("", receivers[0]).receiver if receivers else None,
            )
        )
    profiles = [
        Profile(
            name,
            listed(np.ma.masked_invalid(own).mean(axis=0).filled(np.nan)),
            deviations.tolist(),
            errors.tolist(),
            [0.0] * len(errors),
        )
        for name, own in runs.items()
    ]
    # Its drift held both the enrolment's and the later burst's.
    kind = Kind(
        "any-1",
        reader,
        enrolments,
        listed(deviations / math.sqrt(2)),
        listed(weights),
        profiles,
        weights.tolist(),
    )

    calibration = msgspec.convert(old | {"kind": "CalibratedRule"}, CalibratedRule)
    leeway = calibration.threshold / float(kind.limits(calibration.false_reject).max())
    return FingerprintRule(
        rate,
        card["frequency"],
        list(dict.fromkeys(each["device"] for each in old["enrolments"])),
        [replace(kind, leeway=leeway)],
        calibration_bursts=calibration.calibration_bursts,
        false_reject=calibration.false_reject,
    )


def _template(fingerprinter: _Json, window_length: int, network: Network) -> Template:
    """Only the graph knew the exponent of the sharp correlations, so it is asked."""
    products = fingerprinter["aligner"]["sharp_lags"]
    steps = np.arange(window_length)
    probe = ((1 + steps % 3 / 4) * np.exp(1j * steps**1.1)).astype(np.complex64)[None]
    expected = network.features(probe)[0, 2 * window_length : -ENVELOPE_FEATURES]

    def mismatch(lags: Lags) -> float:
        found = Statistics.of(Bursts.of([probe]), lags)
        return float(np.abs(found.correlations[0, found.plain :].view(np.float32) - expected).sum())

    candidates = [
        Lags(exponent, [product // exponent for product in products])
        for exponent in range(1, 9)
        if all(product % exponent == 0 for product in products)
        and max(products, default=0) // exponent <= window_length - 16
    ]
    best = min(candidates, key=mismatch)
    if not mismatch(best) < 1e-2:
        raise ValueError("its graph is not the default method's")
    return msgspec.convert(
        fingerprinter | {"aligner": fingerprinter["aligner"] | best._asdict()}, Template
    )


def _fingerprints(old: list | None, card: _Json, rule: FingerprintRule) -> list:
    """They were each trait times the root of its precision."""
    if not old:
        return []
    scales = [math.sqrt(t["weight"] / (t["drift"] + t["scatter"])) for t in card["rule"]["traits"]]
    values = np.array(old) / scales
    values[:, 0] *= rule.sample_rate
    return np.nan_to_num(rule.kinds[0].fingerprints(values, 0)).round(4).tolist()
