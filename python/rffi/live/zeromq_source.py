# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples from a ZMQ PUB Sink.

gr-zeromq's own source must be told whether tags are passed, stops for good if told wrongly,
and does not notice lost messages.
"""

import struct

import numpy as np
import pmt
import zmq

from ..blocks.guard import guarded_block
from ..errors import SourceError

# gr-zeromq's tag header: magic number and version, the first sample's number, the tags' count.
_HEADER = struct.Struct("<3sQQ")
_MAGIC = b"\xf0\x5f\x01"
_MOST_TAGS = 1 << 16
_LARGEST_MESSAGE = 64 << 20
_WAIT_MILLISECONDS = 100


class zeromq_source(guarded_block):
    def __init__(self, address: str, sample_rate: float) -> None:
        super().__init__("zeromq_source", in_sig=None, out_sig=[np.complex64])
        self._address, self._rate = address, pmt.from_double(sample_rate)
        self._socket: zmq.Socket = zmq.Context.instance().socket(zmq.SUB)
        self._socket.set(zmq.LINGER, 0)
        self._socket.set(zmq.MAXMSGSIZE, _LARGEST_MESSAGE)
        self._socket.subscribe(b"")
        try:
            self._socket.connect(address)
        except zmq.ZMQError as error:
            raise SourceError(
                f"zmq:{address}: {error.strerror}; give an address such as zmq:tcp://127.0.0.1:5555"
            ) from None
        self._waiting = np.empty(0, np.complex64)
        self._next_number: int | None = None
        self.set_min_output_buffer(0, 1 << 19)
        # The scheduler would rest for 250 ms after each call that returns nothing.
        self.set_blkd_input_timer_value(1)

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        if not len(self._waiting) and self._socket.poll(_WAIT_MILLISECONDS):
            self._waiting = self._unpack(self._socket.recv_multipart()[-1])  # after any key
        count = min(len(self._waiting), len(outputs[0]))
        outputs[0][:count], self._waiting = self._waiting[:count], self._waiting[count:]
        return count

    def _unpack(self, message: bytes) -> np.ndarray:
        start, number = 0, None
        if message.startswith(_MAGIC) and len(message) >= _HEADER.size:
            _, first, tags = _HEADER.unpack_from(message)
            if tags <= _MOST_TAGS:
                start, number = self._read_tags(message, first, tags), first
        count, spare = divmod(len(message) - start, np.dtype(np.complex64).itemsize)
        if spare:
            raise SourceError(f"zmq:{self._address} does not send complex float samples")
        self._next_number = None if number is None else number + count
        return np.frombuffer(message, np.complex64, offset=start)

    def _read_tags(self, message: bytes, first: int, count: int) -> int:
        """Adds them to the stream, and returns where the samples start."""
        here, place = self.nitems_written(0), _HEADER.size
        if first != self._next_number:
            # As a radio with no clock marks its start, and an overflow.
            self.add_item_tag(0, here, pmt.intern("rx_rate"), self._rate)
        try:
            for _ in range(count):
                [offset], place, parts = struct.unpack_from("<Q", message, place), place + 8, []
                for _ in "key", "value", "source":
                    parts.append(pmt.deserialize_str(message[place:]))
                    place += len(pmt.serialize_str(parts[-1]))
                self.add_item_tag(0, here + max(offset - first, 0), parts[0], parts[1])
                if pmt.eq(parts[0], pmt.intern("rx_rate")):
                    self._rate = parts[1]
        except (struct.error, RuntimeError, ValueError):
            raise SourceError(f"zmq:{self._address} sends tags that cannot be read") from None
        return place
