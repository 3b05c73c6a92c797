from collections.abc import Callable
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
    redraw_unless,
    sampled_from,
    task,
)
from fitgrade.exercises.bias_variance import bias_variance as given
from fitgrade.exercises.bias_variance.bias_variance import bias_variance
from fitgrade.exercises.bias_variance.ensembles import reported
from fitgrade.exercises.evaluation.polynomials import (
    NO_INTERCEPT,
    OWN_SCALING,
    REVERSED,
    TOP_POWER,
    fitted,
    noisy_curve,
    powers,
    require_conditioned,
    with_repeats,
)
from fitgrade.exercises.features.polynomial_features import polynomial_features
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.options import Report
from fitgrade.exercises.scaling.normalize import normalize

Samples = list[tuple[Vector, Vector]]


@task(
    points=4,
    uses=[polynomial_features, normalize, ols, predict, bias_variance],
    example=(
        [(np.array([0.0, 1.0, 2.0]), np.array(y)) for y in ([0.0, 1.0, 2.0], [2.0, 5.0, 8.0])],
        [0.0, 1.0],
        [2.0, 3.0],
        1,
    ),
)
def polynomial_bias_variance(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> tuple[Any, Any, Any]:
    """Measure the bias² and variance of a polynomial fit.

    `samples` is a list of at least two training sets. Each is a pair `(x, y)` of 1-D arrays, and
    their sizes may differ. To each one, fit a polynomial with an intercept and the powers 1 to
    `degree` (at least 1) by least squares, and predict at `x_test`. Solve directly, and add nothing
    to stabilise the solve: each set has at least degree + 1 points, and a condition number of at
    most 1,000. `x_test` and the true values `y_test` have shape (points,). At each test point, with
    every mean taken over the fits:

    - error is the mean of (prediction - y_test)²;
    - bias_squared is (mean prediction - y_test)²;
    - variance is the mean of (prediction - mean prediction)². It divides by the number of
      fits, not by one less.

    Return the tuple `(error, bias_squared, variance)`: {{ report }}.

    Run over several degrees, this shows bias falling and variance rising as a model grows.
    """
    return reference.polynomial_bias_variance(samples, x_test, y_test, degree, report=report)


@polynomial_bias_variance.inputs(
    fits=integers(2, 5),
    points=sampled_from([3, 1, 2, 5, 12]),
    degree=sampled_from([2, 1, 3, 4, 5]),
    reach=sampled_from([1.0, 0.1, 10.0, 100.0]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3]),
    kind=sampled_from(["plain", "one design", "exact fit", "repeats"]),
)
def _inputs(
    rng: Rng, fits: int, points: int, degree: int, reach: float, scale: float, kind: str
) -> Inputs:
    sizes = degree + 2 + rng.integers(0, 2 * fits, fits)
    if kind == "exact fit":
        sizes[-1] = degree + 1
    *samples, (x_test, y_test) = noisy_curve(rng, [*sizes, points], degree, reach, scale)
    x, y = samples[0]
    if kind == "one design":
        samples[1] = x.copy(), rng.permutation(y)
    elif kind == "repeats":
        samples[0] = with_repeats(x), y
    for x, _ in samples:
        require_conditioned(x, degree)
    residuals = (_predictions(samples, x_test, degree) - y_test) / scale
    redraw_unless(min(np.mean(residuals.mean(axis=0) ** 2), residuals.var(axis=0).mean()) > 0.05)
    return samples, x_test, y_test, degree


def _predictions(samples: Samples, x_test: Vector, degree: int, slip: str = "") -> Matrix:
    return np.array([fitted(x, y, degree, x_test, slip) for x, y in samples])


@polynomial_bias_variance.property
def _adds_up(f: Answer, samples: Samples, x_test: Vector, y_test: Vector, degree: int) -> None:
    """error = bias_squared + variance."""
    error, bias_squared, variance = f(samples, x_test, y_test, degree)
    assert close(bias_squared + variance, error)


@polynomial_bias_variance.property
def _any_order(f: Answer, samples: Samples, x_test: Vector, y_test: Vector, degree: int) -> None:
    """the order of the samples does not matter."""
    assert close(f(samples[::-1], x_test, y_test, degree), f(samples, x_test, y_test, degree))


