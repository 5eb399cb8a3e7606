# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether stored values can be IQ samples of the type that they are said to have."""

import numpy as np

from ..errors import RecordingError
from .stores import ByteStore

_PROBE_SAMPLES, _PROBES = 1024, 4
_FEWEST_VALUES = 256


def require_plausible(store: ByteStore, samples: int, spread: bool = True) -> None:
    """Looks at a few places or, where seeking is slow, without `spread`, at the start."""
    places = range(
        0, samples, max(samples // _PROBES, 16 * _PROBE_SAMPLES) if spread else samples or 1
    )
    with store.container.open() as file:
        parts = [store.components(file, at, min(_PROBE_SAMPLES, samples - at)) for at in places]
    if sum(map(len, parts)) < _FEWEST_VALUES:
        return
    values = np.concatenate(parts).astype(store.datatype.component, copy=False)
    with np.errstate(all="ignore"):
        if likely := _other_type(values):
            raise RecordingError(
                f"its values cannot be {store.datatype.name}, and look like {likely}; correct "
                "its datatype, its name or --format"
            )
    require_quadrature(values)


def require_quadrature(values: np.ndarray) -> None:
    """`values` has I and Q in turn."""
    i, q = values[::2], values[1::2]
    # At a low gain, I may flicker by one step while Q lies still.
    varies = (
        len(values) >= _FEWEST_VALUES and (i[1:] > i[:-1]).mean() > 0.1 and len(np.unique(i)) > 3
    )
    if varies and (not q.any() or np.array_equal(i, q)):
        raise RecordingError("it holds real samples, with no Q part; record complex IQ samples")


def _other_type(values: np.ndarray) -> str | None:
    kind, size = values.dtype.kind, values.dtype.itemsize
    if size != 4 and _are_floats(values):
        return "32-bit floats"
    if kind == "f":
        # Other bytes, read as floats, lie at either end of the exponent's range.
        sizes = np.abs(values)
        wild = np.count_nonzero((sizes > 1e12) | ((sizes < 1e-30) & (sizes > 0)))
        wild -= np.count_nonzero(np.isinf(sizes))
        return (
            "integers, or floats of another width or byte order"
            if wild > len(values) / 20
            else None
        )
    if size == 1:
        return _other_byte_type(values)
    if kind == "i" and (values & 0xFF).any():
        swapped, plain = (np.abs(each, dtype=float).mean() for each in (values.byteswap(), values))
        return "the other byte order" if swapped < plain / 8 else None
    return None


def _are_floats(values: np.ndarray) -> bool:
    floats = values.view(np.uint8)[: values.nbytes // 4 * 4].view("<f4")
    sizes = np.abs(floats)
    return bool(((sizes > 1e-7) & (sizes < 1e5)).mean() > 0.99 and 0.2 < (floats > 0).mean() < 0.8)


def _other_byte_type(values: np.ndarray) -> str | None:
    is_signed = values.dtype.kind == "i"
    sizes = np.abs(values - (-0.5 if is_signed else 127.5))
    # Noise with the wrong sign bit crowds towards both rails. A clipped signal lies on them, and
    # crosses the rest of the range evenly.
    shoulder, middle = np.count_nonzero((sizes > 110) & (sizes < 126)), np.count_nonzero(sizes < 16)
    if np.median(sizes) > 100 and (shoulder > 4 * middle or (not middle and np.ptp(sizes) > 0)):
        return "cu8" if is_signed else "cs8"
    # The low bytes of wider integers fill their range, while the high ones barely move.
    high_bytes = np.abs(values[1::2].view(np.int8), dtype=float).mean()
    if (
        np.abs(values[::2].view(np.int8), dtype=float).mean() > max(8 * high_bytes, 1)
        and high_bytes
    ):
        return "16-bit integers"
    return None
