# SPDX-License-Identifier: GPL-3.0-or-later
"""Damaged files for each parser that this project wrote. Each must be read or refused.

test_hostile_files.py tries a few. `fuzzing.py PARSER SECONDS` runs atheris on one.
"""

import json
import logging
import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import formats
import numpy as np
from gnuradio import rffi

SAMPLES = formats.SAMPLES[:96]


def sigmf_metadata(folder, samples):
    captures = [
        {"core:sample_start": 0},
        {
            "core:sample_start": 50,
            "core:header_bytes": 8,
            "core:frequency": 1e9,
            "core:datetime": "2024-05-01T12:00:00Z",
        },
    ]
    path = formats.write_sigmf(
        folder,
        samples,
        captures,
        num_channels=1,
        offset=0,
        trailing_bytes=0,
        dataset="r.sigmf-data",
    )
    marks = [
        {"core:sample_start": 9 * n, "core:sample_count": 48, "core:label": f"{n}"} for n in (0, 1)
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"annotations": marks}))
    return path


def archive(folder, samples):
    with tarfile.open(path := folder / "x.sigmf", "w", format=tarfile.GNU_FORMAT) as tar:
        tar.add(formats.write_sigmf(folder, samples), "r.sigmf-meta")
        tar.add(folder / "r.sigmf-data", "r.sigmf-data")
    path.write_bytes(path.read_bytes()[:3072])
    return path


def text(name, content):
    def save(folder, samples):
        formats.write_sigmf(folder, samples)
        (folder / name).write_text(content)
        return folder / name

    return save


def saved_as(name, save):
    return lambda folder, samples: save(folder, samples) or folder / name


# Each writes a sound example, and returns the file to damage.
PARSERS = {
    "sigmf": sigmf_metadata,
    "archive": archive,
    "collection": text("c.sigmf-collection", '{"collection": {"core:streams": [{"name": "r"}]}}'),
    "file-meta": saved_as("x.dat", formats.file_meta(False, segment=40)),
    "pickle": saved_as("x.pkl", lambda folder, x: formats.wisig()(folder, x[:32].reshape(2, -1))),
    "npy": saved_as("x.npy", formats.npy(lambda x: formats.pairs(x.reshape(3, -1)))),
    "csv": text("x.csv", "file,device,run,start,count\nr.sigmf-meta,a,b,0,50\nr,c,b,50,46\n"),
    "rtl_433": text("x.json", '{"tag": "r", "time": "@0.00001s", "model": "m", "id": 1}\n'),
}


def read_whole(path):
    """Returns how many samples there were."""
    total = 0
    for recording in rffi.find_recordings(path):
        for capture, chunks in recording.read():
            samples = np.concatenate(list(chunks))
            assert (samples.dtype, len(samples)) == (np.complex64, capture.count)
            total += len(samples)
    return total


def read_or_refuse(path, content):
    path.write_bytes(content)
    with suppress(rffi.RffiError):
        read_whole(path)


def fuzz(parser, seconds):
    import atheris

    logging.disable()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as corpus:
        path = PARSERS[parser](Path(folder), SAMPLES)
        Path(corpus, "example").write_bytes(path.read_bytes())
        read_whole(path)  # so that its reader is imported
        for name, module in list(sys.modules.items()):
            if name.startswith("gnuradio.rffi.recordings"):
                for value in vars(module).values():
                    if getattr(value, "__module__", None) == name and hasattr(value, "__code__"):
                        atheris.instrument_func(value)
        limits = [
            f"-max_total_time={seconds}",
            "-timeout=10",
            "-rss_limit_mb=1500",
            "-max_len=4096",
        ]
        atheris.Setup([parser, corpus, *limits], lambda content: read_or_refuse(path, content))
        atheris.Fuzz()


if __name__ == "__main__":
    fuzz(*sys.argv[1:])
