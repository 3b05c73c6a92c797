"""Resampling with replacement, and averages of models."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .inputs import (
    Array,
    as_count,
    as_floats,
    as_matrix,
    as_number,
    as_paired_rows,
    as_vector,
    check_function,
    check_rng,
    check_rows,
)
from .least_squares import predict
from .options import Ddof, Intercept, check_options


def bootstrap_sample(X: ArrayLike, y: ArrayLike, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return (X_b, y_b): n of the n paired rows, drawn uniformly with replacement."""
    X, y = as_paired_rows(X, y)
    rows = resampled_rows(len(y), rng)
    return X[rows], y[rows]


def bootstrap_se(
    x: ArrayLike,
    statistic: Callable[[Array], ArrayLike],
    B: int,
    rng: np.random.Generator,
    *,
    ddof: Ddof = 0,
) -> float:
    """Return √(Σ(t − mean t)² / (B − ddof)), where t = statistic(resample) for B resamples of x."""
    check_options(ddof=ddof)
    x = as_vector("x", x)
    check_rows(x=x)
    check_function("statistic", statistic)
    estimates = [
        as_number("the result of statistic", statistic(x[resampled_rows(len(x), rng)]))
        for _ in range(as_count("B", B, ddof + 1))
    ]
    return float(np.std(estimates, ddof=ddof))


def model_average(W: ArrayLike, X: ArrayLike, *, intercept: Intercept = "first") -> Array:
    """Return the mean of predict(X, w) over the rows w of W, of shape (n,)."""
    W = as_matrix("W", W)
    check_rows(W=W)
    return predict(X, W.mean(axis=0), intercept=intercept)


def bagging_predict(
    fit: Callable[[Array, Array], Callable[[Array], ArrayLike]],
    X: ArrayLike,
    y: ArrayLike,
    X_new: ArrayLike,
    B: int,
    rng: np.random.Generator,
) -> Array:
    """Return the mean of fit(X_b, y_b)(X_new) over B bootstrap samples, one number for each row."""
    X, y = as_paired_rows(X, y)
    X_new, B = as_floats("X_new", X_new), as_count("B", B, 1)
    check_rows(X_new=X_new)
    check_function("fit", fit)
    total = np.zeros(len(X_new))
    for _ in range(B):
        rows = resampled_rows(len(y), rng)
        model = fit(X[rows], y[rows])
        check_function("the result of fit", model)
        prediction = as_vector("a model's prediction", model(X_new.copy()))  # it may write to it
        check_rows(X_new=X_new, prediction=prediction)
        total += prediction
    return total / B


def resampled_rows(n: int, rng: np.random.Generator) -> Array:
    """Return n indices below n, drawn with replacement."""
    check_rng(rng)
    return rng.integers(n, size=n)
