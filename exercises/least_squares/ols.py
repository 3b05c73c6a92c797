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
    integers,
    linear_data,
    sampled_from,
    task,
)
from fitgrade.exercises.datasets import SCALES, regression_data
from fitgrade.exercises.options import Intercept
from fitgrade.exercises.scaling.center import center
from fitgrade.exercises.weights import join, split, with_ones


@task(points=4, uses=[center], example=([[0], [1], [2]], [1.0, 3.0, 8.0]))
def ols(X: Matrix, y: Vector, *, intercept: Intercept) -> Vector:
    r"""Fit a linear model by ordinary least squares.

    `X` has shape (n, p) and no column of ones; `y` has shape (n,), and n > p. Find the intercept b
    and the p slopes that minimise RSS, the sum over the rows of (y[i] - b - X[i] @ slopes)².

    $$\min_{b,\,\beta}\; \sum_{i=1}^{n} \left(y_i - b - x_i^\top \beta\right)^2$$

    Return one array of shape (p + 1,), with {{ intercept }} and the slopes in the order of the
    columns. The columns are independent, but their scale may be anywhere from 0.001 to 1000, so
    solve for the weights directly and add nothing to stabilise the solve. With a column of ones,
    X has a condition number of at most 5,000: the normal equations are accurate enough.

    Nearly every other method in the course is this fit with something added.
    """
    return reference.ols(X, y, intercept=intercept)


@ols.inputs(n=integers(4, 60), p=integers(1, 6), scales=sampled_from([*SCALES, "exact fit"]))
def _inputs(rng: Rng, n: int, p: int, scales: Any) -> Inputs:
    if scales == "exact fit":
        return linear_data(rng, p + 1, p, max_condition=300)
    return regression_data(rng, max(n, p + 3), p, *scales)


@ols.property
def _residuals_sum_to_zero(f: Answer, X: Matrix, y: Vector, *, intercept: Intercept) -> None:
    """the residuals sum to zero, because the intercept is free."""
    b, slopes = split(f(X, y), intercept)
    assert close(np.mean(b + X @ slopes), y.mean(), floor=1e-4 * y.std())


@ols.property
def _residuals_are_orthogonal(f: Answer, X: Matrix, y: Vector, *, intercept: Intercept) -> None:
    """the residuals are orthogonal to every column of X."""
    b, slopes = split(f(X, y), intercept)
    assert close(X.T @ (b + X @ slopes), X.T @ y)


@ols.solution
def _least_squares(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    ones = np.ones(len(X))
    A = np.column_stack([ones, X] if intercept == "first" else [X, ones])
    return np.linalg.lstsq(A, y, rcond=None)[0]


@ols.solution
def _inverse(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    return np.linalg.inv(A.T @ A) @ A.T @ y.reshape(-1, 1)


@ols.solution
def _pseudo_inverse(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    return list(np.linalg.pinv(A.T @ A) @ (A.T @ y))


@ols.solution
def _centred(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    Q, R = np.linalg.qr(X - X.mean(axis=0))
    slopes = np.linalg.solve(R, Q.T @ y)
    return join(y.mean() - X.mean(axis=0) @ slopes, slopes, intercept)


@ols.mistake("Your fit has no intercept. X has no column of ones: the model has to add one.")
def no_intercept(X: Matrix, y: Vector) -> Any:
    return np.linalg.lstsq(X, y, rcond=None)[0]


@ols.mistake("Your slopes are right, but the intercept is not among the weights that you return.")
def returns_only_slopes(X: Matrix, y: Vector) -> Any:
    return ols(X, y, intercept="first")[1:]


@ols.mistake("You have two intercepts. Count the columns of the matrix that you solve with.")
def doubles_intercept(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return np.linalg.lstsq(with_ones(with_ones(X, intercept), intercept), y, rcond=None)[0]


@ols.mistake(
    "Your intercept is the mean of y. That is right only for centred columns: "
    "where must the fitted plane pass when they are not?"
)
def intercept_is_mean(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return join(y.mean(), ols(X, y, intercept="first")[1:], intercept)


_SEPARATE = (
    "Your slopes come from a fit through the origin. "
    "The intercept has to be fitted together with them."
)


@ols.mistake(_SEPARATE, name="intercept_afterwards")
def _from_residuals(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    slopes = no_intercept(X, y)
    return join(np.mean(y - X @ slopes), slopes, intercept)


@ols.mistake(_SEPARATE, name="intercept_afterwards")
def _padded_with_zero(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return join(0.0, no_intercept(X, y), intercept)


@ols.mistake(_SEPARATE, name="intercept_afterwards")
def _padded_with_mean(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return join(y.mean(), no_intercept(X, y), intercept)


@ols.mistake(
    "Each of your slopes comes from its own column alone. "
    "When columns are correlated, they have to be fitted together."
)
def one_column_at_a_time(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    centred = X - X.mean(axis=0)
    slopes = centred.T @ y / (centred**2).sum(axis=0)
    return join(y.mean() - X.mean(axis=0) @ slopes, slopes, intercept)


@ols.mistake("Your slopes belong to standardized columns. They must apply to X as it is given.")
def standardized_units(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return ols((X - X.mean(axis=0)) / X.std(axis=0), y, intercept=intercept)


@ols.mistake("You return the fitted values. The task asks for the weights that produce them.")
def returns_predictions(X: Matrix, y: Vector) -> Any:
    return with_ones(X, "first") @ ols(X, y, intercept="first")


_JITTER = (
    "A small number added to the diagonal turns least squares into ridge regression, "
    "and on columns with a small scale it is not small."
)


def _jittered(X: Matrix, y: Vector, jitter: float, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    return np.linalg.solve(A.T @ A + jitter * np.eye(A.shape[1]), A.T @ y)


@ols.mistake(_JITTER, name="adds_jitter")
def _jitter(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return _jittered(X, y, 1e-6, intercept)


@ols.mistake(_JITTER, name="adds_jitter")
def _less_jitter(X: Matrix, y: Vector, *, intercept: Intercept) -> Any:
    return _jittered(X, y, 1e-8, intercept)
