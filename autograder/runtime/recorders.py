"""The `fit` and `statistic` that answers are given. They record their calls, to be judged later."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_CALLS = 2_000
MAX_NUMBERS = 2_000  # in one call

# What a student pastes to get the same callbacks.
AS_CODE = {
    "fit": "lambda X, y: lambda X_new: y.sum() * X_new[:, 0]",
    "statistic": "lambda x: (x**2).sum()",
}


def predictions(ys: NDArray[Any], X_new: NDArray[Any]) -> NDArray[Any]:
    """What the models that `fit` made from each row of `ys` predict: (models, points)."""
    return np.outer(ys.sum(axis=1), X_new[:, 0])


def statistics(xs: NDArray[Any]) -> NDArray[Any]:
    """What `statistic` returned for each row of `xs`."""
    return np.asarray((xs**2).sum(axis=1))


class Recorder:
    def __init__(self) -> None:
        self._calls: list[tuple[NDArray[Any], ...]] = []

    def fit(self, X: Any, y: Any) -> Callable[[Any], Any]:
        X, y = np.array(X, float), np.array(y, float).ravel()
        if X.ndim != 2:
            raise ValueError(f"fit takes a 2-D X, but was given one of shape {X.shape}")
        self._record(X, y)
        total = np.add.reduce(y)
        return lambda X_new: total * np.asarray(X_new)[..., 0]

    def statistic(self, x: Any) -> float:
        x = np.array(x, float)
        if x.ndim != 1:
            raise ValueError(f"statistic takes a 1-D array, but was given one of shape {x.shape}")
        self._record(x)
        return np.add.reduce(x * x)  # type: ignore[no-any-return]

    def stacked(self) -> list[NDArray[Any]] | None:
        """One array for each parameter, with a row for each call. None if the shapes vary."""
        try:
            return [np.array(column) for column in zip(*self._calls, strict=True)]
        except ValueError:
            return None

    def _record(self, *arrays: NDArray[Any]) -> None:
        if len(self._calls) < MAX_CALLS:
            small = arrays[0].size <= MAX_NUMBERS and arrays[-1].size <= MAX_NUMBERS
            self._calls.append(arrays if small else tuple(np.empty(0) for _ in arrays))


def supply(kind: str, seed: int, recorder: Recorder) -> Any:
    """Build the argument that a `Supplied` stands for."""
    return np.random.default_rng(seed) if kind == "rng" else getattr(recorder, kind)
