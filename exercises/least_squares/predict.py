from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    Vector,
    close,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import SCALES, WHOLE, signed, whole_numbers
from fitgrade.exercises.options import Intercept
from fitgrade.exercises.weights import join, split, with_ones


@task(points=2, example=([[1, 0], [0, 1], [2, 3]], [10.0, 1.0, 2.0]))
def predict(X: Matrix, w: Vector, *, intercept: Intercept) -> Vector:
    r"""Predict with a linear model.

    `X` has shape (n, p) and no column of ones; n and p may be 1. `w` has shape (p + 1,), with
    {{ intercept }} and the slopes in the order of the columns. Return an array of shape (n,)
    whose entry i is the intercept b plus X[i] @ slopes.

    $$\hat y_i = b + x_i^\top \beta$$

    Fitting only finds the weights: this is the step that puts them to use on new rows.
    """
    return reference.predict(X, w, intercept=intercept)


@predict.inputs(
    p=sampled_from([2, 1, 3, 4, 6]),
    extra_rows=sampled_from([1, 0, -5, 4, 20]),
    scales=sampled_from(SCALES),
)
def _inputs(rng: Rng, p: int, extra_rows: int, scales: Any, *, intercept: Intercept) -> Inputs:
    scale, size = scales
    if scale is WHOLE:
        slopes = np.round(signed(rng, 1, 4, p))
        slopes[1:2] = 0
        return whole_numbers(rng, p + extra_rows, p), join(rng.choice([-5, 7]), slopes, intercept)
    X = rng.normal(rng.uniform(-3, 3, p), size=(max(1, p + extra_rows), p))
    w = signed(rng, 0.5, 3, p + 1) * size
    b, slopes = tidy(2 * w[:1], size)[0], tidy(w[1:] / scale, size / scale)
    return tidy(X * scale, scale), join(b, slopes, intercept)


@predict.property
def _origin(f: Answer, X: Matrix, w: Vector, *, intercept: Intercept) -> None:
    """a row of zeros is predicted to be the intercept."""
    assert close(f(0 * X, w), np.full(len(X), split(w, intercept)[0]))


@predict.property
def _rows_are_independent(f: Answer, X: Matrix, w: Vector) -> None:
    """a row's prediction does not depend on the other rows."""
    assert close(f(np.vstack([X[:1], 2 * X[1:]]), w)[0], f(X, w)[0], floor=1e-9)


@predict.solution
def _slices(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return w[0] + X @ w[1:] if intercept == "first" else X @ w[:-1] + w[-1]


@predict.solution
def _column_of_ones(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return with_ones(X, intercept) @ w.reshape(-1, 1)


@predict.solution
def _loop(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return [b + sum(x * slope for x, slope in zip(row, slopes, strict=True)) for row in X]


_MISSING = "Your predictions leave out the intercept. What should a row of zeros predict?"
_ONE_COLUMN = "Only one column counts in your predictions. Every column adds its own term."
_TERMS = "You return the separate terms. Each row's terms add up to one prediction."


@predict.mistake(_MISSING, name="no_intercept")
def _slopes_only(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return X @ split(w, intercept)[1]


@predict.mistake(
    "You use the intercept as a slope, and leave one weight out. Check which entry of w is which."
)
def intercept_as_slope(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return X @ (w[:-1] if intercept == "first" else w[1:])


@predict.mistake("Your slopes are one place off, so the intercept also serves as a slope.")
def shifted_slopes(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return split(w, intercept)[0] + intercept_as_slope(X, w, intercept=intercept)


@predict.mistake("You add the intercept once for each column. A prediction holds it only once.")
def intercept_for_each_column(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return (X * slopes + b).sum(axis=1)


@predict.mistake("You subtract the intercept. Look at its sign in the model.")
def subtracts_intercept(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return X @ slopes - b


@predict.mistake(_ONE_COLUMN, name="one_column")
def _first_column(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return b + X[:, 0] * slopes[0]


@predict.mistake(_ONE_COLUMN, name="one_column")
def _last_column(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return b + X[:, -1] * slopes[-1]


@predict.mistake(_TERMS, name="terms_not_summed")
def _terms_with_ones(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return with_ones(X, intercept) * w


@predict.mistake(_TERMS, name="terms_not_summed")
def _terms_plus_intercept(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    b, slopes = split(w, intercept)
    return X * slopes + b


@predict.mistake("You standardize X first. The weights apply to X as it is given.")
def standardizes(X: Matrix, w: Vector, *, intercept: Intercept) -> Any:
    return with_ones((X - X.mean(axis=0)) / X.std(axis=0), intercept) @ w
