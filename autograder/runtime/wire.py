"""The format in which values cross between the grader and a worker.

A frame is two lengths, a JSON header, and the bytes of its arrays. Reading one runs no code and
builds nothing but numbers, text, lists, tuples, dictionaries and arrays.
"""

from __future__ import annotations

import json
import math
import re
import struct
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np

MAX_HEADER_BYTES = 8 * 2**20
MAX_ARRAY_BYTES = 64 * 2**20

_LENGTHS = struct.Struct("<II")
_DTYPE = re.compile(r"[<|](f8|i8|b1|U[1-9]\d{0,3})")
_WIDEST = {"f": "<f8", "i": "<i8", "u": "<i8"}


class WireError(ValueError):
    """The bytes are not a frame."""


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that cannot cross, such as a fitted model."""

    description: str


@dataclass(frozen=True)
class Supplied:
    """An argument that the worker builds itself: `rng`, `fit` or `statistic`."""

    kind: str
    seed: int = 0


def dumps(message: object) -> bytes:
    body = bytearray()

    def pack(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            array = np.asarray(value, _WIDEST.get(value.dtype.kind))
            tag = "$matrix" if isinstance(value, np.matrix) else "$array"
            packed = {tag: (array.dtype.str, array.shape)}
            body.extend(array.tobytes())
            return packed
        if isinstance(value, list):
            return [pack(item) for item in value]
        if isinstance(value, dict):
            return {key: pack(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return {"$tuple": [pack(item) for item in value]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Opaque):
            return {"$opaque": value.description}
        if isinstance(value, Supplied):
            return {"$supplied": (value.kind, value.seed)}
        return value

    header = json.dumps(pack(message), separators=(",", ":"), check_circular=False).encode()
    return _LENGTHS.pack(len(header), len(body)) + header + body


def receive(stream: BinaryIO) -> Any:
    """Read one frame. Raises EOFError if the stream ends first, and WireError for other bytes."""
    header_size, body_size = _LENGTHS.unpack(_read(stream, _LENGTHS.size))
    if header_size > MAX_HEADER_BYTES or body_size > MAX_ARRAY_BYTES:
        raise WireError("the frame is too large")
    header, body = _read(stream, header_size), _read(stream, body_size)
    position = 0

    def unpack(node: dict[str, Any]) -> Any:
        nonlocal position
        if len(node) != 1:
            return node
        ((tag, content),) = node.items()
        if tag in ("$array", "$matrix"):
            dtype, shape = content
            if not _DTYPE.fullmatch(dtype) or not _is_shape(shape):
                raise WireError("not an array")
            array = np.frombuffer(body, dtype, math.prod(shape), position).reshape(shape).copy()
            position += array.nbytes
            return array.view(np.matrix) if tag == "$matrix" else array
        if tag == "$tuple":
            return tuple(content)
        if tag == "$opaque":
            return Opaque(text(content)[:200])
        if tag == "$supplied":
            return Supplied(str(content[0]), int(content[1]))
        return node

    try:
        return json.loads(header, object_hook=unpack)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise WireError(str(error)) from error


def send(stream: BinaryIO, frame: bytes) -> None:
    stream.write(frame)
    stream.flush()


def text(value: object) -> str:
    """A worker's text, without the lone surrogates that no file or page can hold."""
    return str(value).encode(errors="replace").decode()


def _read(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _is_shape(shape: Any) -> bool:
    if len(shape) > 8 or not all(type(side) is int and side >= 0 for side in shape):
        return False
    return math.prod(filter(None, shape)) <= MAX_ARRAY_BYTES  # an empty array has no bytes to count
