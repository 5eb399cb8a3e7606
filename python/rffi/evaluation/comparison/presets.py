# SPDX-License-Identifier: GPL-3.0-or-later
"""The two papers' experiments."""

from dataclasses import dataclass, replace
from typing import get_args

from ...errors import SettingError
from ...model.rules.activations import Distance
from ...training import Settings
from .plan import Case, Plan


@dataclass(frozen=True)
class Preset:
    title: str
    plan: Plan
    figures: tuple[str, ...]  # the columns that the paper has
    open_choices: tuple[str, ...]
    quick_schedule: float

    def quick(self) -> Plan:
        settings = replace(self.plan.settings, schedule=self.quick_schedule)
        return replace(self.plan, draws=1, settings=settings)


# Both papers judge single windows, cut end to end from a recording.
_EACH_WINDOW = Plan(settings=Settings(segment="continuous", max_windows=1), later_bursts=True)

_KIS_PLAN = replace(_EACH_WINDOW, samples=2000 * 128, test_share=0.1, validation_share=2 / 9)
_FIRST_FIVE = replace(_KIS_PLAN, cases=(Case(3, 2),), in_order=True, draws=1)
_KIS_CHOICES = (
    "the run: the first by name, unless --train-run says otherwise",
    "the split of each device's first 2,000 windows is by time: 70% train, 20% validate, 10% test",
    "the best epoch is picked on enrolled devices and virtual strangers, never on a real stranger",
    "batch norm is on the input alone, which matches the paper's count of parameters",
    "each window is scaled to unit power, and distillation uses softmax(logits / 2)",
)

_STFT_PLAN = replace(
    _EACH_WINDOW, samples=7000 // 6 * 768, test_share=0.5, validation_share=0.1, draws=3
)
_STFT_CHOICES = (
    "the data: the paper's is not public, so 1,166 slices of each device, from one run",
    "the first half trains, and its last tenth picks the best epoch; the second half tests",
    "frames are magnitudes under a Hann taper, scaled to unit power",
    "16, 32, 32 and 32 filters of 3x3; Adam at 0.001, batches of 64, 50 epochs",
    "the distance is cosine plus Euclidean / 200; a hard threshold is set for 2% false rejects",
    "three draws of the devices; the paper's TCNN is not described, and is left out",
)


def _kis(title: str, plan: Plan, *more_choices: str) -> Preset:
    figures = "closed_set", "aks", "aus", "class_accuracy", "f1"
    costs = "parameters", "multiply_adds", "epoch_seconds"
    return Preset(title, plan, figures + costs, _KIS_CHOICES + more_choices, 0.02)


def _stft(title: str, methods: dict[str, str], *unseen: int) -> Preset:
    cases = tuple(Case(6 - count, count) for count in unseen)
    plan = replace(_STFT_PLAN, methods=methods, cases=cases)
    return Preset(title, plan, ("closed_set", "aks", "aus", "accuracy"), _STFT_CHOICES, 0.1)


PRESETS = {
    "kis-distillation": _kis(
        "The weight of distillation",
        replace(
            _FIRST_FIVE,
            methods={f"weight {w}": f"kis:distillation={w}" for w in (0, 0.05, 0.1, 0.5)},
        ),
    ),
    "kis-ablation": _kis(
        "What each part adds",
        replace(
            _FIRST_FIVE,
            methods={
                "stage 1 alone": "kis:open_epochs=0",
                "K + 1 outputs": "kis:mixup_share=0,distillation=0",
                "no mixup": "kis:mixup_share=0",
                "no distillation": "kis:distillation=0",
                "kis": "kis",
            },
        ),
        "stage 1 alone has no unknown class, and rejects as softmax does",
    ),
    "kis-comparison": _kis(
        "Against the baselines",
        replace(
            _KIS_PLAN,
            methods={name: name for name in ("softmax", "openmax", "dc-lstm", "dml", "kis")},
            cases=(Case(3, 1), Case(4, 1), Case(5, 1)),
            draws=15,
        ),
        "the baselines train for 350 epochs; dc-lstm and dml are reconstructions",
        "softmax's threshold is set for 2% false rejects, and OpenMax's tails have 20 distances",
    ),
    "stft-input": _stft(
        "IQ against STFT", {"IQ": "stft-openmax:input=iq", "STFT": "stft-openmax"}, 0
    ),
    "stft-distances": _stft(
        "Distances, and a hard threshold",
        {name: f"stft-openmax:distance={name}" for name in get_args(Distance)}
        | {"hard threshold": "stft-distance"},
        3,
    ),
    "stft-tail": _stft(
        "Tail size", {f"tail {n}": f"stft-openmax:tail_size={n}" for n in range(10, 61, 10)}, 1
    ),
    "stft-openness": _stft("Openness", {"stft-openmax": "stft-openmax"}, 1, 2, 3, 4),
}


def presets_named(name: str) -> dict[str, Preset]:
    """One preset, or with `kis` or `stft` all of that paper's."""
    found = {key: each for key, each in PRESETS.items() if name in (key, key.partition("-")[0])}
    if not found:
        choices = ", ".join(["kis", "stft", *PRESETS])
        raise SettingError(f"the preset is '{name}', but must be one of {choices}")
    return found
