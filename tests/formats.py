# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples saved in each format, by that format's own tools where there are any."""

import json
import pickle
import wave

import h5py
import numpy as np
import pmt
import scipy.io
import scipy.io.wavfile
import sigmf
from gnuradio import blocks, gr, rffi
from signals import FREQUENCY, RATE, noise

SAMPLES = noise(1000, -15)


def play(paths, **options):
    source, sink = (
        rffi.recording_source(rffi.find_recordings(paths, **options)),
        blocks.vector_sink_c(),
    )
    flowgraph = gr.top_block()
    flowgraph.connect(source, sink)
    flowgraph.run()
    tags = {(tag.offset, str(tag.key)): pmt.to_python(tag.value) for tag in sink.tags()}
    return np.array(sink.data(), np.complex64), tags


def write_sigmf(folder, data=SAMPLES, captures=({"core:sample_start": 0},), **overall):
    data.tofile(folder / "r.sigmf-data")
    overall = {"datatype": "cf32_le", "version": "1.0.0", "sample_rate": 1e6} | overall
    metadata = {
        "global": {f"core:{key}": value for key, value in overall.items()},
        "captures": captures,
        "annotations": [],
    }
    path = folder / "r.sigmf-meta"
    path.write_text(json.dumps(metadata, indent=1))
    return path


def quantised(samples, component):
    """I and Q in turn, with 1 at an integer's full scale."""
    values, component = samples.astype(np.complex64).view(np.float32), np.dtype(component)
    if component.kind == "f":
        return values.astype(component)
    scale = 2.0 ** (8 * component.itemsize - 1)
    return np.round(values.astype(float) * scale + (scale - 0.5) * (component.kind == "u")).astype(
        component
    )


def raw(name, component):
    def save(folder, samples):
        quantised(samples, component).tofile(folder / name)

    return save


def sigmf_of(datatype):
    order = ">" if datatype.endswith("_be") else "<"
    component = f"{order}{datatype[1]}{int(datatype[2:].partition('_')[0]) // 8}"
    return lambda folder, x: write_sigmf(
        folder, quantised(x, component), datatype=datatype, sample_rate=RATE
    )


def by_sigmf_package(name):
    def save(folder, samples):
        samples.astype(np.complex64).tofile(data := folder.parent / "source.bin")
        file = sigmf.SigMFFile(
            data_file=data, global_info={"core:datatype": "cf32_le", "core:sample_rate": RATE}
        )
        file.add_capture(0, {"core:frequency": FREQUENCY})
        file.get_global_info().pop("core:dataset", None)
        file.tofile(folder / name)

    return save


def second_channel(folder, samples):
    write_sigmf(
        folder, np.column_stack([noise(len(samples)), samples]), num_channels=2, sample_rate=RATE
    )


def non_conforming(folder, samples):
    captures = [{"core:sample_start": 0, "core:header_bytes": 13}]
    write_sigmf(folder, captures=captures, dataset="x.cu8", trailing_bytes=5, sample_rate=RATE)
    (folder / "r.sigmf-data").unlink()
    (folder / "x.cu8").write_bytes(b"\xff" * 13 + samples.tobytes() + b"\xff" * 5)


def run_into(samples, *chain, tags=()):
    flowgraph = gr.top_block()
    flowgraph.connect(blocks.vector_source_c(samples, tags=tags), *chain)
    flowgraph.run()
    chain[-1].close()


def file_meta(detached, tags=(), segment=7000):
    def save(folder, samples):
        sink = blocks.file_meta_sink(
            8,
            str(folder / "x.dat"),
            RATE,
            1,
            blocks.GR_FILE_FLOAT,
            True,
            segment,
            pmt.make_dict(),
            detached,
        )
        run_into(samples, sink, tags=tags)

    return save


def file_sink(folder, samples):
    run_into(samples, blocks.file_sink(8, str(folder / "x.cfile")))


def wav(component):
    return lambda folder, x: scipy.io.wavfile.write(
        folder / "x.wav", int(RATE), quantised(x, component).reshape(-1, 2)
    )


