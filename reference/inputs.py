"""Turn arguments into arrays of a known shape, or say what is wrong with them.

A result may share memory with the argument, so it is never written to.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def as_finite(name: str, values: ArrayLike) -> Array:
    """Return an array of finite real numbers, in which integers stay integers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "O":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype.name}")
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise ValueError(f"{name} holds NaN, None or infinity")
    return array


def as_floats(name: str, values: ArrayLike) -> Array:
    """Return a finite float64 array of any shape."""
    return as_finite(name, values).astype(float, copy=False)


def as_flat(name: str, array: Array) -> Array:
    """Return shape (n,) from (n,) or (n, 1)."""
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have shape (n,) or (n, 1), not {array.shape}")
    return array.ravel()


def as_vector(name: str, values: ArrayLike) -> Array:
    """Return floats of shape (n,)."""
    return as_flat(name, as_floats(name, values))


def as_matrix(name: str, values: ArrayLike) -> Array:
    """Return floats of shape (n, p). A vector is one column."""
    array = as_floats(name, values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n, p), not {array.shape}")
    return array if array.ndim == 2 else array[:, None]


def as_dataset(X: ArrayLike, y: ArrayLike, suffix: str = "") -> tuple[Array, Array]:
    """Return (n, p) features and (n,) targets. Errors call them X and y, plus the suffix."""
    X, y = as_matrix("X" + suffix, X), as_vector("y" + suffix, y)
    check_rows(**{"X" + suffix: X, "y" + suffix: y})
    return X, y


def as_paired_vectors(**vectors: ArrayLike) -> list[Array]:
    """Return the named vectors, which have one length."""
    arrays = {name: as_vector(name, values) for name, values in vectors.items()}
    check_rows(**arrays)
    return list(arrays.values())


def as_paired_rows(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return X and y in their own shapes and types, for drawing rows from both."""
    X, y = as_finite("X", X), as_finite("y", y)
    check_rows(X=X, y=y)
    return X, y


def as_number(name: str, value: ArrayLike) -> float:
    """Return one finite number."""
    array = as_finite(name, value)
    if array.size != 1:
        raise ValueError(f"{name} must be one number, not an array of shape {array.shape}")
    return float(array.item())


def as_count(name: str, value: ArrayLike, least: int, most: int | None = None) -> int:
    """Return a whole number within the given limits."""
    number = as_number(name, value)
    if not number.is_integer() or number < least or (most is not None and number > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {limits}, not {number:g}")
    return int(number)


def as_list(name: str, values: Any) -> list[Any]:
    """Return the items of a collection that is not empty."""
    items = list(values) if np.iterable(values) else []
    if not items:
        raise ValueError(f"{name} must be a list of at least one item")
    return items


def as_indices(name: str, values: ArrayLike, size: int) -> list[int]:
    """Return distinct indices below size."""
    array = as_flat(name, as_finite(name, values))
    indices: list[int] = array.tolist()
    if array.dtype.kind == "b" or not all(0 <= i < size and i == int(i) for i in indices):
        raise ValueError(f"{name} must hold whole numbers from 0 to {size - 1}")
    if len(set(indices)) < len(indices):
        raise ValueError(f"{name} repeats an index")
    return [int(i) for i in indices]


def check_rows(**arrays: Array) -> None:
    """Require the named arrays to have the same number of rows, and at least one."""
    for name, array in arrays.items():
        if array.ndim == 0 or len(array) == 0:
            raise ValueError(f"{name} must have at least one row")
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"the numbers of rows differ: {sizes}")


def check_columns(**matrices: Array) -> None:
    """Require the named matrices to have the same number of columns."""
    if len({matrix.shape[1] for matrix in matrices.values()}) > 1:
        sizes = " and ".join(f"{name} has {matrix.shape[1]}" for name, matrix in matrices.items())
        raise ValueError(f"the numbers of columns differ: {sizes}")


def check_function(name: str, value: object) -> None:
    """Require something that can be called."""
    if not callable(value):
        raise ValueError(f"{name} must be a function, not {type(value).__name__}")


def check_rng(rng: object) -> None:
    """Require a NumPy generator."""
    if not isinstance(rng, np.random.Generator):
        raise ValueError(f"rng must be a numpy.random.Generator, not {type(rng).__name__}")
