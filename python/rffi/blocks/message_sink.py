# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading message ports without letting their queues, which have no bound, grow."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pmt
from gnuradio import gr

from ..rffi_python import as_dictionary

log = logging.getLogger(__name__)

Handler = Callable[[Any], None]

_LINGER_SECONDS = 0.1
_TICK_SECONDS = 0.25


class message_sink(gr.basic_block):
    """`missed` counts the messages that were dropped because the block fell behind or failed.

    Each of the `handlers` is a method that reads its port through with_waiting().
    """

    longest_backlog = 20_000

    def __init__(
        self, name: str, handlers: dict[str, Handler], outputs: Iterable[str] = ()
    ) -> None:
        super().__init__(name, in_sig=None, out_sig=None)
        self.missed = 0
        self.error: Exception | None = None
        self._ports = list(handlers)
        for port, handler in handlers.items():
            self.listen(port, handler)
        for port in outputs:
            self.message_port_register_out(pmt.intern(port))

    def listen(self, port: str, handler: Handler) -> None:
        def guarded(message: pmt.pmt_base | None) -> None:
            # An exception would end this thread alone, and its queue would then grow for ever.
            try:
                handler(message)
            except Exception as error:
                self.missed += 1
                if not self.error:
                    log.error("%s drops a message: %r", self.name(), error)
                self.error = error

        # GNU Radio calls a handler by its name.
        guarded.__name__ = f"_on_{port}"
        setattr(self, guarded.__name__, guarded)
        self.message_port_register_in(pmt.intern(port))
        self.set_msg_handler(pmt.intern(port), guarded)

    def with_waiting(self, port: str, first: pmt.pmt_base | None) -> Iterator[pmt.pmt_base]:
        """A handler's message, and those behind it: one call each would wait for the GIL."""
        block, name = self.to_basic_block(), pmt.intern(port)
        if first is not None:
            yield first
        for _ in range(block.nmsgs(name)):
            if block.nmsgs(name) <= self.longest_backlog:
                yield block.delete_head_nowait(name)
                continue
            block.delete_head_nowait(name)
            self.missed += 1
            if self.missed == 1:
                log.warning("%s cannot keep up, and drops its oldest messages.", self.name())

    def dictionaries(self, port: str, first: pmt.pmt_base | None) -> Iterator[dict[str, Any]]:
        """As with_waiting(), of the dictionaries and the PDUs' metadata."""
        return filter(None, map(as_dictionary, self.with_waiting(port, first)))

    def stop(self) -> bool:
        # The block is stopped by the first of its senders to end, while others may still send.
        block, deadline = self.to_basic_block(), time.monotonic() + 20 * _LINGER_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_LINGER_SECONDS)
            if not (ports := [port for port in self._ports if block.nmsgs(pmt.intern(port))]):
                break
            for port in ports:
                getattr(self, f"_on_{port}")(None)
        self.finish()
        return True

    def finish(self) -> None:
        """Called after the last message."""


class ticking_sink(message_sink):
    """Its tick() is called on the block's thread a few times a second, with or without messages."""

    def __init__(
        self, name: str, handlers: dict[str, Handler], outputs: Iterable[str] = ()
    ) -> None:
        super().__init__(name, handlers, outputs)
        self.listen("tick", self.tick)
        self._stopped = threading.Event()

    def tick(self, message: pmt.pmt_base) -> None:
        raise NotImplementedError

    def start(self) -> bool:
        stopped = self._stopped = threading.Event()

        def keep_time() -> None:
            while not stopped.wait(_TICK_SECONDS):
                self.to_basic_block()._post(pmt.intern("tick"), pmt.PMT_T)

        threading.Thread(target=keep_time, daemon=True).start()
        return True

    def stop(self) -> bool:
        self._stopped.set()
        return super().stop()