def wav_24_bit(folder, samples):
    with wave.open(str(folder / "x.wav"), "wb") as file:
        file.setparams((2, 3, int(RATE), 0, "NONE", ""))
        file.writeframes(quantised(samples, "<i4").view("u1").reshape(-1, 4)[:, 1:].tobytes())


def pairs(samples):
    return np.stack([samples.real, samples.imag], -1)


def npy(shaped=lambda x: x):
    return lambda folder, x: np.save(folder / "x.npy", shaped(x))


def mat(shaped=lambda x: x, **more):
    return lambda folder, x: scipy.io.savemat(
        folder / "x.mat", {"iq": shaped(x), **more}, do_compression=True
    )


def hdf5(shaped=lambda x: x, **more):
    def save(folder, samples):
        with h5py.File(folder / "x.h5", "w") as file:
            file.create_dataset("set/iq", data=shaped(samples), compression="gzip").attrs["fs"] = (
                RATE
            )
            for name, value in more.items():
                file[f"set/{name}"] = value

    return save


def mat_7_3(folder, samples):
    """HDF5 behind MATLAB's header, transposed, with a pair of fields for a complex number."""
    with h5py.File(folder / "x.mat", "w", userblock_size=512) as file:
        stored = np.atleast_2d(samples).T.astype(np.complex128, order="C")
        file["iq"] = stored.view([("real", "f8"), ("imag", "f8")])
        file["iq"].attrs["MATLAB_class"] = b"double"
    with (folder / "x.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def wisig(protocol=4):
    def save(folder, bursts):
        cell, empty = pairs(bursts).astype(float), np.empty((0, bursts.shape[1], 2))
        content = {
            "tx_list": ["14-10", "20-15"],
            "rx_list": ["1-1"],
            "capture_date_list": ["2021_03_01", "2021_03_08"],
            "equalized_list": [1, 0],
            "data": [[[[cell * 9, cell], [empty, empty]]], [[[empty, empty], [empty, empty]]]],
        }
        (folder / "x.pkl").write_bytes(pickle.dumps(content, protocol))

    return save


WIDTHS = [
    f"c{kind}_{order}"
    for kind in ("f32", "f64", "i16", "u16", "i32", "u32")
    for order in ("le", "be")
]
STREAMS = {
    **{f"SigMF {name}": sigmf_of(name) for name in ["ci8", "cu8", *WIDTHS]},
    **{
        name: by_sigmf_package(name)
        for name in ("x.sigmf", "x.sigmf.gz", "x.sigmf.xz", "x.sigmf.zip")
    },
    "non-conforming": non_conforming,
    **{
        name: raw(name, component)
        for component, names in {
            "<f4": [
                "x.cf32",
                "x.fc32",
                "x.complex",
                "gqrx_20240101_120000_2450000000_5000000_fc.raw",
            ],
            "<f8": ["x.cf64"],
            "<i2": ["x.cs16", "x.sc16", "x.complex32s"],
            "<u2": ["x.complex32u"],
            "i1": ["x.CS8", "x.complex16s"],
            "u1": ["g001_2450M_5000k.cu8", "x.complex16u"],
        }.items()
        for name in names
    },
    "File Sink": file_sink,
    "File Meta Sink": file_meta(False),
    "File Meta Sink, detached": file_meta(True),
    **{f"WAV {component}": wav(component) for component in ("u1", "<i2", "<f4")},
    "WAV 24-bit": wav_24_bit,
    "npy": npy(),
    "npy of pairs": npy(lambda x: quantised(x, ">i2").reshape(-1, 2)),
    "mat": mat(),
    "mat 7.3": mat_7_3,
    "HDF5": hdf5(lambda x: pairs(x).T),
}
ARRAYS = {
    "npy": npy(),
    "npy, columns first": npy(np.asfortranarray),
    "npy of pairs": npy(pairs),
    "npy of I and Q rows": npy(lambda x: pairs(x).transpose(0, 2, 1)[..., None]),
    "mat": mat(fs=RATE),
    "mat 7.3": mat_7_3,
    "HDF5": hdf5(),
    **{f"WiSig, protocol {number}": wisig(number) for number in (3, 4, 5)},
}
