# SPDX-License-Identifier: GPL-3.0-or-later
"""One self-describing ONNX file: the graph, the card and a checksum of both."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..bursts import Bursts
from ..decision import Decision
from ..errors import ModelError, RffiError
from ..files import atomically
from ..fingerprint.rule import FingerprintRule
from .card import FORMAT_VERSION, Card
from .migrations import from_format_1
from .network import Network

_CARD_KEY, _CHECKSUM_KEY = "rffi.card", "rffi.sha256"
# The checksum covers the whole file, with this standing in its own place.
_BLANK_CHECKSUM = "-" * 64
_LARGEST_FILE, _LARGEST_CARD = 1 << 30, 64 << 20


class _Version(msgspec.Struct):
    format_version: int


def _refers_to_other_files(content: bytes) -> bool:
    # ONNX names such a file under this key. Most models lack the word, and need no parsing.
    if b"location" not in content:
        return False
    import onnx
    from google.protobuf.message import Message

    def refers(part: Any) -> bool:
        if isinstance(part, onnx.TensorProto):
            return bool(part.external_data)
        fields = (value for field, value in part.ListFields() if field.message_type)
        return any(
            refers(each)
            for value in fields
            for each in ([value] if isinstance(value, Message) else value)
        )

    return refers(onnx.load_model_from_string(content))


class Model:
    """A model that has been checked, and has run once."""

    def __init__(self, content: bytes, name: str = "the model", provider: str = "cpu") -> None:
        self.name = name
        self._content = content
        try:
            if _refers_to_other_files(content):
                raise self._refusal("it keeps weights in other files, which are never read")
            self.network = Network(content, provider)
        except RffiError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no narrower common base.
            raise self._refusal("it is damaged, or is not an ONNX file") from error
        if _CARD_KEY not in self.network.metadata:
            raise self._refusal("it is an ONNX file without gr-rffi's card")
        checksum = self.network.metadata.get(_CHECKSUM_KEY, _BLANK_CHECKSUM)
        blanked = content.replace(checksum.encode(), _BLANK_CHECKSUM.encode())
        if hashlib.sha256(blanked).hexdigest() != checksum:
            raise self._refusal("it is damaged: its checksum does not match")
        self.id = checksum[:12]
        self.card = self._read_card(self.network.metadata[_CARD_KEY])
        self.network.stft, self.network.multiply_adds = self.card.stft, self.card.multiply_adds
        self._try_out()

    @classmethod
    def load(cls, path: "str | os.PathLike | Model", provider: str | None = None) -> "Model":
        """`provider` is one of ONNX Runtime's, such as cuda or openvino."""
        if isinstance(path, Model):
            is_same = provider in (None, path.network.provider)
            return path if is_same else cls(path._content, path.name, provider or "cpu")
        if not os.fspath(path):
            raise ModelError("the model's path is empty; choose a file made by `rffi train`")
        file = Path(path).expanduser()
        if not file.is_file():
            raise ModelError(f"{file}: no such model file; make one with `rffi train`")
        if file.stat().st_size > _LARGEST_FILE:
            raise ModelError(f"{file}: it is over the limit of {_LARGEST_FILE >> 30} GiB a model")
        try:
            return cls(file.read_bytes(), str(file), provider or "cpu")
        except OSError as error:
            raise ModelError(f"{file}: {error.strerror}") from None

    @classmethod
    def assemble(cls, graph: bytes | None, card: Card) -> "Model":
        """Join a serialised ONNX graph and a card, which replaces any that it has.

        The default method has no graph of its own, and gets one that passes its windows through.
        """
        import onnx.parser  # Slow to import, and not needed to run a model.

        if graph is None:
            window = f"float[n, {card.windowing.window_length}, 2]"
            proto = onnx.parser.parse_model(
                f'<ir_version: 8, opset_import: ["": 18]> rffi ({window} windows) => '
                f"({window} features) {{ features = Identity(windows) }}"
            )
        else:
            proto = onnx.load_model_from_string(graph)
        text = msgspec.json.encode(card).decode()
        onnx.helper.set_model_props(proto, {_CARD_KEY: text, _CHECKSUM_KEY: _BLANK_CHECKSUM})
        checksum = hashlib.sha256(proto.SerializeToString()).hexdigest()
        onnx.helper.set_model_props(proto, {_CARD_KEY: text, _CHECKSUM_KEY: checksum})
        return cls(proto.SerializeToString())

    def with_card(self, card: Card) -> "Model":
        return Model.assemble(self._content, card)

    def decide(self, bursts: Bursts) -> Decision:
        # Damaged samples give NaN here, and then a verdict that says so.
        with np.errstate(invalid="ignore", over="ignore", divide="ignore"):
            return self.card.rule.decide_on(bursts, self.network)

    def save(self, path: str | os.PathLike) -> None:
        with atomically(Path(path)) as scratch:
            scratch.write_bytes(self._content)

    def _read_card(self, text: str) -> Card:
        if len(text) > _LARGEST_CARD:
            raise self._refusal(f"its card is over the limit of {_LARGEST_CARD >> 20} MiB")
        try:
            self.stored_format = version = msgspec.json.decode(text, type=_Version).format_version
            if version > FORMAT_VERSION:
                raise ModelError(
                    f"{self.name}: it has format {version}, and this gr-rffi reads up to "
                    f"{FORMAT_VERSION}; upgrade gr-rffi"
                )
            if version == 1:
                return from_format_1(msgspec.json.decode(text), self.network)
            return msgspec.json.decode(text, type=Card)
        except RffiError:
            raise
        except Exception as error:  # A migration meets whatever the file holds.
            raise self._refusal(f"its card is not valid: {error}") from None

    def _try_out(self) -> None:
        """Fail now, since an exception inside a running flowgraph would hang it."""
        card = self.card
        try:
            card.windowing.at_rate(card.sample_rate)
            bursts = Bursts.of(list(np.ones((2, 1, card.windowing.window_length), np.complex64)))
            if isinstance(card.rule, FingerprintRule):
                card.rule.try_out(bursts)
            decision = self.decide(bursts)
            scores, self.fingerprint_size = decision.device_scores, decision.fingerprints.shape[1]
            finite = np.isfinite(scores).all() and np.isfinite(card.rule.threshold)
        except Exception as error:
            raise self._refusal(f"its card does not fit its graph: {error}") from error
        if scores.shape != (2, len(card.devices)) or not finite:
            raise self._refusal("it does not give a score for each of its devices")

    def _refusal(self, cause: str) -> ModelError:
        return ModelError(f"{self.name}: {cause}; copy it again, or make one with `rffi train`")
