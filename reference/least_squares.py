"""Ordinary least squares, and the predictor that it estimates."""

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_dataset, as_floats, as_matrix, as_paired_vectors, as_vector
from .linear import (
    column_norms,
    fit_linear,
    join_weights,
    mean_square,
    split_means,
    split_weights,
)
from .options import Intercept, Risk, check_options


def simple_ols(x: ArrayLike, y: ArrayLike) -> tuple[float, float]:
    """Minimise Σ(y − w0 − w1·x)², and return (w0, w1). A constant x gets slope 0."""
    x, y = as_paired_vectors(x=x, y=y)
    offset, slopes = fit_linear(x[:, None], y)
    return offset, float(slopes[0])


def ols(X: ArrayLike, y: ArrayLike, *, intercept: Intercept = "first") -> Array:
    """Minimise RSS = ‖y − intercept − X·slopes‖², and return w of shape (p + 1,).

    Where columns are dependent, return the minimiser with the shortest slopes.
    """
    return join_weights(*fit_linear(*as_dataset(X, y)), intercept)


def predict(X: ArrayLike, w: ArrayLike, *, intercept: Intercept = "first") -> Array:
    """Return intercept + X·slopes, of shape (n,)."""
    X, w = as_matrix("X", X), as_vector("w", w)
    if len(w) != X.shape[1] + 1:
        raise ValueError(
            f"X has {X.shape[1]} columns, so a model needs {X.shape[1] + 1} weights"
            f" with its intercept, not {len(w)}"
        )
    offset, slopes = split_weights(w, intercept)
    predictions: Array = offset + X @ slopes
    return predictions


def mse(y: ArrayLike, y_hat: ArrayLike) -> float:
    """Return Σ(y − y_hat)² / n."""
    y, y_hat = as_paired_vectors(y=y, y_hat=y_hat)
    return mean_square(y - y_hat)


def feature_importance(X: ArrayLike, y: ArrayLike) -> list[int]:
    """Return all column indices by |OLS slope| × column standard deviation, largest first."""
    X, y = as_dataset(X, y)
    importance = np.abs(fit_linear(X, y)[1]) * column_norms(split_means(X)[1])
    return [int(column) for column in np.argsort(-importance, kind="stable")]


def bayes_predictor(values: ArrayLike, joint: ArrayLike, *, risk: Risk = "squared") -> Array:
    """Minimise E[(y − a)² | x = i] (squared) or E[|y − a| | x = i] (absolute) over a, for each i.

    joint[i, j] is P(x = i, y = values[j]), or a count. The answer is the conditional mean or
    the conditional median; of two medians, the lower.
    """
    check_options(risk=risk)
    values, joint = as_vector("values", values), as_floats("joint", joint)
    if joint.ndim != 2 or joint.shape[1] != len(values):
        raise ValueError(f"joint must have shape (m, {len(values)}), not {joint.shape}")
    marginal = joint.sum(axis=1)
    if (joint < 0).any() or not marginal.all():
        raise ValueError("joint must have no negative entry, and a positive one in every row")
    if risk == "squared":
        means: Array = joint @ values / marginal
        return means
    order = np.argsort(values)
    reaches_half = joint[:, order].cumsum(axis=1) >= marginal[:, None] * (0.5 - 1e-14)
    medians: Array = values[order][reaches_half.argmax(axis=1)]
    return medians
