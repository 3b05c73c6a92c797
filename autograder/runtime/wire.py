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
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np

MAX_HEADER_BYTES = 8 * 2**20
MAX_ARRAY_BYTES = 64 * 2**20

_LENGTHS = struct.Struct("<II")
_SPELLING = re.compile(r"[<|](f8|i8|b1|U[1-9]\d{0,3})( \d{1,8}){0,8}")  # a type and a shape
_SCALARS = {str, int, float, bool, type(None)}
_FLOAT = np.dtype("<f8")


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
        if type(value) in _SCALARS:
            return value
        if isinstance(value, np.ndarray):
            array = value if value.dtype is _FLOAT else np.asarray(value, _wide(value))
            body.extend(array.tobytes())
            tag = "$matrix" if isinstance(value, np.matrix) else "$array"
            return {tag: _spelled(array.dtype, array.shape)}
        if isinstance(value, list):
            return [*map(pack, value)]
        if isinstance(value, dict):
            return {key: pack(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return {"$tuple": [*map(pack, value)]}
        if isinstance(value, Opaque):
            return {"$opaque": value.description}
        if isinstance(value, Supplied):
            return {"$supplied": (value.kind, value.seed)}
        return value.item() if isinstance(value, np.generic) else value

    header = json.dumps(pack(message), separators=(",", ":"), check_circular=False).encode()
    return _LENGTHS.pack(len(header), len(body)) + header + body


def receive(stream: BinaryIO) -> Any:
    """Read one frame. Raises EOFError if the stream ends first, and WireError for other bytes."""
    header_size, body_size = _LENGTHS.unpack(_read(stream, _LENGTHS.size))
    if header_size > MAX_HEADER_BYTES or body_size > MAX_ARRAY_BYTES:
        raise WireError("the frame is too large")
    header, body = _read(stream, header_size), _read(stream, body_size)
    position = 0

    def next_array(spelling: str) -> Any:
        nonlocal position
        dtype, shape = _layout(spelling)
        array = np.ndarray(shape, dtype, body, position).copy()
        position += array.nbytes
        return array

    def unpack(node: dict[str, Any]) -> Any:
        if len(node) != 1:
            return node
        if "$array" in node:
            return next_array(node["$array"])
        ((tag, content),) = node.items()
        if tag == "$tuple":
            return tuple(content)
        if tag == "$supplied":
            return Supplied(str(content[0]), int(content[1]))
        if tag == "$matrix":
            return next_array(content).view(np.matrix)
        return Opaque(text(content)[:200]) if tag == "$opaque" else node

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


def _wide(array: Any) -> str | None:
    return {"f": "<f8", "i": "<i8", "u": "<i8"}.get(array.dtype.kind)


@lru_cache(1024)
def _spelled(dtype: Any, shape: tuple[int, ...]) -> str:
    return " ".join(map(str, (dtype.str, *shape)))


@lru_cache(1024)
def _layout(spelling: str) -> tuple[Any, tuple[int, ...]]:
    if not _SPELLING.fullmatch(spelling):
        raise WireError("not an array")
    dtype, *sides = spelling.split()
    shape = tuple(map(int, sides))
    if math.prod(filter(None, shape)) > MAX_ARRAY_BYTES:  # an empty array has no bytes to count
        raise WireError("the array is too large")
    return np.dtype(dtype), shape