@polynomial_bias_variance.solution
def _polyfit(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    predictions = np.array([np.polyval(np.polyfit(x, y, degree), x_test) for x, y in samples])
    bias_squared = (predictions.mean(axis=0) - y_test) ** 2
    variance = predictions.var(axis=0)
    error = bias_squared + variance
    if report == "averaged":
        return error.mean(), bias_squared.mean(), variance.mean()
    return error, bias_squared, variance


@polynomial_bias_variance.solution
def _running_sums(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    mean, mean_square = np.zeros((2, len(x_test)))
    for x, y in samples:
        A = powers(x, degree)
        prediction = powers(x_test, degree) @ np.linalg.inv(A.T @ A) @ A.T @ y
        mean += prediction / len(samples)
        mean_square += prediction**2 / len(samples)
    error, variance = mean_square - 2 * mean * y_test + y_test**2, mean_square - mean**2
    return list(reported(report, error, error - variance, variance))


@polynomial_bias_variance.mistake(
    "Your polynomials are one degree too low. With the intercept, there are degree + 1 weights."
)
def degree_too_low(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(_predictions(samples, x_test, degree - 1), y_test, report=report)


@polynomial_bias_variance.mistake(
    "Your polynomials are one degree too high. The highest power is `degree` itself."
)
def degree_too_high(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(_predictions(samples, x_test, degree + 1), y_test, report=report)


@polynomial_bias_variance.mistake(NO_INTERCEPT)
def no_intercept(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(
        _predictions(samples, x_test, degree, "no_intercept"), y_test, report=report
    )


@polynomial_bias_variance.mistake(REVERSED)
def reverses_coefficients(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(_predictions(samples, x_test, degree, "reversed"), y_test, report=report)


@polynomial_bias_variance.mistake(TOP_POWER)
def top_power_only(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(_predictions(samples, x_test, degree, "top_power"), y_test, report=report)


@polynomial_bias_variance.mistake(OWN_SCALING)
def scales_test_by_itself(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(
        _predictions(samples, x_test, degree, "own_scaling"), y_test, report=report
    )


@polynomial_bias_variance.mistake(
    "Only the last sample counts in your result. Keep the predictions of every fit."
)
def last_fit_only(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return bias_variance(_predictions(samples[-1:], x_test, degree), y_test, report=report)


def _as_in_bias_variance(form: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Register a mistake under the name and hint that `form` has in that task."""
    known = next(mistake for mistake in bias_variance.mistakes if mistake.function is form)
    return polynomial_bias_variance.mistake(
        known.hint, credit=known.credit, name=known.name, **known.when
    )


@_as_in_bias_variance(given.sample_variance)
def _sample_variance(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.sample_variance(_predictions(samples, x_test, degree), y_test, report=report)


@_as_in_bias_variance(given.unsquared_bias)
def _unsquared_bias(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.unsquared_bias(_predictions(samples, x_test, degree), y_test, report=report)


@_as_in_bias_variance(given.squares_after_averaging)
def _squares_after_averaging(samples: Samples, x_test: Vector, y_test: Vector, degree: int) -> Any:
    return given.squares_after_averaging(_predictions(samples, x_test, degree), y_test)


@_as_in_bias_variance(given.variance_across_points)
def _variance_across_points(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.variance_across_points(
        _predictions(samples, x_test, degree), y_test, report=report
    )


@_as_in_bias_variance(given.variance_of_everything)
def _variance_of_everything(samples: Samples, x_test: Vector, y_test: Vector, degree: int) -> Any:
    return given.variance_of_everything(_predictions(samples, x_test, degree), y_test)


@_as_in_bias_variance(given.standard_deviation)
def _standard_deviation(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.standard_deviation(_predictions(samples, x_test, degree), y_test, report=report)


@_as_in_bias_variance(given.error_of_mean)
def _error_of_mean(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.error_of_mean(_predictions(samples, x_test, degree), y_test, report=report)


@_as_in_bias_variance(given.bias_of_each_model)
def _bias_of_each_model(
    samples: Samples, x_test: Vector, y_test: Vector, degree: int, *, report: Report
) -> Any:
    return given.bias_of_each_model(_predictions(samples, x_test, degree), y_test, report=report)
