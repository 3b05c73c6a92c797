"""Turns whatever student code returns into bounded, plain data."""

from __future__ import annotations

import math
import numbers
from collections import deque
from collections.abc import Iterator, ValuesView
from contextlib import suppress
from typing import Any

import numpy as np

from .wire import Opaque

MAX_NUMBERS = 200_000
MAX_ITEMS = 5_000  # of lists that do not make one array
MAX_PARTS = 8  # a longer tuple is taken for one array
MAX_DEPTH = 6
MAX_TEXT = 1_000


class _TooLarge(Exception):
    pass


def plain(value: object) -> Any:
    """Copy a value into numbers, text, arrays, lists and tuples. Anything else becomes Opaque."""
    try:
        return _Copier().copy(value, depth=0)
    except _TooLarge:
        return Opaque(f"a very large or deeply nested {type(value).__name__}")


class _Copier:
    def __init__(self) -> None:
        self.numbers = self.items = 0

    def copy(self, value: Any, depth: int) -> Any:
        self.items += 1
        if depth > MAX_DEPTH or self.items > MAX_ITEMS:
            raise _TooLarge
        if isinstance(value, np.ndarray):
            return self._array(value, depth)
        if value is None or isinstance(value, (float, bool)):
            return value
        if isinstance(value, str):
            return str(value)[:MAX_TEXT]
        if isinstance(value, (numbers.Number, np.bool_)):
            return _number(value)
        if isinstance(value, (list, tuple, range, deque, ValuesView)):
            return self._sequence(value, depth)
        if hasattr(value, "toarray"):  # a SciPy sparse matrix
            return self._array(value.toarray(), depth)
        if hasattr(value, "__array__") or hasattr(value, "typecode"):  # pandas, array.array
            return self._array(np.asarray(value), depth)
        kind = "generator" if isinstance(value, Iterator) else type(value).__name__
        return Opaque(f"an object of type {kind}")

    def _sequence(self, items: Any, depth: int) -> Any:
        if len(items) > MAX_NUMBERS:
            raise _TooLarge
        if not isinstance(items, tuple) or len(items) > MAX_PARTS:
            with suppress(ValueError):  # it is ragged
                if (array := np.array(list(items))).dtype.kind in "fib":
                    return self._array(array, depth)
        copies = [self.copy(item, depth + 1) for item in items]
        return tuple(copies) if isinstance(items, tuple) else copies

    def _array(self, array: Any, depth: int) -> Any:
        self.numbers += math.prod(filter(None, array.shape))
        if self.numbers > MAX_NUMBERS or array.ndim > MAX_DEPTH:
            raise _TooLarge
        if type(array) is np.ndarray and array.dtype.char == "d":
            return array.copy()
        if isinstance(array, np.ma.MaskedArray):
            array = np.ma.filled(array.astype(float), np.nan)
        if array.dtype.kind == "c" and not array.imag.any():
            array = array.real
        if array.dtype.kind not in "fiub":
            return self.copy(array.tolist(), depth + 1)
        copy = np.array(array, float if array.dtype.kind == "f" else None)
        return copy.view(np.matrix) if isinstance(array, np.matrix) else copy


def _number(value: Any) -> Any:
    if isinstance(value, (numbers.Integral, np.bool_)):
        return int(value) if abs(int(value)) < 2**63 else Opaque("a huge integer")
    number = complex(value)
    return Opaque("a complex number") if number.imag else number.real
