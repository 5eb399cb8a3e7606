# SPDX-License-Identifier: GPL-3.0-or-later
"""rffi monitor"""

import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from rich.console import Group
from rich.live import Live
from typer import Option

from .. import live
from ..blocks.roster import HEADINGS, Roster, describe_health
from ..model import Model
from ..text import family_name, megahertz, milliseconds, period
from ..watching import AlertRules, LogFile, Message, Outlet
from ..watching.messages import json_lines
from . import options
from .reading import RawFormat
from .terminal import count_statuses, note, results, stopping_as_on_ctrl_c, table

_STYLES = {"unknown": "bold white on red", "unsure": "dim"}
_ALERTS = {
    "stranger": "stranger {stranger} has sent {bursts} bursts",
    "silent": "{device} has been silent for {seconds:.0f} s",
}

_alerts, _outputs = (partial(Option, rich_help_panel=title) for title in ("Alerts", "Outputs"))


def monitor(
    model_path: options.ModelPath,
    spec: options.Source,
    as_json: options.Json = False,
    provider: options.Provider = "cpu",
    segment: options.SegmentMode = None,
    any_receiver: options.AnyReceiver = False,
    sample_rate: options.SourceRate = None,
    frequency: options.SourceFrequency = None,
    gain: options.Gain = None,
    antenna: options.Antenna = None,
    ppm: options.Ppm = None,
    raw_format: RawFormat = None,
    repeats: Annotated[
        int, _alerts(help="Bursts of a stranger that make an alert.")
    ] = AlertRules.repeats,
    hold_off: Annotated[
        float, _alerts(help="Seconds before the same alert comes again.")
    ] = AlertRules.hold_off,
    silent_after: Annotated[
        float, _alerts(help="Seconds of silence that make an alert; 0 for never.")
    ] = AlertRules.silent_after,
    mute: Annotated[
        list[str] | None, _alerts(help="A device's name or a stranger's number; repeat it.")
    ] = None,
    report_every: Annotated[
        float, _alerts(help="Seconds between access reports. SIGUSR1 asks for one.")
    ] = 0,
    events: Annotated[
        bool, _outputs("--events", help="Write alerts and reports as JSON lines.")
    ] = False,
    save_strangers: options.SaveStrangers = None,
    log: Annotated[
        Path | None, _outputs(help="Append all messages to NAME.jsonl or NAME.csv.")
    ] = None,
    zmq: Annotated[str | None, _outputs(metavar="ADDRESS", help="Publish them as PMTs.")] = None,
    mqtt: Annotated[
        str | None, _outputs(metavar="URL", help="Publish them to mqtts://HOST or mqtt://HOST.")
    ] = None,
    mqtt_ca: Annotated[
        str | None, _outputs(metavar="FILE", help="The broker's certificate authority.")
    ] = None,
    name: Annotated[
        str, _outputs(help="This receiver's name for MQTT; by default the host's.")
    ] = "",
) -> None:
    model = Model.load(model_path, provider)
    rules = AlertRules(repeats, hold_off=hold_off, silent_after=silent_after, mute=mute or ())
    outlets: list[Outlet] = [LogFile(log)] if log else []
    if mqtt:
        from ..watching.mqtt import Publisher

        outlets.append(Publisher(mqtt, name, mqtt_ca))
    request = threading.Event()
    signal.signal(signal.SIGUSR1, lambda number, frame: request.set())
    source = live.open_source(
        spec,
        model,
        sample_rate=sample_rate,
        frequency=frequency,
        gain_db=gain,
        antenna=antenna,
        ppm=ppm,
        raw_format=raw_format,
    )
    updates = live.monitor(
        model,
        source,
        segment,
        any_receiver,
        rules=rules,
        report_period=report_every,
        report_request=request,
        save_strangers=save_strangers,
        outlets=outlets,
        zmq_address=zmq,
    )
    shown = (
        as_json_lines(updates, as_json, events)
        if as_json or events
        else _in_table(updates, Roster(model.card.devices))
    )
    statuses: Counter[str] = Counter()
    health: dict[str, Any] = {"shed": 0, "overflows": 0}
    with stopping_as_on_ctrl_c(), suppress(KeyboardInterrupt), closing(updates), closing(shown):
        for update in shown:
            statuses.update(verdict["status"] for verdict in update.verdicts)
            health = update.health
            for event in update.alerts + update.reports:
                note(_in_words(event))
    note(
        f"Verdicts: {count_statuses(statuses)}. Bursts shed: {health['shed']}. "
        f"Overflows: {health['overflows']}."
    )


def as_json_lines(
    updates: Iterator[live.Update], verdicts: bool = True, events: bool = False
) -> Generator[live.Update, None, None]:
    for update in updates:
        if messages := update.verdicts * verdicts + (update.alerts + update.reports) * events:
            sys.stdout.write(json_lines(messages))
            sys.stdout.flush()
        yield update


def _in_words(event: Message) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(event["time"]))
    if "alert" in event:
        unnamed = {} if event["stranger"] else {"stranger": "with no number"}
        words = _ALERTS[event["alert"]].format_map(event | unnamed)
        return f"{clock} ALERT: {words}{_where_to_find(event) if 'bursts' in event else ''}."
    devices = ", ".join(each["device"] for each in event["devices"]) or "nobody"
    absent, strangers = len(event["absent"]), len(event["strangers"])
    return f"{clock} Access report: heard {devices}; absent: {absent}; strangers: {strangers}."


def _where_to_find(alert: Message) -> str:
    facts = [
        alert["burst_freq"] is not None and f"{megahertz(alert['burst_freq'])} MHz",
        alert["family"] and family_name(alert["family"]),
        alert["symbol_rate"] and f"{alert['symbol_rate']:,.0f} Bd",
        alert["burst_seconds"] and f"{milliseconds(alert['burst_seconds'])} long",
        alert["power_db"] is not None and f"{alert['power_db']:.0f} dBFS",
        f"every {period(alert['interval'])}" if alert["interval"] else "in one transmission",
    ]
    return f": {', '.join(fact for fact in facts if fact)}"


def _in_table(updates: Iterator[live.Update], roster: Roster) -> Generator[live.Update, None, None]:
    health: dict[str, Any] = {}

    def drawn() -> Group:
        rows = roster.rows()
        grid = table(HEADINGS, [row.cells for row in rows])
        for line, row in zip(grid.rows, rows, strict=True):
            line.style = _STYLES.get(row.status)
        return Group(grid, describe_health(health) if health else "")

    try:
        with Live(console=results, get_renderable=drawn, transient=True):
            for update in updates:
                health = update.health
                for verdict in update.verdicts:
                    roster.add(verdict)
                yield update
    finally:
        if health:
            results.print(drawn())
