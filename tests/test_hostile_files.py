# SPDX-License-Identifier: GPL-3.0-or-later
"""Files that are damaged, too large, or made to reach outside their folder."""

import gzip
import io
import os
import pickle
import resource
import struct
import tarfile
import zipfile
from pathlib import Path

import formats
import h5py
import numpy as np
import onnx
import pytest
import scipy.io
from commands import rffi_command
from fuzzing import PARSERS, SAMPLES, read_or_refuse, read_whole
from gnuradio import rffi
from hypothesis import given, settings
from hypothesis import strategies as st

SPLICES = st.tuples(
    st.floats(0, 1),
    st.integers(0, 9),
    st.binary(max_size=9)
    | st.sampled_from([b"-1", b"1e999", b"9" * 30, b"\xff" * 8, b"\\ud800", b"[]"]),
)


@pytest.mark.parametrize("parser", PARSERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, parser):
    path = PARSERS[parser](tmp_path, SAMPLES)
    sound = path.read_bytes()
    assert read_whole(path) >= 32

    @settings(max_examples=150)
    @given(st.lists(SPLICES, min_size=1, max_size=3), st.none() | st.floats(0, 1))
    def check(splices, cut):
        content = bytearray(sound)
        for share, removed, added in splices:
            place = int(share * len(content))
            content[place : place + removed] = added
        read_or_refuse(path, content if cut is None else content[: int(cut * len(content))])

    check()


def sparse(name, size):
    def save(folder):
        with (folder / name).open("wb") as file:
            file.truncate(size)

    return save


def tar_claiming(name, size, kind=tarfile.REGTYPE):
    def save(folder):
        member = tarfile.TarInfo(name)
        member.size, member.type = size, kind
        (folder / "x.sigmf.gz").write_bytes(
            gzip.compress(member.tobuf(tarfile.GNU_FORMAT) + bytes(1 << 20))
        )

    return save


def zip_bomb(folder):
    with zipfile.ZipFile(
        folder / "x.sigmf.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as file:
        file.writestr("r.sigmf-meta", bytes(65 << 20))


def unwritten_hdf5(folder):
    with h5py.File(folder / "x.h5", "w") as file:
        file.create_dataset("iq", (1 << 20, 1 << 30), np.complex64, chunks=(1, 1024))


def many_bursts(folder):
    np.lib.format.open_memmap(folder / "x.npy", "w+", np.complex64, (2_000_001, 16))


def huge_mat(folder):
    scipy.io.savemat(path := folder / "x.mat", {"iq": np.ones((3, 17), complex)})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<2i", 3, 17), struct.pack("<2i", 1 << 20, 1 << 20))
    )


def content(name, value):
    return lambda folder: (folder / name).write_bytes(value)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (sparse("x.sigmf-meta", 1 << 33), "limit of 64 MiB"),
        (sparse("x.csv", 1 << 33), "limit of 64 MiB"),
        (sparse("x.onnx", 1 << 33), "limit of 1 GiB"),
        (content("x.sigmf-meta", b"[" * 1_000_000), "is not JSON"),
        (tar_claiming("r.sigmf-data", 1 << 40), "limit of 4 GiB"),
        (tar_claiming("r.sigmf-meta", 1 << 31), "limit of 64 MiB"),
        (tar_claiming("long name", 1 << 40, tarfile.GNUTYPE_LONGNAME), "limit of 64 MiB"),
        (zip_bomb, "limit of 64 MiB"),
        (unwritten_hdf5, "never written"),
        (many_bursts, "limit of 2,000,000 bursts"),
        (huge_mat, "save it with -v7.3"),
        (content("x.pkl", b"\x80\x04\x8e" + struct.pack("<Q", 1 << 40)), "it is damaged"),
        (content("x.pkl", b"\x80\x04}r\xff\xff\xff\xff."), "not a WiSig set"),
    ],
)
def test_a_file_past_a_limit_is_refused_under_a_memory_cap(tmp_path, save, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    save(tmp_path)
    [path] = tmp_path.iterdir()
    # Each of BLAS's threads reserves memory that counts towards the cap.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert cause in rffi_command("inspect", path, status=1, preexec_fn=cap, env=environment).stderr


def test_a_pickle_runs_no_code(tmp_path):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (path := tmp_path / "x.pkl").write_bytes(pickle.dumps({"data": Intruder()}))
    with pytest.raises(rffi.RffiError, match=r"it would run posix\.mkdir"):
        rffi.find_recordings(path)
    assert list(tmp_path.iterdir()) == [path]


def test_an_archive_follows_no_link_and_writes_nothing(tmp_path):
    metadata = formats.write_sigmf(tmp_path).read_bytes()
    with tarfile.open(path := tmp_path / "x.sigmf", "w") as archive:
        link, member = tarfile.TarInfo("../q.sigmf-data"), tarfile.TarInfo("../q.sigmf-meta")
        link.type, link.linkname, member.size = (
            tarfile.SYMTYPE,
            str(tmp_path / "r.sigmf-data"),
            len(metadata),
        )
        archive.addfile(link)
        archive.addfile(member, io.BytesIO(metadata))
    with pytest.raises(rffi.RffiError, match="data file is missing"):
        rffi.find_recordings(path)
    assert not list(tmp_path.parent.glob("q.*"))


@pytest.mark.parametrize("kind", ["link", "external", "virtual"])
def test_hdf5_reads_no_other_file(tmp_path, kind):
    formats.hdf5()(tmp_path, formats.SAMPLES)
    other = str(tmp_path / "x.h5")
    with h5py.File(path := tmp_path / "y.h5", "w") as file:
        if kind == "link":
            file["iq"] = h5py.ExternalLink(other, "set/iq")
        elif kind == "external":
            file.create_dataset("iq", (100,), np.complex64, external=[(other, 0, 800)])
        else:
            layout = h5py.VirtualLayout((1000,), np.complex64)
            layout[:] = h5py.VirtualSource(other, "set/iq", (1000,))
            file.create_virtual_dataset("iq", layout)
    with pytest.raises(rffi.RffiError, match=r"it has: nothing|lies in other files"):
        rffi.find_recordings(path)


def test_a_model_reads_no_other_file(tmp_path, monkeypatch):
    model_path = Path(__file__).with_name("format_1") / "softmax.onnx"
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(model_path), "x.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(rffi.RffiError, match="keeps weights in other files"):
        rffi.Model.load("x.onnx")


def test_a_models_card_has_a_limit(model):
    from msgspec.structs import replace

    renamed = replace(model.card, devices=["location", *model.card.devices[1:]])
    assert model.with_card(renamed).card.devices[0] == "location"
    with pytest.raises(rffi.RffiError, match="card is over the limit of 64 MiB"):
        model.with_card(replace(model.card, devices=["x" * (65 << 20)]))
