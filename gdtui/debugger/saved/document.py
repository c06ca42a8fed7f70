"""A saved file as JSON: its arrays and its checksum."""

import base64
import hashlib
import json
from typing import Any

import numpy as np

from gdtui.engine.arrays import Floats
from gdtui.errors import InputError

FORMAT = 2
PIECE = 3 << 16  # bytes of an array in one string, so that encoding a large one never holds up a key

Json = dict[str, Any]


class NewerFormat(InputError):
    """The file may well be whole, but this version cannot read it."""


def pack(values: Floats) -> Json:
    raw = np.ascontiguousarray(values, "<f8").reshape(-1).view(np.uint8)
    pieces = [base64.b64encode(raw[start : start + PIECE].data).decode() for start in range(0, len(raw), PIECE)]
    return {"shape": values.shape, "float64": pieces}


def unpack(packed: Json) -> Floats:
    raw = base64.b64decode("".join(packed["float64"]), validate=True)
    return np.frombuffer(raw, "<f8").reshape(packed["shape"]).astype(float)


def checksum(content: Json) -> str:
    digest = hashlib.sha256()
    for piece in json.JSONEncoder(sort_keys=True).iterencode(content):
        digest.update(piece.encode())
    return digest.hexdigest()


def encode(content: Json) -> bytes:
    """With one key on each line, so that the first few can be read without the rest."""
    pieces = [b"{\n"]
    for key, value in ({"format": FORMAT} | content).items():
        pieces.append(f'"{key}": '.encode())
        pieces += [piece.encode() for piece in json.JSONEncoder().iterencode(value)]
        pieces.append(b",\n")
    pieces.append(f'"sha256": "{checksum({"format": FORMAT} | content)}"\n}}\n'.encode())
    return b"".join(pieces)


def decode(raw: bytes) -> Json:
    """The content in today's format. A damaged file raises one of `DAMAGE`."""
    content: Json = json.loads(raw)
    if content["format"] > FORMAT:
        raise NewerFormat(f"has format {content['format']:g}, from a newer gdtui; upgrade to open it")
    if content.pop("sha256") != checksum(content):
        raise ValueError("its checksum does not match")
    if content["format"] == 1:
        from gdtui.debugger.saved.migrations import from_format_1

        return from_format_1(content)
    return content


DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
