"""Error as bias² + variance. Variances divide by the count, which makes the sum exact."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from .inputs import Array, as_count, as_list, as_matrix, as_paired_vectors, as_vector
from .linear import polynomial_predictions, split_means
from .options import Report, check_options


def bias_variance(
    predictions: ArrayLike, y: ArrayLike, *, report: Report = "averaged"
) -> tuple[Any, Any, Any]:
    """Return (mean (f − y)², (mean f − y)², mean (f − mean f)²), with means over the models f.

    predictions has shape (models, points). These are error, bias² and variance: three floats
    averaged over the points, or three (points,) arrays (per_point).
    """
    check_options(report=report)
    predictions, y = as_predictions(predictions), as_vector("y", y)
    if predictions.shape[1] != len(y):
        raise ValueError(f"predictions must have shape (models, {len(y)}), not {predictions.shape}")
    residuals = predictions - y
    bias, spread = split_means(residuals)
    error, bias_squared, variance = (residuals**2).mean(axis=0), bias**2, (spread**2).mean(axis=0)
    if report == "per_point":
        return error, bias_squared, variance
    return float(error.mean()), float(bias_squared.mean()), float(variance.mean())


def polynomial_bias_variance(
    samples: Iterable[Iterable[ArrayLike]],
    x_test: ArrayLike,
    y_test: ArrayLike,
    degree: int,
    *,
    report: Report = "averaged",
) -> tuple[Any, Any, Any]:
    """Return bias_variance at the test points, for a polynomial fitted to each (x, y) sample."""
    x_test, y_test = as_paired_vectors(x_test=x_test, y_test=y_test)
    degree = as_count("degree", degree, 0)
    predictions = []
    for position, sample in enumerate(as_list("samples", samples)):
        pair = as_list(f"samples[{position}]", sample)
        if len(pair) != 2:
            raise ValueError(f"samples[{position}] must be a pair (x, y)")
        x, y = as_paired_vectors(**{f"samples[{position}][{i}]": pair[i] for i in (0, 1)})
        predictions.append(polynomial_predictions(x, y, degree, x_test))
    return bias_variance(predictions, y_test, report=report)


def averaging_variance(predictions: ArrayLike, B: int) -> float:
    """Return the variance across the means of each B consecutive models, averaged over points."""
    predictions, B = as_predictions(predictions), as_count("B", B, 1)
    models, points = predictions.shape
    if models % B:
        raise ValueError(f"B must divide the number of models, {models}, but is {B}")
    return float(predictions.reshape(-1, B, points).mean(axis=1).var(axis=0).mean())


def as_predictions(predictions: ArrayLike) -> Array:
    """Return floats of shape (models, points)."""
    matrix = as_matrix("predictions", predictions)
    if matrix.size == 0:
        raise ValueError("predictions must hold at least one model and one point")
    return matrix
