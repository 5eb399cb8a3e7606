# SPDX-License-Identifier: GPL-3.0-or-later
"""Publishing to an MQTT broker, which may be slow or away."""

import json
import logging
import os
import re
import socket
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from ..errors import SettingError, needing_extra
from .messages import Message, kind_of

with needing_extra("mqtt"):
    from paho.mqtt import client as mqtt
    from paho.mqtt.enums import CallbackAPIVersion

log = logging.getLogger(__name__)

_PORTS = {"mqtts": 8883, "mqtt": 1883}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The last tenth of the room is kept for what matters more than verdicts.
MOST_WAITING, _MOST_VERDICTS_WAITING = 10_000, 9_000
_FLUSH_SECONDS = 2


class Publisher:
    """Sends JSON at QoS 1 to `prefix/receiver/verdicts`, `alerts`, `reports` and `health`.

    `broker` is mqtts://HOST[:PORT], or mqtt:// for no TLS. The receiver's name defaults to the
    host's. Credentials come from RFFI_MQTT_USERNAME and RFFI_MQTT_PASSWORD, and a client's
    certificate from RFFI_MQTT_CERTIFICATE and RFFI_MQTT_KEY. After close(), each message is
    counted in `delivered` or in `dropped`.
    """

    def __init__(
        self, broker: str, receiver: str = "", ca_file: str | None = None, prefix: str = "rffi"
    ) -> None:
        self._host, self._port, self._has_tls = _parse(broker)
        self._receiver, self._ca_file = receiver or socket.gethostname(), ca_file
        if not re.fullmatch(r"[^+#$\0][^+#\0]{0,255}", prefix) or not prefix.isprintable():
            raise SettingError(
                f"the topic prefix '{prefix}' must be text with no +, # or leading $"
            )
        self._topic = f"{prefix}/{quote(self._receiver, safe='', errors='backslashreplace')[:1024]}"
        self.sent = self.delivered = self.dropped = 0
        self._changed, self._trouble = threading.Condition(), ""
        self._client: mqtt.Client | None = None
        self._new_client()  # to find bad settings now

    def send(self, messages: Sequence[Message]) -> None:
        """Never waits for the network. The first call, even with no messages, connects."""
        if not (client := self._client):
            client = self._client = self._new_client()
            client.loop_start()
        for message in messages:
            kind = kind_of(message)
            with self._changed:
                self.sent += 1
                if self._waiting() > (
                    _MOST_VERDICTS_WAITING if kind == "verdicts" else MOST_WAITING
                ):
                    self.dropped += 1
                    continue
            added = {"receiver": self._receiver, "sequence": self.sent}
            payload = json.dumps({"time": time.time()} | message | added)
            if (
                client.publish(f"{self._topic}/{kind}", payload, qos=1).rc
                == mqtt.MQTT_ERR_QUEUE_SIZE
            ):
                with self._changed:
                    self.dropped += 1

    def close(self) -> None:
        if not (client := self._client):
            return
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting(), _FLUSH_SECONDS)
            self.dropped += self._waiting()
            self._client = None
        client.disconnect()
        # Its thread may be stuck on a broker that does not answer.
        ender = threading.Thread(target=client.loop_stop, daemon=True)
        ender.start()
        ender.join(0.5)
        log.log(
            logging.WARNING if self.dropped else logging.INFO,
            "MQTT messages: %d delivered, %d dropped.",
            self.delivered,
            self.dropped,
        )

    def _waiting(self) -> int:
        return self.sent - self.delivered - self.dropped

    def _new_client(self) -> mqtt.Client:
        # Version 5, since only there does a broker say that it refuses a message.
        client = mqtt.Client(CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
        if username := os.environ.get("RFFI_MQTT_USERNAME"):
            if not self._has_tls and self._host not in _LOOPBACK:
                raise SettingError(
                    f"the password would go to {self._host} in the clear; use mqtts://"
                )
            client.username_pw_set(username, os.environ.get("RFFI_MQTT_PASSWORD"))
        if self._has_tls:
            own = (os.environ.get(f"RFFI_MQTT_{name}") or None for name in ("CERTIFICATE", "KEY"))
            try:
                client.tls_set(self._ca_file or None, next(own), next(own))
            except (OSError, ValueError) as error:
                raise SettingError(
                    f"a certificate or key for MQTT cannot be read: {error}"
                ) from None
        elif self._ca_file:
            raise SettingError("a CA file is given, but mqtt:// has no TLS; use mqtts://")
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_connect_fail = lambda *_: self._report(f"cannot be reached ({sys.exc_info()[1]})")
        client.on_disconnect = lambda own, *_: (
            self._report("went away") if own is self._client else None
        )
        client.reconnect_delay_set(1, 10)
        client.connect_async(self._host, self._port, keepalive=30)
        return client

    def _on_connect(
        self, client: mqtt.Client, _: Any, flags: Any, reason: Any, properties: Any
    ) -> None:
        if reason.is_failure:
            self._report(f"refuses the connection ({reason})")
        elif self._trouble:
            self._trouble = ""
            log.info("The MQTT broker %s is back.", self._host)

    def _on_publish(
        self, client: mqtt.Client, _: Any, number: int, reason: Any, properties: Any
    ) -> None:
        with self._changed:
            if client is self._client:
                self.dropped += reason.is_failure
                self.delivered += not reason.is_failure
                self._changed.notify_all()
        if reason.is_failure:
            self._report(f"refuses messages ({reason})")

    def _report(self, trouble: str) -> None:
        if not self._trouble:
            self._trouble = trouble
            log.warning("The MQTT broker %s %s. Trying on.", self._host, trouble)


def _parse(broker: str) -> tuple[str, int, bool]:
    if "@" in broker:
        raise SettingError(
            "the broker's address must hold no credentials; "
            "set RFFI_MQTT_USERNAME and RFFI_MQTT_PASSWORD"
        )
    try:
        url = urlsplit(broker if "://" in broker else f"mqtts://{broker}")
        if (
            url.scheme in _PORTS
            and url.hostname
            and not url.path.strip("/")
            and url.hostname.encode("idna")
        ):
            return url.hostname, url.port or _PORTS[url.scheme], url.scheme == "mqtts"
    except ValueError:
        pass
    raise SettingError(
        f"the broker is '{broker}', but must be mqtts://HOST[:PORT] or mqtt://HOST[:PORT]"
    )
