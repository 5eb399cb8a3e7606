# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading a message port without letting its queue, which has no bound, grow."""

from collections.abc import Callable, Iterator

import pmt
from gnuradio import gr

_LONGEST_BACKLOG = 20_000


class message_sink(gr.basic_block):
    """`missed` counts the messages that were dropped because the block fell behind."""

    def __init__(self, name: str, handlers: dict[str, Callable[[pmt.pmt_base], None]]) -> None:
        super().__init__(name, in_sig=None, out_sig=None)
        self.missed = 0
        for port, handler in handlers.items():
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)

    def with_waiting(self, port: str, first: pmt.pmt_base | None = None) -> Iterator[pmt.pmt_base]:
        """A handler's message, and those behind it: one call each would wait for the GIL."""
        block, name = self.to_basic_block(), pmt.intern(port)
        if first is not None:
            yield first
        for waiting in range(block.nmsgs(name), 0, -1):
            message = block.delete_head_nowait(name)
            if waiting > _LONGEST_BACKLOG:
                self.missed += 1
            else:
                yield message
