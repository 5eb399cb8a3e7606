# SPDX-License-Identifier: GPL-3.0-or-later
"""Real flowgraphs around the blocks under test."""

import time

import numpy as np
import pmt
from gnuradio import blocks, gr, rffi
from gnuradio.rffi.rffi_python import RECORD, as_dictionary
from signals import RATE


def tag(offset, key, value):
    if key == "rx_time":
        value = pmt.make_tuple(pmt.from_uint64(value[0]), pmt.from_double(value[1]))
    return gr.python_to_tag(
        {
            "offset": offset,
            "key": pmt.intern(key),
            "value": value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value),
        }
    )


def source_of(samples, tags=()):
    if isinstance(samples, np.ndarray):
        return blocks.vector_source_c(samples.astype(np.complex64), tags=list(tags))
    return samples


class Trickle(gr.basic_block):
    """Hands the stream on in pieces of the given sizes, and keeps its tags."""

    def __init__(self, sizes):
        super().__init__("trickle", [np.complex64], [np.complex64])
        self.sizes, self.calls = sizes, 0

    def general_work(self, inputs, outputs):
        count = min(len(inputs[0]), len(outputs[0]), self.sizes[self.calls % len(self.sizes)])
        self.calls += 1
        outputs[0][:count] = inputs[0][:count]
        self.consume_each(count)
        return count


class Windower:
    """A Burst Windower's flowgraph, with what came out of it."""

    def __init__(self, samples, tags=(), sample_rate=250e3, **settings):
        self.length = settings.get("window_length", 128)
        self.flowgraph, self.source = gr.top_block(), source_of(samples, tags)
        self.block = rffi.burst_windower(sample_rate, **settings)
        self.sinks = blocks.vector_sink_c(self.length), blocks.vector_sink_b(RECORD.itemsize)
        self.flowgraph.connect(self.source, self.block)
        for port, sink in enumerate(self.sinks):
            self.flowgraph.connect((self.block, port), sink)

    def run(self):
        self.flowgraph.run()
        return self

    @property
    def windows(self):
        return np.array(self.sinks[0].data(), np.complex64).reshape(-1, self.length)

    @property
    def records(self):
        return np.array(self.sinks[1].data(), np.uint8).view(RECORD)

    @property
    def bursts(self):
        records = self.records
        return records[records["windows_left"] == 0]

    @property
    def spans(self):
        return self.bursts[["sample_start", "sample_count"]].tolist()


def messages_of(model, samples, tags=(), between=(), most_items=None, **settings):
    """The PDUs of an Identifier."""
    flowgraph, store = gr.top_block(), blocks.message_debug()
    source = source_of(samples, tags)
    identifier = rffi.identifier(model, settings.pop("sample_rate", RATE), **settings)
    flowgraph.connect(source, *between, identifier)
    flowgraph.msg_connect(identifier, "verdicts", store, "store")
    flowgraph.run(*([most_items] if most_items else []))
    # A Python block is never collected, and its buffers would use up the machine's shared memory.
    flowgraph.disconnect_all()
    identifier.disconnect_all()
    for block in identifier.windower, identifier.classifier.gateway:
        block.set_detail(None)
    return [store.get_message(n) for n in range(store.num_messages())]


def verdicts_of(*arguments, **keywords):
    return [pmt.to_python(pmt.car(pdu)) for pdu in messages_of(*arguments, **keywords)]


def pdu_of(samples, **metadata):
    return pmt.cons(pmt.to_pmt(metadata), pmt.init_c32vector(len(samples), samples.astype("c8")))


def through(block, port, messages, output=None):
    """Run a message block until it has taken these, and return what it sent, as dictionaries."""
    flowgraph, store = gr.top_block(), blocks.message_debug()
    # A block is part of a flowgraph only through a connection.
    flowgraph.msg_connect(
        *(
            (block, output, store, "store")
            if output
            else (blocks.message_strobe(pmt.PMT_T, 1000), "strobe", block, port)
        )
    )
    for message in messages:
        block.to_basic_block()._post(pmt.intern(port), message)
    flowgraph.start()
    wait_until(lambda: not block.to_basic_block().nmsgs(pmt.intern(port)))
    block.to_basic_block()._post(
        pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.from_long(1))
    )
    if not output:
        flowgraph.stop()
    flowgraph.wait()
    return [as_dictionary(store.get_message(n)) for n in range(store.num_messages())]


def column(verdicts, key):
    return [verdict[key] for verdict in verdicts]


class PausingSource(gr.sync_block):
    """Stops at `pause` until that is moved."""

    def __init__(self, samples, pause):
        super().__init__("pausing", None, [np.complex64])
        self.samples, self.pause = samples, pause

    def work(self, inputs, outputs):
        sent = self.nitems_written(0)
        piece = self.samples[sent : self.pause][: len(outputs[0])]
        outputs[0][: len(piece)] = piece
        return len(piece) if sent < len(self.samples) else -1


def wait_until(condition):
    while not condition():
        time.sleep(0.01)
