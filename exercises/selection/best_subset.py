from itertools import combinations
from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Indices,
    Inputs,
    Matrix,
    Rng,
    Vector,
    integers,
    sampled_from,
    task,
)
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.scaling.normalize import normalize
from fitgrade.exercises.selection import shared
from fitgrade.exercises.selection.shared import rss, try_all

_EXAMPLE = ([[0, 1, 1], [1, 0, 2], [2, 2, 3], [3, 0, 3], [1, 3, 5]], [1.0, 2.0, 6.0, 6.0, 7.0], 2)


@task(points=4, uses=[normalize, ols, predict, mse], example=_EXAMPLE)
def best_subset(X: Matrix, y: Vector, k: int) -> Indices:
    """Choose the best k columns by trying every subset.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and 1 <= k <= p <= 10. For
    each set of exactly k columns, fit ordinary least squares, with an intercept, on those
    columns. The best set has the least RSS, the sum of squared residuals on these same rows.

    Return its k column indices, counted from 0, in ascending order. The columns are independent,
    and there are no ties: a winner leads by at least 0.1%, and by more than 1e-8. Its RSS may be
    anywhere from 1e-8 to 1e9. Solve each fit directly.

    This is the exact answer that stepwise selection and the lasso approximate at far less cost.
    """
    return reference.best_subset(X, y, k)


@best_subset.property
def _unitless(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """shifting or rescaling columns does not change the choice."""
    assert np.array_equal(f((X + X.std(axis=0)) / X.std(axis=0), y, k), f(X, y, k))


@best_subset.property
def _orderless(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """the same columns are chosen when the columns of X are put in reverse order."""
    assert sorted(X.shape[1] - 1 - f(X[:, ::-1], y, k)) == sorted(f(X, y, k))


@best_subset.solution
def _refit(X: Matrix, y: Vector, k: int) -> Any:
    errors = {}
    for columns in combinations(range(X.shape[1]), k):
        A = np.column_stack([np.ones(len(X)), X[:, columns]])
        w = np.linalg.lstsq(A, y, rcond=None)[0]
        errors[columns] = np.linalg.norm(y - A @ w)
    return list(min(errors, key=lambda columns: errors[columns]))


@best_subset.solution
def _r_squared(X: Matrix, y: Vector, k: int) -> Any:
    R = np.corrcoef(X.T, y)

    def explained(columns: tuple[int, ...]) -> Any:
        return R[-1, columns] @ np.linalg.inv(R[np.ix_(columns, columns)]) @ R[-1, columns]

    return max(combinations(range(X.shape[1]), k), key=explained)


@best_subset.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, k: int) -> Any:
    return try_all(X, y, k, shared.rss_through_origin)


_FORWARD = "You add columns one at a time. The best k columns need not include the best one."


@best_subset.mistake(_FORWARD, name="goes_forward")
def _forward(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(_forward_unsorted(X, y, k))


@best_subset.mistake(_FORWARD, name="goes_forward")
def _forward_unsorted(X: Matrix, y: Vector, k: int) -> Any:
    return shared.add_greedily(X, y, k, rss)


@best_subset.mistake("You remove columns one at a time. One removed early may be in the best set.")
def goes_backward(X: Matrix, y: Vector, k: int) -> Any:
    return shared.drop_greedily(X, y, k, rss)


@best_subset.mistake(shared.ONE_AT_A_TIME)
def ranks_columns_alone(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.best_alone(X, y, k))


@best_subset.mistake(shared.BY_COEFFICIENT)
def ranks_by_slope(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.largest(np.abs(shared.slopes_of(X, y)), k))


@best_subset.mistake("You try only runs of neighbouring columns. A subset may have gaps.")
def only_neighbours(X: Matrix, y: Vector, k: int) -> Any:
    runs = [list(range(start, start + k)) for start in range(X.shape[1] - k + 1)]
    return runs[rss(X, y, runs).argmin()]


@best_subset.mistake("You never try the last column.")
def skips_last_column(X: Matrix, y: Vector, k: int) -> Any:
    return try_all(X[:, :-1], y, k, rss)


@best_subset.mistake(shared.ABSOLUTE_ERROR)
def uses_absolute_error(X: Matrix, y: Vector, k: int) -> Any:
    return try_all(X, y, k, shared.absolute_error)


@best_subset.mistake(shared.WORST)
def picks_worst(X: Matrix, y: Vector, k: int) -> Any:
    return try_all(X, y, k, shared.negated_rss)


@best_subset.mistake(shared.FROM_ONE)
def counts_from_one(X: Matrix, y: Vector, k: int) -> Any:
    return np.add(best_subset(X, y, k), 1)


@best_subset.mistake(
    "You return every column. More columns never raise the RSS, so compare only sets of size k.",
    credit=0,
)
def ignores_k(X: Matrix, y: Vector, k: int) -> Any:
    return list(range(X.shape[1]))


@best_subset.mistake(
    "You return the last subset that you try. Do you keep the best error along with its subset?",
    credit=0,
)
def keeps_last_subset(X: Matrix, y: Vector, k: int) -> Any:
    return list(range(X.shape[1]))[-k:]


@best_subset.mistake(shared.RETURNS_COLUMNS)
def returns_columns(X: Matrix, y: Vector, k: int) -> Any:
    return X[:, best_subset(X, y, k)]


def _in_set_order(X: Matrix, y: Vector, k: int) -> Any:
    """A set lists small numbers in ascending order, until one of them is 8 or more."""
    return list(set(try_all(X, y, k, rss)))


_PLANS: list[shared.Plan] = [
    (3, 2, [_forward, no_intercept]),
    (1, 1, []),
    (3, 3, []),
    (3, 1, [goes_backward]),
    (4, 1, [no_intercept]),
    (5, 1, [goes_backward]),
    (4, 2, [_forward]),
    (4, 2, [only_neighbours]),
    (4, 3, [no_intercept]),
    (5, 2, [ranks_columns_alone]),
    (5, 3, [uses_absolute_error]),
    (5, 4, [ranks_by_slope]),
    (6, 2, [skips_last_column]),
    (6, 3, [_forward, goes_backward]),
    (7, 4, [_forward]),
    (6, 4, []),
    (10, 2, []),
    (10, 4, [_forward, _in_set_order]),
]


@best_subset.inputs(
    plan=sampled_from(range(len(_PLANS) + 1)),
    n=integers(6, 40),
    scale=sampled_from(shared.SCALES),
    size=sampled_from(shared.SIZES),
)
def _inputs(rng: Rng, plan: int, n: int, scale: float, size: float) -> Inputs:
    if plan == len(_PLANS):
        return shared.narrow_case(rng, scale, try_all)
    return shared.planned_case(rng, _PLANS[plan], n, scale, size, try_all)
