from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Rng,
    Vector,
    close,
    redraw_unless,
    sampled_from,
    task,
)
from fitgrade.exercises.datasets import WHOLE, regression_data
from fitgrade.exercises.scaling.center import center


@task(points=2, uses=[center], example=([0.0, 1.0, 2.0], [1.0, 3.0, 8.0]))
def simple_ols(x: Vector, y: Vector) -> tuple[float, float]:
    r"""Fit a straight line by least squares.

    `x` and `y` have shape (n,), with n at least 2, and neither is constant. Return the tuple
    `(w0, w1)`, the intercept and then the slope, that minimises the sum over the rows of
    (y[i] - w0 - w1 * x[i])².

    $$\min_{w_0,\,w_1}\; \sum_{i=1}^{n} \left(y_i - w_0 - w_1 x_i\right)^2$$

    The standard deviation of x may be as small as 0.005, so solve directly and add nothing to a
    divisor. Neither weight is 0.

    With one feature the solution is a short formula, which shows what every larger fit does.
    """
    return reference.simple_ols(x, y)


@simple_ols.inputs(
    n=sampled_from([4, 2, 3, 7, 15, 30]),
    scale=sampled_from([1.0, 0.1, 30.0, 0.01, 1e3, WHOLE]),
    size=sampled_from([1.0, 0.01, 1e3]),
)
def _inputs(rng: Rng, n: int, scale: float | None, size: float) -> Inputs:
    X, y = regression_data(rng, n, 1, scale, size)
    x = X[:, 0]
    if scale is WHOLE:  # with a point at the mean of x
        x[3] += -x.sum() % len(x)
        x, y, scale, size = np.append(x, x.mean()), np.append(y, y[0]), 1, 1
    elif n == 30:  # an outlier, with which the two ends slope the wrong way
        y[x.argmax()] = y[x.argmin()] - np.sign(simple_ols(x, y)[1]) * 3 * size
    elif n == 7:  # far from 0, where single precision is not enough
        y += 500 * size
    # Each weight is judged by its own size, so neither may be near zero.
    w0, w1 = simple_ols(x, y)
    redraw_unless(x.std() > 0.5 * scale and abs(w0) > size and abs(w1) * scale > 0.3 * size)
    return x, y


@simple_ols.property
def _through_the_means(f: Answer, x: Vector, y: Vector) -> None:
    """the line passes through the point (mean of x, mean of y)."""
    w0, w1 = f(x, y)
    assert close(w0 + w1 * x.mean(), y.mean(), floor=1e-4 * y.std())


@simple_ols.property
def _exact_line(f: Answer, x: Vector, y: Vector) -> None:
    """points that lie exactly on a line give that line."""
    assert close(f(x, 3 + 2 * x), (3.0, 2.0))


@simple_ols.solution
def _covariance(x: Vector, y: Vector) -> Any:
    w1 = np.mean((x - x.mean()) * y) / x.var()
    return y.mean() - w1 * x.mean(), w1


@simple_ols.solution
def _raw_sums(x: Vector, y: Vector) -> Any:
    n, sx, sy, sxx, sxy = len(x), sum(x), sum(y), sum(x * x), sum(x * y)
    return [(sy * sxx - sx * sxy) / (n * sxx - sx**2), (n * sxy - sx * sy) / (n * sxx - sx**2)]


@simple_ols.solution
def _normal_equations(x: Vector, y: Vector) -> Any:
    A = np.vander(x, 2, increasing=True)
    return np.linalg.pinv(A.T @ A) @ A.T @ y


def _with_slope(x: Vector, y: Vector, w1: Any) -> Any:
    return y.mean() - w1 * x.mean(), w1


def _slope(x: Vector, y: Vector) -> float:
    return simple_ols(x, y)[1]


_DIVISORS = (
    "Your covariance and variance have different divisors. "
    "`np.cov` divides by n - 1, `np.var` by n, and a plain sum by nothing."
)
_ORIGIN = "Your slope is that of a line through the origin. Measure x and y from their means."
_SPREAD = "Your slope divides the covariance by the wrong spread. Its units must be y over x."
_GUARD = "You add a small number to the divisor, and where x has a small spread it is not small."


@simple_ols.mistake(_DIVISORS, name="mixed_divisors")
def _cov_over_var(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, np.cov(x, y)[0, 1] / x.var())


@simple_ols.mistake(_DIVISORS, name="mixed_divisors")
def _mean_over_sample_variance(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) * (len(x) - 1) / len(x))


@simple_ols.mistake(_DIVISORS, name="mixed_divisors")
def _sum_over_var(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) * len(x))


@simple_ols.mistake(_ORIGIN, name="through_origin")
def _uncentred(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, x @ y / (x @ x))


@simple_ols.mistake(_ORIGIN, name="through_origin")
def _no_intercept(x: Vector, y: Vector) -> Any:
    return 0.0, x @ y / (x @ x)


@simple_ols.mistake(_SPREAD, name="wrong_spread")
def _correlation(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, np.corrcoef(x, y)[0, 1])


@simple_ols.mistake(_SPREAD, name="wrong_spread")
def _over_deviation(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) * x.std())


@simple_ols.mistake(_SPREAD, name="wrong_spread")
def _over_variance_of_y(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(y, x))


@simple_ols.mistake(_SPREAD, name="wrong_spread")
def _over_raw_squares(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) * x.var() / np.mean(x**2))


@simple_ols.mistake("Your line predicts x from y. The task is to predict y from x.")
def swaps_x_and_y(x: Vector, y: Vector) -> Any:
    return simple_ols(y, x)


@simple_ols.mistake("Your intercept is the mean of y. That is right only when x has mean zero.")
def intercept_is_mean(x: Vector, y: Vector) -> Any:
    return y.mean(), _slope(x, y)


@simple_ols.mistake(
    "Your slope is right, but your intercept has a wrong sign in it. "
    "The line must pass through the point of the two means."
)
def intercept_sign(x: Vector, y: Vector) -> Any:
    return y.mean() + _slope(x, y) * x.mean(), _slope(x, y)


@simple_ols.mistake(_GUARD, name="adds_epsilon")
def _to_variance(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) / (1 + 1e-8 / x.var()))


@simple_ols.mistake(_GUARD, name="adds_epsilon")
def _to_sum(x: Vector, y: Vector) -> Any:
    return _with_slope(x, y, _slope(x, y) / (1 + 1e-8 / x.var() / len(x)))
