import statistics
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Answer, Inputs, Matrix, Rng, close, task
from fitgrade.exercises.options import Ddof
from fitgrade.exercises.scaling.center import center
from fitgrade.exercises.scaling.columns import (
    CONSTANT,
    PADDED,
    RANGE,
    ROWS,
    STRATEGIES,
    THRESHOLD,
    VARIANCE,
    WHOLE,
    columns,
    guarded,
    judge_scaled,
)


@task(points=2, uses=[center], example=([[1, 5], [3, 5], [5, 5]],))
def rescale(X: Matrix, *, ddof: Ddof) -> Matrix:
    r"""Give each column a standard deviation of one.

    `X` has shape (n, p), with n >= 2. Return a new matrix of the same shape, in which each
    column is divided by its standard deviation. Use {{ ddof }}. Do not centre the columns.

    $$Z_{ij} = X_{ij} / s_j, \qquad s_j^2 = \frac{1}{ {{ "n - 1" if ddof.value else "n" }} }
    \sum_{i=1}^{n} (X_{ij} - \bar X_j)^2$$

    A constant column, whose deviation is exactly 0, stays as it is. Other deviations may be as
    small as 0.0001, and those columns are not constant. Their means lie within 250 deviations of 0.

    Penalties and distances treat all columns alike, which is fair only when their scales agree.

    Accuracy: 1e-6 of the largest entry, so do not round. Adding up to 1e-8 to a divisor does no
    harm, but it does not deal with a constant column.
    """
    return reference.rescale(X, ddof=ddof)


@rescale.inputs(**STRATEGIES)
def _inputs(rng: Rng, n: int, p: int, scale: float, kind: str) -> Inputs:
    return (columns(rng, n, p, scale, kind)[0],)


@rescale.judge
def _judge(got: Matrix, expected: Matrix, X: Matrix) -> None:
    judge_scaled((got,), (expected,), X)


@rescale.property
def _units_do_not_matter(f: Answer, X: Matrix) -> None:
    """a column that is not constant gives the same result in any units."""
    varies = np.ptp(X, axis=0) > 0
    assert close(f(8 * X)[:, varies], f(X)[:, varies], 1e-3)


@rescale.solution
def _broadcast(X: Matrix, *, ddof: Ddof) -> Any:
    std = np.std(X, axis=0, ddof=ddof)
    std[std == 0] = 1
    return X / std


@rescale.solution
def _lists(X: Matrix, *, ddof: Ddof) -> Any:
    deviation = statistics.stdev if ddof == 1 else statistics.pstdev
    divisors = [deviation(column) or 1 for column in X.T.tolist()]
    return [[value / s for value, s in zip(row, divisors, strict=True)] for row in X.tolist()]


@rescale.solution
def _with_epsilon(X: Matrix, *, ddof: Ddof) -> Any:
    return X / (guarded(X.std(axis=0, ddof=ddof), 1e-8) + 1e-8)


@rescale.mistake("You also subtract the mean. This task only divides.")
def also_centres(X: Matrix, *, ddof: Ddof) -> Any:
    return rescale(center(X), ddof=ddof)


@rescale.mistake("You divide by zero in a constant column. The statement says what to do there.")
def divides_by_zero(X: Matrix, *, ddof: Ddof) -> Any:
    return X / X.std(axis=0, ddof=ddof)


@rescale.mistake(CONSTANT)
def constant_column(X: Matrix, *, ddof: Ddof) -> Any:
    return rescale(X, ddof=ddof) * (np.ptp(X, axis=0) > 0)


@rescale.mistake(PADDED, name="pads_divisor")
def _epsilon_alone(X: Matrix, *, ddof: Ddof) -> Any:
    return X / (X.std(axis=0, ddof=ddof) + 1e-8)


@rescale.mistake(PADDED, name="pads_divisor")
def _plus_one(X: Matrix, *, ddof: Ddof) -> Any:
    return X / (X.std(axis=0, ddof=ddof) + 1)


@rescale.mistake(PADDED, name="pads_divisor")
def _plus_a_little(X: Matrix, *, ddof: Ddof) -> Any:
    return X / (guarded(X.std(axis=0, ddof=ddof)) + 1e-4)


@rescale.mistake(THRESHOLD)
def small_spread_as_constant(X: Matrix, *, ddof: Ddof) -> Any:
    return X / guarded(X.std(axis=0, ddof=ddof), 1e-3)


@rescale.mistake(VARIANCE)
def divides_by_variance(X: Matrix, *, ddof: Ddof) -> Any:
    return X / guarded(X.var(axis=0, ddof=ddof))


@rescale.mistake(WHOLE)
def whole_matrix(X: Matrix, *, ddof: Ddof) -> Any:
    return X / guarded(X.std(ddof=ddof))


@rescale.mistake(ROWS)
def wrong_axis(X: Matrix, *, ddof: Ddof) -> Any:
    return rescale(X.T, ddof=ddof).T


@rescale.mistake(RANGE, name="scales_by_range")
def _range(X: Matrix) -> Any:
    return X / guarded(np.ptp(X, axis=0))


@rescale.mistake(RANGE, name="scales_by_range")
def _min_max(X: Matrix) -> Any:
    return (X - X.min(axis=0)) / guarded(np.ptp(X, axis=0))


@rescale.mistake("Your divisor measures distance from 0. A deviation is measured from the mean.")
def deviation_about_zero(X: Matrix, *, ddof: Ddof) -> Any:
    return X / np.sqrt((X**2).sum(axis=0) / (len(X) - ddof))


@rescale.mistake("Your entries lose their fractions, as in an array of integers.")
def truncates(X: Matrix, *, ddof: Ddof) -> Any:
    return np.trunc(rescale(X, ddof=ddof))
