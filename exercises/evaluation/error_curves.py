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
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.scaling.normalize import normalize


@task(
    points=4,
    uses=[polynomial_features, normalize, ols, predict, mse],
    example=([0.0, 1.0, 2.0, 3.0], [1.0, 0.0, 3.0, 6.0], [0.5, 4.0], [1.0, 7.0], 2),
)
def error_curves(
    x_train: Vector, y_train: Vector, x_test: Vector, y_test: Vector, max_degree: int
) -> tuple[Vector, Vector]:
    """Trace the training and test error of polynomials as their degree grows.

    The four arrays are 1-D, and the two sets may differ in size. For each degree d from 1 to
    `max_degree` (at least 1), fit a polynomial with an intercept and the powers 1 to d to the
    training points, by least squares. Solve directly, and add nothing to stabilise the solve: each
    fit has more points than weights, and a condition number of at most 1,000.

    Return the tuple `(train_mse, test_mse)` of two arrays of shape (max_degree,). Entry d - 1 is
    the mean squared error of that one fit of degree d, on the training points and on the test
    points.

    The training error can only fall. Where the test error turns upwards, overfitting begins.
    """
    return reference.error_curves(x_train, y_train, x_test, y_test, max_degree)


@error_curves.inputs(
    max_degree=sampled_from([2, 1, 3, 4, 5, 6]),
    spare_rows=sampled_from([3, 2, 5, 10, 25]),
    n_test=sampled_from([3, 1, 2, 8, 13, 30]),
    reach=sampled_from([1.0, 0.2, 10.0, 100.0]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3]),
)
def _inputs(
    rng: Rng, max_degree: int, spare_rows: int, n_test: int, reach: float, scale: float
) -> Inputs:
    train, test = noisy_curve(rng, [max_degree + spare_rows, n_test], max_degree, reach, scale)
    if spare_rows == 5:
        train = with_repeats(train[0]), train[1]
    require_conditioned(train[0], max_degree)
    # Each curve is judged by its largest entry, which is at least that of the straight line.
    redraw_unless(np.min(_curves(*train, *test, [1])) > 0.1 * scale**2)
    return *train, *test, max_degree


def _curves(
    x: Vector, y: Vector, x_test: Vector, y_test: Vector, degrees: Any, slip: str = ""
) -> Any:
    return tuple(
        np.array([np.mean((fitted(x, y, degree, at, slip) - truth) ** 2) for degree in degrees])
        for at, truth in [(x, y), (x_test, y_test)]
    )


@error_curves.property
def _training_error_falls(f: Answer, *arguments: Any) -> None:
    """the training error never rises with the degree."""
    train_mse, _ = f(*arguments)
    assert close(np.minimum.accumulate(train_mse), train_mse)


@error_curves.property
def _same_points(f: Answer, x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> None:
    """testing on the training points gives two equal curves."""
    assert close(*f(x, y, x, y, top))


@error_curves.solution
def _polyfit(
    x_train: Vector, y_train: Vector, x_test: Vector, y_test: Vector, max_degree: int
) -> Any:
    train_mse, test_mse = [], []
    for degree in range(1, max_degree + 1):
        w = np.polyfit(x_train, y_train, degree)
        train_mse.append(np.mean((y_train - np.polyval(w, x_train)) ** 2))
        test_mse.append(np.mean((y_test - np.polyval(w, x_test)) ** 2))
    return np.array(train_mse), np.array(test_mse)


@error_curves.solution
def _normal_equations(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    curves = np.empty((2, top))
    for degree in range(1, top + 1):
        A = powers(x, degree)
        w = np.linalg.inv(A.T @ A) @ A.T @ y
        residuals = y_test - powers(x_test, degree) @ w
        curves[:, degree - 1] = (y @ y - y @ A @ w) / len(y), residuals @ residuals / len(y_test)
    return curves


_DEGREES = "Your degrees are not 1, 2, ..., max_degree. Check your loop and each fit's powers."
_LEAK = "The test points take part in your fit. They may only be predicted."


@error_curves.mistake(_DEGREES, name="wrong_degrees")
def _one_too_low(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(top))


@error_curves.mistake(_DEGREES, name="wrong_degrees")
def _from_zero(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(top + 1))


@error_curves.mistake(_DEGREES, name="wrong_degrees")
def _stops_early(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(1, top))


@error_curves.mistake(NO_INTERCEPT)
def no_intercept(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(1, top + 1), "no_intercept")


@error_curves.mistake(REVERSED)
def reverses_coefficients(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(1, top + 1), "reversed")


@error_curves.mistake(TOP_POWER)
def top_power_only(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(1, top + 1), "top_power")


@error_curves.mistake(OWN_SCALING)
def scales_test_by_itself(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return _curves(x, y, x_test, y_test, range(1, top + 1), "own_scaling")


@error_curves.mistake(_LEAK, name="fits_test_points")
def _refits(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return error_curves(x, y, x_test, y_test, top)[0], _curves(
        x_test, y_test, x, y, range(1, top + 1)
    )[0]


@error_curves.mistake(_LEAK, name="fits_test_points")
def _fits_both(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    both = np.append(x, x_test), np.append(y, y_test)
    return error_curves(*both, x, y, top)[1], error_curves(*both, x_test, y_test, top)[1]


@error_curves.mistake("You take a square root. The MSE stays in squared units.")
def takes_root(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return tuple(np.sqrt(error_curves(x, y, x_test, y_test, top)))


@error_curves.mistake("You add up the squared errors. The task asks for their mean.")
def sums_errors(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    train_mse, test_mse = error_curves(x, y, x_test, y_test, top)
    return train_mse * len(y), test_mse * len(y_test)


@error_curves.mistake(
    "Your errors are half the MSE. Some courses divide by 2n, but this task does not."
)
def halves_error(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return tuple(curve / 2 for curve in error_curves(x, y, x_test, y_test, top))


@error_curves.mistake("You divide the test errors by the number of training points.")
def wrong_divisor(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    train_mse, test_mse = error_curves(x, y, x_test, y_test, top)
    return train_mse, test_mse * len(y_test) / len(y)


@error_curves.mistake("You return the errors of the last degree alone. Keep those of every degree.")
def last_degree_only(x: Vector, y: Vector, x_test: Vector, y_test: Vector, top: int) -> Any:
    return tuple(curve[-1] for curve in error_curves(x, y, x_test, y_test, top))
