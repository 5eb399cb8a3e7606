# SPDX-License-Identifier: GPL-3.0-or-later
"""The Recording Source: any number of recordings as one tagged stream."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
import pmt

from ..recordings import Capture, Recording
from ..recordings.windows import same_samples
from ..rffi_python import FILE_END_KEY, FILE_START_KEY
from .guard import WORK_DONE, guarded_block

_BUFFER_SAMPLES = 1 << 19


class recording_source(guarded_block):
    """Plays what `find_recordings` found: once, in order, as fast as it is taken.

    The first sample of each capture has `rffi_file_start`, and `rx_rate`, `rx_freq` and
    `rx_time` where they are known. The last has `rffi_file_end`. A verdict's `recording`
    is an index into `recordings`.
    """

    def __init__(self, recordings: Sequence[Recording]) -> None:
        super().__init__("recording_source", in_sig=None, out_sig=[np.complex64])
        if not all(isinstance(recording, Recording) for recording in recordings):
            raise TypeError("recording_source takes what rffi.find_recordings(paths) returns")
        self.recordings = recordings
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        self._chunks = self._read_chunks()
        self._chunk = np.empty(0, np.complex64)
        self._tags_due: deque[tuple[int, str, pmt.pmt_base]] = deque()

    def process(self, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> int:
        output, filled = outputs[0], 0
        while filled < len(output):
            if not len(self._chunk):
                chunk = next(self._chunks, None)
                if chunk is None:
                    break
                self._chunk = chunk
            count = min(len(self._chunk), len(output) - filled)
            output[filled : filled + count] = self._chunk[:count]
            self._chunk = self._chunk[count:]
            filled += count

        end = self.nitems_written(0) + filled
        while self._tags_due and self._tags_due[0][0] < end:
            offset, key, value = self._tags_due.popleft()
            self.add_item_tag(0, offset, pmt.intern(key), value)
        return filled or WORK_DONE

    def _read_chunks(self) -> Iterator[np.ndarray]:
        offset = 0
        for index, *_ in same_samples(self.recordings):
            recording = self.recordings[index]
            for capture, chunks in recording.read():
                for key, value in _opening_tags(index, recording, capture):
                    self._tags_due.append((offset, key, value))
                offset += capture.count
                self._tags_due.append((offset - 1, FILE_END_KEY, pmt.PMT_T))
                yield from chunks


def _opening_tags(
    index: int, recording: Recording, capture: Capture
) -> Iterator[tuple[str, pmt.pmt_base]]:
    yield FILE_START_KEY, pmt.cons(pmt.from_long(index), pmt.from_uint64(capture.start))
    if recording.sample_rate is not None:
        yield "rx_rate", pmt.from_double(recording.sample_rate)
    if capture.frequency is not None:
        yield "rx_freq", pmt.from_double(capture.frequency)
    if capture.time is not None:
        seconds, fraction = capture.time
        yield "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))
