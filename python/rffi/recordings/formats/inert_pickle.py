# SPDX-License-Identifier: GPL-3.0-or-later
"""A pickle of plain containers and NumPy arrays, read without calling anything that it names.

Even an unpickler that allows only NumPy's constructors lets a file forge an array of pointers,
and it loads every array. Here an array becomes a place in the file.
"""

import math
import mmap
import pickletools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import RecordingError, parsing
from .arrays import MappedArray

_MOST_OPERATIONS = 10_000_000
_ALLOWED = re.compile(
    r"numpy(\._?core\.(multiarray|numeric))? (_reconstruct|_frombuffer|ndarray|dtype)"
)
_EMPTY: dict[str, Any] = {"EMPTY_DICT": dict, "EMPTY_LIST": list, "EMPTY_TUPLE": tuple}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "SHORT_BINUNICODE", "BINUNICODE"}
_BYTES = {"SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8"}


class _Bytes(NamedTuple):
    offset: int
    size: int


@dataclass(eq=False, repr=False)
class Call:
    """What would have been called."""

    name: str
    arguments: Any
    state: Any = None


def load(path: Path) -> Any:
    with (
        parsing("a pickle of arrays"),
        path.open("rb") as file,
        # Unlike a file, a map never reserves the length that a damaged pickle claims.
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return _interpret(content)


def _interpret(content: Any) -> Any:
    stack: list[Any] = []
    below_marks: list[list[Any]] = []
    memo: dict[int, Any] = {}
    for number, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        if number > _MOST_OPERATIONS:
            raise RecordingError(f"it is over the limit of {_MOST_OPERATIONS:,} pickle operations")
        name: str = opcode.name
        items: list[Any] = []
        value: Any = argument
        if name in ("TUPLE", "APPENDS", "SETITEMS"):
            items, stack = stack, below_marks.pop()
        elif taken := {
            "TUPLE1": 1,
            "APPEND": 1,
            "TUPLE2": 2,
            "SETITEM": 2,
            "TUPLE3": 3,
            "STACK_GLOBAL": 2,
            "REDUCE": 2,
            "BUILD": 1,
        }.get(name):
            items = [stack.pop() for _ in range(taken)][::-1]

        if name in _LITERALS:
            stack.append(value)
        elif name in _BYTES:
            stack.append(_Bytes(content.tell() - len(value), len(value)))
            if len(value) > mmap.PAGESIZE:
                content.madvise(mmap.MADV_DONTNEED)
        elif name in _CONSTANTS:
            stack.append(_CONSTANTS[name])
        elif name in _EMPTY:
            stack.append(_EMPTY[name]())
        elif name == "MARK":
            below_marks.append(stack)
            stack = []
        elif name.startswith("TUPLE"):
            stack.append(tuple(items))
        elif name.startswith("APPEND"):
            stack[-1].extend(items)
        elif name.startswith("SETITEM"):
            # Other keys could take for ever to hash.
            stack[-1].update(
                (_text(key), each) for key, each in zip(items[::2], items[1::2], strict=True)
            )
        elif name in ("MEMOIZE", "BINPUT", "LONG_BINPUT"):
            memo[len(memo) if value is None else value] = stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            stack.append(memo[value])
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            stack.append(_allowed(value or " ".join(map(_text, items))))
        elif name == "REDUCE":
            stack.append(Call(_text(items[0]), items[1]))
        elif name == "BUILD":
            stack[-1].state = items[0]
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise RecordingError(f"it holds more than plain containers and arrays ({name})")
    return stack.pop()


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise RecordingError("it has a key or a name that is not text")
    return value


def _allowed(name: str) -> str:
    if name == "_codecs encode":
        raise RecordingError("it has pickle protocol 2; save it with protocol 3 or later")
    if not _ALLOWED.fullmatch(name):
        raise RecordingError(
            f"it would run {name[:80].replace(' ', '.')}, and only arrays are read"
        )
    return name.partition(" ")[2]


def as_mapped(path: Path, call: Any) -> MappedArray:
    match call:
        case Call("_reconstruct", _, (_, tuple(shape), kind, bool(is_fortran), _Bytes() as data)):
            pass
        case Call("_frombuffer", (_Bytes() as data, kind, tuple(shape), str(order))):
            is_fortran = order == "F"
        case _:
            raise RecordingError("where an array of numbers should be, it has something else")
    match kind:
        case Call("dtype", (str(code), *_), (_, "<" | ">" | "|" as ends, *_)) if re.fullmatch(
            "f[48]|i[124]|c8|c16", code
        ):
            dtype = np.dtype(ends + code)
        case _:
            raise RecordingError("it has an array that is not of numbers")
    if (
        len(shape) > 8
        or not all(type(size) is int and 0 <= size < 1 << 40 for size in shape)
        or math.prod(shape) * dtype.itemsize != data.size
    ):
        raise RecordingError("it has an array whose shape does not fit its size")
    return MappedArray(path, data.offset, shape, dtype, is_fortran)
