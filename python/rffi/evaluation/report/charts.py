# SPDX-License-Identifier: GPL-3.0-or-later
"""The report's charts."""

import base64
import io
import warnings
from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from ...text import printable
from ..metrics import is_right, ranking_scores, share
from ..outcomes import NOBODY, Outcomes

_ENROLLED, _STRANGER = "#0072b2", "#d55e00"
_DEVICE_COLOURS = ["#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#b8a600", "#6a51a3", "#8c6d31"]
_MAP_POINTS = 1000
_STYLE = {
    "svg.fonttype": "none",  # the browser has the fonts for any name
    "svg.hashsalt": "rffi",
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def draw(outcomes: Outcomes) -> dict[str, str | None]:
    """Each chart as a data URL, or None where the bursts cannot give it."""
    charts = {"scores": _scores, "roc": _roc, "map": _map, "snr": _snr}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        return {name: _render(chart, outcomes) for name, chart in charts.items()}


def _render(chart: Callable[[Axes, Outcomes], bool], outcomes: Outcomes) -> str | None:
    figure = Figure((5.6, 4.2), layout="constrained")
    axes = figure.subplots()
    if not chart(axes, outcomes):
        return None
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=3, fontsize="small")
    figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def _sides(rows: np.ndarray) -> list[tuple[str, str, np.ndarray]]:
    stranger = rows["sender"] == NOBODY
    sides = ("enrolled", _ENROLLED, rows[~stranger]), ("strangers", _STRANGER, rows[stranger])
    return [side for side in sides if len(side[2])]


def _scores(axes: Axes, outcomes: Outcomes) -> bool:
    rows = outcomes.rows[np.isfinite(outcomes.rows["score"])]
    if not len(rows):
        return False
    threshold = outcomes.model.card.rule.threshold
    span = np.append(rows["score"], threshold)
    if 0 < 20 * span.min() < span.max():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        edges = np.geomspace(span.min(), span.max(), 51)
    else:
        edges = np.histogram_bin_edges(span, 50)
    for label, colour, own in _sides(rows):
        counts = np.histogram(own["score"], edges)[0]
        axes.stairs(counts / len(own), edges, fill=True, alpha=0.6, color=colour, label=label)
    axes.axvline(threshold, color="black", linestyle="--", label=f"threshold, {threshold:.3g}")
    axes.set(xlabel="score: higher is more foreign", ylabel="share of bursts")
    return True


def _roc(axes: Axes, outcomes: Outcomes) -> bool:
    rows = outcomes.rows
    own, strangers = ranking_scores(rows)
    if not (len(own) and len(strangers)):
        return False
    is_nearest = (rows["nearest"] == rows["sender"])[rows["sender"] != NOBODY]

    def accepted(scores: np.ndarray, limits: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(scores), limits, "right") / len(scores)

    ranked = np.sort(np.nan_to_num(np.concatenate([own, strangers])))
    limits = np.append(-np.inf, ranked[np.linspace(0, len(ranked) - 1, 1000).astype(int)])
    let_in = accepted(strangers, limits)
    axes.plot([0, 1], [0, 1], color="0.8")
    axes.plot(let_in, accepted(own, limits), color=_ENROLLED, label="ROC")
    rightly = accepted(np.where(is_nearest, own, np.inf), limits)
    axes.plot(let_in, rightly, "--", color=_STRANGER, label="nearest right too (OSCR)")
    threshold = np.array([outcomes.model.card.rule.threshold])
    axes.plot(accepted(strangers, threshold), accepted(own, threshold), "ko", label="threshold")
    axes.set(xlabel="strangers within the threshold", ylabel="enrolled within the threshold")
    return True


def _map(axes: Axes, outcomes: Outcomes) -> bool:
    rows = outcomes.rows[np.isfinite(outcomes.rows["score"])]
    if len(rows) < 10:
        return False
    rows = rows[:: -(-len(rows) // _MAP_POINTS)]
    virtual = outcomes.model.card.training.checks.virtual_fingerprints
    points = np.nan_to_num(np.array([*rows["fingerprint"], *virtual]))
    if not np.ptp(points, axis=0).any():
        return False
    perplexity = min(30, len(points) / 4)
    places = TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(points)
    real, invented = places[: len(rows)], places[len(rows) :]

    x, y = invented.T
    axes.scatter(x, y, s=14, marker="+", color="0.35", lw=0.8, zorder=2, label="virtual strangers")
    axes.scatter([], [], s=14, marker="x", color=_STRANGER, lw=0.8, label="strangers")
    axes.scatter([], [], s=10, color=_ENROLLED, label="enrolled")
    senders = np.array([recording.device for recording in outcomes.recordings])[rows["recording"]]
    for name in dict.fromkeys(senders.tolist()):
        own, number = real[senders == name], rows["sender"][senders == name][0]
        colour = _STRANGER if number == NOBODY else _DEVICE_COLOURS[number % len(_DEVICE_COLOURS)]
        x, y = own.T
        axes.scatter(x, y, s=10, marker="x" if number == NOBODY else "o", color=colour, lw=0.8)
        x, y = own[np.linalg.norm(own - np.median(own, axis=0), axis=1).argmin()]
        label = printable(name)[:24]
        axes.annotate(label, (x, y), (0, 9), textcoords="offset points", size="small", ha="center")
    axes.set(xticks=[], yticks=[], xmargin=0.1, ymargin=0.1)
    return True


def _snr(axes: Axes, outcomes: Outcomes) -> bool:
    rows = outcomes.rows[np.isfinite(outcomes.rows["snr_db"])]
    if not len(rows):
        return False
    width = max(1, round(np.ptp(rows["snr_db"]) / 12))
    for label, colour, own in _sides(rows):
        bins, right = np.round(own["snr_db"] / width) * width, is_right(own)
        centres = np.unique(bins)
        figures = filter(None, (share(right[bins == centre]) for centre in centres))
        value, low, high = np.array([(each.value, each.low, each.high) for each in figures]).T
        reach = [value - low, high - value]
        axes.errorbar(centres, value, reach, marker="o", capsize=3, color=colour, label=label)
    axes.set(xlabel="SNR, dB", ylabel="share of right verdicts", ylim=(-0.03, 1.03))
    return True
