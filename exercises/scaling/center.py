from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Answer, Inputs, Matrix, Rng, close, sampled_from, task
from fitgrade.exercises.scaling.columns import ROWS, STRATEGIES, WHOLE, columns, guarded


@task(points=1, example=([[1, 10], [2, 10], [6, 40]],))
def center(X: Matrix) -> Matrix:
    r"""Centre each column at zero.

    `X` has shape (n, p), and n may be 1. Return a new matrix of the same shape, in which each entry
    has had the mean of its column subtracted. A constant column becomes zeros; the mean of any
    other lies within 250 standard deviations of 0. Do not scale.

    $$Z_{ij} = X_{ij} - \frac{1}{n} \sum_{k=1}^{n} X_{kj}$$

    On centred columns the slopes can be fitted apart from the intercept, which is then just the
    mean of y.
    """
    return reference.center(X)


@center.inputs(**STRATEGIES | {"n": sampled_from([3, 1, 2, 4, 5, 9, 16, 30])})
def _inputs(rng: Rng, n: int, p: int, scale: float, kind: str) -> Inputs:
    X = columns(rng, max(n, 2), p, scale, kind)[0]
    return (X[:1] if n == 1 else X,)


@center.property
def _means_are_zero(f: Answer, X: Matrix) -> None:
    """every column of the result has mean 0."""
    assert np.abs(f(X).mean(axis=0)).max() <= 1e-6 * np.abs(X).max()


@center.property
def _differences_stay(f: Answer, X: Matrix) -> None:
    """the difference between two rows stays as it was."""
    assert close(np.diff(f(X), axis=0), np.diff(X, axis=0), floor=1e-9)


@center.solution
def _broadcast(X: Matrix) -> Any:
    return X - np.mean(X, axis=0)


@center.solution
def _projection(X: Matrix) -> Any:
    return ((np.eye(len(X)) - 1 / len(X)) @ X).tolist()


@center.mistake(WHOLE)
def whole_matrix(X: Matrix) -> Any:
    return X - X.mean()


@center.mistake(ROWS, name="wrong_axis")
def _row_means(X: Matrix) -> Any:
    return X - X.mean(axis=1, keepdims=True)


@center.mistake(ROWS, name="wrong_axis")
def _flat_row_means(X: Matrix) -> Any:
    return X - X.mean(axis=1)


@center.mistake("You also divide each column by its spread. Centring only shifts it.")
def also_scales(X: Matrix) -> Any:
    return center(X) / guarded(X.std(axis=0))


@center.mistake("You subtract each column's median. The statement asks for its mean.")
def subtracts_median(X: Matrix) -> Any:
    return X - np.median(X, axis=0)


@center.mistake("You subtract each column's minimum, so it starts at 0. Its mean must be 0.")
def subtracts_minimum(X: Matrix) -> Any:
    return X - X.min(axis=0)


_COUNT = "What you subtract is a multiple of the column's mean. What should its sum be divided by?"


@center.mistake(_COUNT, name="wrong_count")
def _sum(X: Matrix) -> Any:
    return X - X.sum(axis=0)


@center.mistake(_COUNT, name="wrong_count")
def _by_columns(X: Matrix) -> Any:
    return X - X.sum(axis=0) / X.shape[1]


@center.mistake(_COUNT, name="wrong_count")
def _one_less(X: Matrix) -> Any:
    return X - X.sum(axis=0) / (len(X) - 1)


@center.mistake("Your signs are reversed. An entry above its column's mean must come out positive.")
def reverses_sign(X: Matrix) -> Any:
    return -center(X)


@center.mistake("You return the means themselves, and not the centred matrix.", credit=0.25)
def returns_means(X: Matrix) -> Any:
    return X.mean(axis=0)


@center.mistake("Your entries lose their fractions, as in an array of integers.")
def truncates(X: Matrix) -> Any:
    return np.trunc(center(X))
