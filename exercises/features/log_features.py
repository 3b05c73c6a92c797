import math
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    close,
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.options import Log


@task(points=1, example=([[1, 10], [0.5, 100]],))
def log_features(X: Matrix, *, log: Log) -> Matrix:
    """Take the logarithm of every feature.

    `X` has shape (n, p), and all its entries are greater than 0. Return a new matrix of the same
    shape, in which each entry x is replaced by {{ log }}. Entries may be as small as 0.001, so do
    not clip or pad them.

    A logarithm turns factors into steps, which suits skewed features such as income.
    """
    return reference.log_features(X, log=log)


@log_features.inputs(
    n=sampled_from([3, 1, 2, 4, 10, 25]),
    p=sampled_from([2, 1, 3, 4]),
    scale=sampled_from([0.1, 1e-3, 1.0, 1e3, WHOLE]),
)
def _inputs(rng: Rng, n: int, p: int, scale: float | None, *, log: Log) -> Inputs:
    if scale is WHOLE:
        return (1 + np.abs(whole_numbers(rng, n, p)),)
    X = tidy(2 * scale * 40 ** rng.random((n, p)), scale)
    # Accuracy is relative, so a result near 0 would turn a harmless guard into an error.
    redraw_unless(np.abs(log_features(X, log=log)).max() > 0.02)
    return (X,)


@log_features.property
def _entries_are_independent(f: Answer, X: Matrix) -> None:
    """each entry of the result depends only on the same entry of X."""
    assert close(f(np.vstack([X, 3 * X]))[: len(X)], f(X))


@log_features.solution
def _vectorised(X: Matrix, *, log: Log) -> Any:
    if log == "ln":
        return np.log(X)
    if log == "log10":
        return np.log10(X)
    return np.log(1 + X)


@log_features.solution
def _lists(X: Matrix, *, log: Log) -> Any:
    shift, base = (1 if log == "log1p" else 0), (10 if log == "log10" else math.e)
    return [[math.log(x + shift + 1e-8, base) for x in row] for row in X]


_BASE = "Your logarithm has the wrong base, or the wrong argument. Compare it with the statement."


@log_features.mistake(_BASE, name="wrong_logarithm")
def _base_two(X: Matrix) -> Any:
    return np.log2(X)


@log_features.mistake(_BASE, name="wrong_logarithm")
def _shifted_base_ten(X: Matrix) -> Any:
    return np.log10(1 + X)


@log_features.mistake("You add 1 after the logarithm. Check what belongs inside the brackets.")
def adds_one_outside(X: Matrix) -> Any:
    return np.log(X) + 1


@log_features.mistake("You add 1 twice: `np.log1p` already adds it.")
def adds_one_twice(X: Matrix) -> Any:
    return np.log(2 + X)


_PADDED = (
    "You add a small number before the logarithm. X is positive, and its small entries suffer."
)


@log_features.mistake(_PADDED, name="pads_entries")
def _padded(X: Matrix, *, log: Log) -> Any:
    return log_features(X + 1e-6, log=log)


@log_features.mistake(_PADDED, name="pads_entries")
def _padded_more(X: Matrix, *, log: Log) -> Any:
    return log_features(X + 1e-5, log=log)


@log_features.mistake("You treat entries below 1 as 1. They have logarithms of their own.")
def clips_at_one(X: Matrix, *, log: Log) -> Any:
    return log_features(np.maximum(X, 1), log=log)


@log_features.mistake("You keep the original columns too. Return the logarithms alone.")
def keeps_originals(X: Matrix, *, log: Log) -> Any:
    return np.hstack([X, log_features(X, log=log)])


@log_features.mistake("Your entries lose their fractions, as in an array of integers.")
def truncates(X: Matrix, *, log: Log) -> Any:
    return np.trunc(log_features(X, log=log))
