# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi compare"""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import SettingError, TrainingError, needing_extra
from ..text import duration
from . import options
from .comparison_table import FIGURES, show_comparison
from .reading import Finder, with_reading_options
from .terminal import note

if TYPE_CHECKING:
    from ..evaluation.comparison import Comparison

_USUAL_SECONDS = 60


@with_reading_options
def compare(
    paths: options.Recordings,
    method: Annotated[
        list[str] | None, Option(help="As for `rffi train`; repeat it. By default, all.")
    ] = None,
    preset: Annotated[
        str | None, Option(help="A paper's experiments: kis, stft, or one, such as kis-ablation.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="One draw, and little training.")] = False,
    draws: Annotated[int | None, Option(help="Of the devices, each with its own seed.")] = None,
    enrolled: Annotated[
        list[str] | None,
        Option(metavar="COUNT|A,B,...", help="How many devices to enrol, or which; repeat it."),
    ] = None,
    strangers: Annotated[int | None, Option(help="How many; by default, all the others.")] = None,
    train_run: Annotated[list[str] | None, Option(help="By default, the first.")] = None,
    test_run: Annotated[list[str] | None, Option(help="By default, all the others.")] = None,
    later_bursts: Annotated[
        bool, Option("--later-bursts", help="Test on the end of the training run.")
    ] = False,
    samples: Annotated[int | None, Option(help="The most to use of a device in a run.")] = None,
    seed: options.Seed = 0,
    schedule: Annotated[float | None, options.SCHEDULE] = None,
    time_budget: options.TimeBudget = None,
    false_reject: options.FalseReject = 0.02,
    segment: options.SegmentMode = None,
    max_windows: options.MaxWindows = None,
    bfloat16: options.Bfloat16 = False,
    channel_plan: options.ChannelPlan = "",
    jobs: Annotated[int, Option(min=1, help="Draws to run at once.")] = 1,
    cache: Annotated[Path | None, Option(help="Where finished draws are kept.")] = None,
    as_json: options.Json = False,
    *,
    find: Finder,
) -> None:
    recordings = find(paths)
    with needing_extra("report"):
        from ..evaluation.comparison import Case, Comparison, Plan, presets_named

    def amended(plan: Plan) -> Comparison:
        cases = [Case(_count_or_names(text)) for text in enrolled or []] or plan.cases
        settings = _given(
            plan.settings,
            seed=seed,
            schedule=schedule,
            time_budget=time_budget,
            false_reject=false_reject,
            segment=segment,
            max_windows=max_windows,
            bfloat16=bfloat16,
            channel_plan=options.frequencies(channel_plan),
        )
        count = plan.cases[0].strangers if enrolled and strangers is None else strangers
        plan = _given(
            plan,
            methods=method and {text: text for text in method},
            cases=tuple(_given(case, strangers=count) for case in cases),
            draws=draws,
            settings=settings,
            train_runs=tuple(train_run or ()),
            test_runs=tuple(test_run or ()),
            later_bursts=later_bursts or (plan.later_bursts and not test_run),
            samples=samples,
        )
        return Comparison(recordings, plan, cache)

    if preset is None:
        if schedule is None and time_budget is None:
            time_budget = _USUAL_SECONDS / 10 if quick else _USUAL_SECONDS
            note(f"Each method gets {time_budget:g} s a draw; see --time-budget and --schedule.")
        comparison = amended(Plan(draws=1) if quick else Plan())
        _announce(comparison, jobs)
        _run(comparison, None, FIGURES, jobs, as_json)
        return

    presets = presets_named(preset)
    comparisons = {name: amended(p.quick() if quick else p.plan) for name, p in presets.items()}
    note("What the paper leaves open, and is chosen here:")
    for choice in dict.fromkeys(text for each in presets.values() for text in each.open_choices):
        note(f"- {choice}")
    for name, comparison in comparisons.items():
        note(f"{name}: {presets[name].title}")
        _announce(comparison, jobs)
    for name, comparison in comparisons.items():
        _run(comparison, name, presets[name].figures, jobs, as_json)


def _given(base: Any, **changes: object) -> Any:
    return replace(base, **{name: value for name, value in changes.items() if value is not None})


def _count_or_names(text: str) -> int | tuple[str, ...]:
    if "," in text:
        return tuple(name.strip() for name in text.split(",") if name.strip())
    try:
        return int(text)
    except ValueError:
        raise SettingError(
            f"--enrolled is '{text}', but must be a count, or names between commas"
        ) from None


def _announce(comparison: "Comparison", jobs: int) -> None:
    note(comparison.division.description)
    seconds = comparison.seconds_left()
    note(
        f"Draws: {len(comparison.draws)}, at {100 * comparison.plan.settings.schedule:g}% of the "
        f"schedule. Estimated time: {duration(seconds)}{', one at a time' if jobs > 1 else ''}."
    )


def _run(
    comparison: "Comparison", preset: str | None, figures: tuple[str, ...], jobs: int, as_json: bool
) -> None:
    done = []
    try:
        for draw, results in comparison.run(jobs):
            done.append((draw, results))
            note(f"Draw {len(done)} of {len(comparison.draws)}: {', '.join(draw.enrolled)}")
            for title, result in results.items():
                if result.problem:
                    note(f"  {title}: {result.problem}")
                if as_json:
                    facts = {"preset": preset, "method": title, **draw._asdict()}
                    print(
                        json.dumps(facts | result.figures | {"problem": result.problem}), flush=True
                    )
    except KeyboardInterrupt:
        note(f"Stopped. The same command goes on from {comparison.cache}.")
        raise
    if not any(result.figures for _, results in done for result in results.values()):
        raise TrainingError("no method gave a model, for the reasons above")
    if not as_json:
        show_comparison(preset or "Method", done, figures)
