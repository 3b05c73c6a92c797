from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Rng,
    Vector,
    close,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers


@task(points=1, example=([1.0, 2.0, 3.0], [2.0, 2.0, 6.0]))
def mse(y: Vector, y_hat: Vector) -> float:
    r"""Measure predictions by their mean squared error.

    `y` holds the true values and `y_hat` the predictions. Both have shape (n,), and n may be 1.
    Return one number: the sum of (y[i] - y_hat[i])², divided by n.

    $$\mathrm{MSE} = \frac{1}{n} \sum_{i=1}^{n} \left(y_i - \hat y_i\right)^2$$

    Least squares minimises this number on the training rows, and models are compared by it on
    rows that they have not seen.
    """
    return reference.mse(y, y_hat)


@mse.inputs(
    n=sampled_from([3, 1, 2, 5, 8, 17, 40]), scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE])
)
def _inputs(rng: Rng, n: int, scale: float | None) -> Inputs:
    if scale is WHOLE:  # some predictions are exact
        y, misses = whole_numbers(rng, n, 2).T
        if n % 2:  # the rest are near. Powers of two keep an expanded square exact
            y, misses = y + 1024, misses / 512
        return y.copy(), y - misses
    level = 300 if scale == 0.1 else rng.uniform(-5, 5)  # 300 is too far for single precision
    y = level + 2 * rng.normal(size=n)
    residuals = rng.uniform(0.2, 3, n) * rng.permutation(np.resize(rng.permutation([-1, 1]), n))
    return tidy(y * scale, scale), tidy((y - residuals) * scale, scale)


@mse.property
def _perfect_predictions(f: Answer, y: Vector, y_hat: Vector) -> None:
    """perfect predictions have an error of zero."""
    assert close(f(y, y), 0.0, floor=1e-9 * np.abs(y).max() ** 2)


@mse.property
def _quadratic(f: Answer, y: Vector, y_hat: Vector) -> None:
    """doubling y and y_hat multiplies the error by four."""
    assert close(f(2 * y, 2 * y_hat), 4 * f(y, y_hat))


@mse.property
def _is_a_mean(f: Answer, y: Vector, y_hat: Vector) -> None:
    """listing every row twice leaves the error as it is."""
    assert close(f(np.tile(y, 2), np.tile(y_hat, 2)), f(y, y_hat))


@mse.solution
def _mean_square(y: Vector, y_hat: Vector) -> Any:
    return np.mean((y - y_hat) ** 2)


@mse.solution
def _loop(y: Vector, y_hat: Vector) -> Any:
    return sum((float(a) - float(b)) ** 2 for a, b in zip(y, y_hat, strict=True)) / len(y)


@mse.solution
def _expanded(y: Vector, y_hat: Vector) -> Any:
    return np.array([y @ y - 2 * y @ y_hat + y_hat @ y_hat]) / len(y)


_ROOT = "You take a square root, perhaps inside a norm. The MSE stays in squared units."
_SUM = "You add up the squared errors, so your result grows with n. The task asks for their mean."
_UNSQUARED = "Your errors are not squared. A miss of 2 must cost four times as much as a miss of 1."
_MISPLACED = "The square is in the wrong place. Each row's difference is squared by itself."


@mse.mistake(_ROOT, name="takes_root")
def _rmse(y: Vector, y_hat: Vector) -> Any:
    return np.sqrt(mse(y, y_hat))


@mse.mistake(_ROOT, name="takes_root")
def _norm(y: Vector, y_hat: Vector) -> Any:
    return np.linalg.norm(y - y_hat)


@mse.mistake(_ROOT, name="takes_root")
def _norm_over_n(y: Vector, y_hat: Vector) -> Any:
    return np.linalg.norm(y - y_hat) / len(y)


@mse.mistake(_SUM, name="sums_errors")
def _rss(y: Vector, y_hat: Vector) -> Any:
    return mse(y, y_hat) * len(y)


@mse.mistake(_SUM, name="sums_errors")
def _half_rss(y: Vector, y_hat: Vector) -> Any:
    return mse(y, y_hat) * len(y) / 2


@mse.mistake("Your result is half the MSE. Some courses divide by 2n, but this task does not.")
def halves_error(y: Vector, y_hat: Vector) -> Any:
    return mse(y, y_hat) / 2


@mse.mistake("You divide by n - 1, as for a sample variance. The MSE is a plain mean.")
def divides_by_n_minus_one(y: Vector, y_hat: Vector) -> Any:
    return np.sum((y - y_hat) ** 2) / (len(y) - 1)


@mse.mistake(_UNSQUARED, name="unsquared_errors")
def _absolute(y: Vector, y_hat: Vector) -> Any:
    return np.mean(np.abs(y - y_hat))


@mse.mistake(_UNSQUARED, name="unsquared_errors")
def _signed(y: Vector, y_hat: Vector) -> Any:
    return np.mean(y - y_hat)


@mse.mistake(_MISPLACED, name="misplaced_square")
def _square_of_mean(y: Vector, y_hat: Vector) -> Any:
    return np.mean(y - y_hat) ** 2


@mse.mistake(_MISPLACED, name="misplaced_square")
def _square_of_sum(y: Vector, y_hat: Vector) -> Any:
    return np.sum(y - y_hat) ** 2 / len(y)


@mse.mistake(_MISPLACED, name="misplaced_square")
def _difference_of_squares(y: Vector, y_hat: Vector) -> Any:
    return np.mean(y**2 - y_hat**2)


@mse.mistake(_MISPLACED, name="misplaced_square")
def _squared_predictions(y: Vector, y_hat: Vector) -> Any:
    return np.mean(y - y_hat**2)


@mse.mistake("You return the variance of the errors, which forgives a miss that all rows share.")
def variance_of_errors(y: Vector, y_hat: Vector) -> Any:
    return np.var(y - y_hat)


@mse.mistake(
    "You compare every value with every prediction. "
    "An (n,) array minus an (n, 1) array has shape (n, n): check the shape of your difference."
)
def broadcasts(y: Vector, y_hat: Vector) -> Any:
    return np.mean((y - y_hat[:, None]) ** 2)


@mse.mistake("You return a squared error for each row. The task asks for one number.")
def not_averaged(y: Vector, y_hat: Vector) -> Any:
    return (y - y_hat) ** 2
