# SPDX-License-Identifier: GPL-3.0-or-later
"""The Log and MQTT Sink blocks."""

import os

import pmt

from ..watching import LogFile, Outlet
from .message_sink import message_sink


class _outlet_sink(message_sink):
    """Takes verdicts, alerts, reports and health on `in`."""

    def __init__(self, name: str, outlet: Outlet) -> None:
        super().__init__(name, {"in": self.take})
        self._outlet = outlet

    def take(self, message: pmt.pmt_base | None) -> None:
        messages = list(self.dictionaries("in", message))
        try:
            self._outlet.send(messages)
        except OSError:
            self.missed += max(len(messages) - 1, 0)  # and one more where this is caught
            raise

    def start(self) -> bool:
        self._outlet.send([])
        return True

    def finish(self) -> None:
        self._outlet.close()


class log(_outlet_sink):
    """Appends a line for each message to NAME.jsonl or NAME.csv."""

    def __init__(self, path: str | os.PathLike) -> None:
        super().__init__("log", LogFile(path))


class mqtt_sink(_outlet_sink):
    """Publishes each message as JSON. The arguments are those of watching.mqtt.Publisher."""

    def __init__(
        self, broker: str, receiver: str = "", ca_file: str | None = None, prefix: str = "rffi"
    ) -> None:
        from ..watching.mqtt import Publisher  # paho-mqtt is an extra.

        self.publisher = Publisher(broker, receiver, ca_file, prefix)
        super().__init__("mqtt_sink", self.publisher)

    @property
    def delivered(self) -> int:
        return self.publisher.delivered

    @property
    def dropped(self) -> int:
        return self.publisher.dropped + self.missed
