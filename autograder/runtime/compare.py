"""Decides whether two values are the same answer."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .wire import Opaque

ACCURACY = 1e-6
MAX_DEPTH = 8


class Wrong(AssertionError):
    """An answer is wrong. `mistake` may name the known mistake that explains it."""

    def __init__(self, message: str, mistake: str | None = None) -> None:
        super().__init__(message)
        self.mistake = mistake


class Malformed(Wrong):
    """An answer has the wrong type or shape, or is not finite."""


def standard(value: Any) -> Any:
    """A trusted answer in the form that `conform` gives: arrays, or a tuple or list of arrays."""
    if isinstance(value, tuple):
        return tuple(np.asarray(part) for part in value)
    if isinstance(value, list) and value and all(isinstance(a, np.ndarray) for a in value):
        return list(value)
    return np.asarray(value)


def conform(got: Any, like: Any, *, any_size: bool = False) -> Any:
    """Put an answer into the form of the `standard` value `like`, or raise Malformed.

    Containers may differ, and (n, 1) serves for (n,). Nothing is broadcast or transposed.
    """
    if isinstance(like, np.ndarray):
        return _shaped(got, like, any_size, "the result")
    if not isinstance(got, (list, tuple)) and not (isinstance(got, np.ndarray) and got.ndim):
        raise Malformed(f"Expected {len(like)} parts, but the result is {describe(got)}.")
    if len(got) != len(like) and not (any_size and isinstance(like, list)):
        raise Malformed(f"Expected {len(like)} parts, but the result has {len(got)}.")
    if isinstance(like, list):  # the lengths of its arrays are free
        return [_shaped(part, like[0], True, f"part {i + 1}") for i, part in enumerate(got)]
    return tuple(
        _shaped(part, like[i], any_size, f"part {i + 1} of the result")
        for i, part in enumerate(got)
    )


def parts(value: Any) -> list[NDArray[Any]]:
    return [value] if isinstance(value, np.ndarray) else list(value)


def arrays_in(value: Any) -> list[NDArray[Any]]:
    """The arrays in an untrusted value, whatever its shape."""
    items = value if isinstance(value, tuple) else [value]
    found = (_array(item, text=isinstance(item, str)) for item in items)
    return [array for array in found if array is not None]


def distance(got: Any, expected: Any, floor: float = 0.0) -> float:
    """The largest difference, past `floor`, over the largest expected entry of its part.

    Both values are `standard`. A NaN or infinity agrees only with another one.
    """
    if isinstance(expected, np.ndarray) and isinstance(got, np.ndarray):
        return _distance(got, expected, floor)
    if type(got) is not type(expected) or len(got) != len(expected):
        return np.inf
    return max((_distance(a, b, floor) for a, b in zip(got, expected, strict=True)), default=0.0)


def close(a: Any, b: Any, accuracy: float = 1e-4, floor: float = 0.0) -> bool:
    """For properties and judges: whether `a` equals `b`, relative to the largest entry of `b`."""
    return distance(standard(a), standard(b), floor) <= accuracy


def require_finite(value: Any) -> None:
    for part in parts(value):
        if part.dtype.kind == "f" and not np.isfinite(part).all():
            raise Malformed(
                "The result holds NaN or infinity. That usually comes from dividing by zero, "
                "or from the logarithm or root of a negative number."
            )


def describe(value: Any) -> str:
    if value is None:
        return "None, as if a `return` were missing"
    if isinstance(value, Opaque):
        return value.description
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, (list, tuple)):
        return f"a {type(value).__name__} of {len(value)} items"
    return "text" if isinstance(value, str) else "a single number"


def _distance(got: NDArray[Any], expected: NDArray[Any], floor: float) -> float:
    if got.shape != expected.shape:
        return np.inf
    if "U" in (expected.dtype.kind, got.dtype.kind) or not expected.size:
        return 0.0 if got.tolist() == expected.tolist() else np.inf
    gap = _largest(np.subtract(got, expected, dtype=float))
    if not gap < np.inf:
        finite = np.isfinite(expected)
        if (finite != np.isfinite(got)).any() or finite.all():
            return np.inf
        return _distance(got[finite], expected[finite], floor)
    if gap <= floor:
        return 0.0
    size = _largest(expected)
    return (gap - floor) / size if size else np.inf


def _largest(array: NDArray[Any]) -> float:
    sizes = abs(array).ravel()
    return float(sizes[sizes.argmax()])  # several times quicker than max() on a small array


def _shaped(got: Any, like: NDArray[Any], any_size: bool, what: str) -> NDArray[Any]:
    if type(got) is np.ndarray and got.shape == like.shape and got.dtype is like.dtype:
        return got
    array = _array(got, text=like.dtype.kind == "U")
    if array is None:
        wanted = "text" if like.dtype.kind == "U" else describe(like)
        ragged = " that do not make one array" if isinstance(got, (list, tuple)) else ""
        raise Malformed(f"Expected {wanted}, but {what} is {describe(got)}{ragged}.")
    one_column = array.ndim == 2 and array.shape[1] == 1
    one_matrix_row = isinstance(got, np.matrix) and len(array) == 1
    if like.ndim == 1 and (one_column or one_matrix_row):
        array = array.ravel()
    elif like.ndim == 0 and array.size == 1:
        array = array.reshape(())
    if array.shape == like.shape or (any_size and array.ndim == like.ndim):
        return array
    raise Malformed(f"Expected {describe(like)}, but {what} is {describe(array)}.")


def _array(value: Any, text: bool, depth: int = 0) -> NDArray[Any] | None:
    if isinstance(value, (list, tuple)) and depth < MAX_DEPTH:
        items = []
        for item in value:
            if (array := _array(item, text, depth + 1)) is None:
                return None
            items.append(array)
        if len({item.shape for item in items}) <= 1:
            return np.array(items)
        # Numbers mixed with one-element arrays, as in [intercept, slope].
        return np.array([i.item() for i in items]) if all(i.size == 1 for i in items) else None
    if text:
        return np.array(value) if isinstance(value, str) else None
    if isinstance(value, np.ndarray) and value.dtype.kind in "fib":
        return np.asarray(value, float)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
        return np.array(float(value))
    return None
