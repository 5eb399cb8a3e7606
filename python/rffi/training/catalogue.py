# SPDX-License-Identifier: GPL-3.0-or-later
"""From the text after --method to a method."""

import hashlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..errors import SettingError, needing_extra
from .method import Method

DEFAULT_METHOD = "virtual-devices"

# Each is imported when it is chosen, since all but the default need PyTorch.
METHODS = {
    DEFAULT_METHOD: "method.DefaultMethod",
    "kis": "neural.kis.Kis",
    "stft-openmax": "neural.stft.StftOpenMax",
    "softmax": "neural.baselines.Softmax",
    "openmax": "neural.baselines.OpenMax",
    "dc-lstm": "neural.baselines.DcLstm",
    "stft-distance": "neural.stft.StftDistance",
    "dml": "neural.baselines.Dml",
}


def method_named(name: str) -> type[Method]:
    module, _, kind = METHODS[name].rpartition(".")
    with needing_extra("train"):
        return getattr(importlib.import_module(f".{module}", __package__), kind)


class MethodChoice(NamedTuple):
    name: str
    method: Method
    source_digest: str  # of a method's own file, so that an edit outdates saved work


def choose_method(text: str) -> MethodChoice:
    """NAME or FILE.py, and then, after a colon, any OPTION=VALUE pairs between commas."""
    match = re.fullmatch(r"(.*\.py|[^:]*)(?::(.*))?", text.strip(), re.DOTALL)
    assert match
    name, digest = match[1], ""
    if name.endswith(".py"):
        path = Path(name).expanduser()
        name, (kind, digest) = path.name, _load(path)
    elif name.lower() in METHODS:
        name, kind = name.lower(), method_named(name.lower())
    else:
        choices = ", ".join(METHODS)
        raise SettingError(f"the method is '{name}', but must be a .py file or one of {choices}")

    pairs = [pair.partition("=") for pair in (match[2] or "").split(",") if pair.strip()]
    options = {key.strip().replace("-", "_"): value.strip() for key, _, value in pairs}
    try:
        return MethodChoice(name, msgspec.convert(options, kind, strict=False), digest)
    except msgspec.ValidationError as error:
        raise SettingError(
            f"method {name}: {error}; write {name}:OPTION=VALUE,OPTION=VALUE with any of "
            f"{', '.join(kind.__struct_fields__)}"
        ) from None


def _load(path: Path) -> tuple[type[Method], str]:
    if not path.is_file():
        raise SettingError(f"{path}: no such method file")
    with needing_extra("train"):
        importlib.import_module(".neural.job", __package__)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    spec = importlib.util.spec_from_file_location(f"rffi_method_{digest}", path)
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == spec.origin]
        raise SettingError(f"{path}{''.join(lines[-1:])}: {error!r}") from error

    kinds = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Method) and value.__module__ == spec.name
    ]
    if len(kinds) != 1:
        raise SettingError(f"{path}: it defines {len(kinds)} subclasses of Method, and needs one")
    return kinds[0], digest
