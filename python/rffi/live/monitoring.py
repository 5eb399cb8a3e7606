# SPDX-License-Identifier: GPL-3.0-or-later
"""Verdicts from a source, for as long as it sends."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

import pmt
from gnuradio import gr

from ..blocks.classifier import HEALTH_PORT, PORT
from ..blocks.identifier import identifier
from ..blocks.running import Runner
from ..errors import SettingError
from ..model import Model, Verdicts
from ..watching import AccessReports, AlertRules, Message, Outlet, Watch
from ..windowing import Segment
from .source import Source
from .troubles import Troubles

_HEALTH_SECONDS = 0.2


class Update(NamedTuple):
    verdicts: list[Message]  # each with the host's Unix time under `time`
    alerts: list[Message]
    reports: list[Message]
    health: Message


def monitor(
    model: str | os.PathLike | Model,
    source: Source,
    segment: Segment | None = None,
    any_receiver: bool = False,
    *,
    rules: AlertRules | None = None,
    report_period: float = 0,
    report_request: threading.Event | None = None,
    save_strangers: str | os.PathLike | None = None,
    outlets: Sequence[Outlet] = (),
    zmq_address: str | None = None,
    subscribers: Sequence[gr.basic_block] = (),
) -> Generator[Update, None, None]:
    """Yield an update for each batch of verdicts, and five a second when there are none.

    Verdicts, alerts and reports also go to the `outlets`, which are closed at the end, and to a
    ZMQ PUB Message Sink. `subscribers` are blocks with `verdicts` and `health` ports.
    """
    model, runner, troubles = Model.load(model), Runner[Verdicts](), Troubles()
    watch = Watch(rules or AlertRules(), model.card.devices)
    access = AccessReports(watch, report_period)
    sink = identifier(
        model,
        source.sample_rate,
        segment,
        on_verdicts=runner.put,
        frequency=source.frequency,
        live=source.is_live,
        receivers=() if any_receiver else source.receivers,
        save_strangers=save_strangers,
        runs=source.runs,
    )
    for block in subscribers:
        for port in PORT, HEALTH_PORT:
            runner.flowgraph.msg_connect(sink, port, block, port)
    if publisher := zmq_address and _zmq_publisher(zmq_address):
        runner.flowgraph.msg_connect(sink, PORT, publisher, "in")

    def checked_health() -> Message:
        troubles.say(health := sink.health())
        return health

    health, checked_at = sink.health(), 0.0
    with ExitStack() as stack:
        for outlet in outlets:
            stack.callback(outlet.close)
        for batch in stack.enter_context(closing(source.feed(sink, runner))):
            if sink.classifier.error:
                break
            now = {"time": time.time()}
            verdicts, alerts = [row | now for row in batch.rows()] if batch else [], []
            for verdict in verdicts:
                alerts += watch.hear(verdict)
                access.count(verdict)
            if time.monotonic() > checked_at + _HEALTH_SECONDS:
                health, checked_at = checked_health(), time.monotonic()
                alerts += watch.silences()
            reports = access.due()
            if report_request and report_request.is_set():
                report_request.clear()
                reports.append(access.report())
            for outlet in outlets:
                outlet.send(verdicts + alerts + reports)
            if publisher:
                for message in alerts + reports:
                    publisher.to_basic_block()._post(pmt.intern("in"), pmt.to_pmt(message))
            yield Update(verdicts, alerts, reports, health)
    if sink.classifier.error:
        raise sink.classifier.error
    yield Update([], [], [], checked_health())


def _zmq_publisher(address: str) -> gr.basic_block:
    from gnuradio import zeromq

    try:
        return zeromq.pub_msg_sink(address, 100, True)
    except RuntimeError as error:
        raise SettingError(
            f"{address}: {error}; give a free address, such as tcp://127.0.0.1:5556"
        ) from None
