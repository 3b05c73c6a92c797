from itertools import pairwise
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
from fitgrade.exercises.selection.shared import drop_greedily, rss, slopes_of

_EXAMPLE = ([[0, 1, 1], [1, 0, 2], [2, 2, 3], [3, 0, 3], [1, 3, 5]], [1.0, 2.0, 6.0, 6.0, 7.0], 2)


@task(points=4, uses=[normalize, ols, predict, mse], example=_EXAMPLE)
def backward_stepwise(X: Matrix, y: Vector, k: int) -> Indices:
    """Choose k columns by backward stepwise selection.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and 1 <= k <= p. Start with
    all the columns. At each step, try leaving out each one that remains: fit ordinary least
    squares, with an intercept, on the others. Remove the column whose absence leaves the least
    RSS, the sum of squared residuals on these same rows. Stop when k remain, so that k = p
    removes nothing.

    Return the indices of the k columns that remain, counted from 0, in ascending order. The columns
    are independent, and there are no ties: a winner leads by at least 0.1%, and by more than 1e-8.
    Its RSS may be anywhere from 1e-8 to 1e9. Solve each fit directly.

    Starting from the full model keeps columns that help only together, which a forward search
    can miss.
    """
    return reference.backward_stepwise(X, y, k)


@backward_stepwise.property
def _nested(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """the column that remains last is among the k that remain earlier."""
    assert f(X, y, 1)[0] in f(X, y, k)


@backward_stepwise.property
def _unitless(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """shifting or rescaling columns does not change the choice."""
    assert np.array_equal(f((X + X.std(axis=0)) / X.std(axis=0), y, k), f(X, y, k))


@backward_stepwise.solution
def _refit(X: Matrix, y: Vector, k: int) -> Any:
    kept = list(range(X.shape[1]))
    while len(kept) > k:
        errors = []
        for dropped in kept:
            A = np.column_stack([np.ones(len(X)), X[:, [j for j in kept if j != dropped]]])
            w = np.linalg.lstsq(A, y, rcond=None)[0]
            errors.append(np.linalg.norm(y - A @ w))
        kept.pop(np.argmin(errors))
    return kept


@backward_stepwise.solution
def _least_t_statistic(X: Matrix, y: Vector, k: int) -> Any:
    kept = np.arange(X.shape[1])
    while len(kept) > k:
        kept = np.delete(kept, _removal_costs(X[:, kept], y).argmin())
    return kept


def _removal_costs(X: Matrix, y: Vector) -> Any:
    Z = X - X.mean(axis=0)
    inverse = np.linalg.inv(Z.T @ Z)
    return (inverse @ Z.T @ y) ** 2 / inverse.diagonal()


@backward_stepwise.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, k: int) -> Any:
    return drop_greedily(X, y, k, shared.rss_through_origin)


@backward_stepwise.mistake(shared.BY_COEFFICIENT, name="drops_smallest_slope")
def _raw_slope(X: Matrix, y: Vector, k: int) -> Any:
    kept = list(range(X.shape[1]))
    while len(kept) > k:
        kept.pop(np.abs(slopes_of(X[:, kept], y)).argmin())
    return kept


@backward_stepwise.mistake(shared.BY_COEFFICIENT, name="drops_smallest_slope")
def _standardized_slope(X: Matrix, y: Vector, k: int) -> Any:
    return _raw_slope(X / X.std(axis=0), y, k)


@backward_stepwise.mistake(shared.BY_COEFFICIENT, name="drops_smallest_slope")
def _slopes_of_one_fit(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.largest(np.abs(slopes_of(X, y)), k))


@backward_stepwise.mistake(
    "You rank the columns once, in the full model. Each removal changes what the others are worth."
)
def ranks_once(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.largest(_removal_costs(X, y), k))


@backward_stepwise.mistake("You start from no columns and add some. Start from all of them.")
def goes_forward(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.add_greedily(X, y, k, rss))


@backward_stepwise.mistake("You find the best of all subsets. A stepwise search never goes back.")
def tries_every_subset(X: Matrix, y: Vector, k: int) -> Any:
    return shared.try_all(X, y, k, rss)


@backward_stepwise.mistake(shared.ONE_AT_A_TIME)
def ranks_columns_alone(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(shared.best_alone(X, y, k))


@backward_stepwise.mistake("You remove the column that the fit misses most, not least.")
def drops_most_useful(X: Matrix, y: Vector, k: int) -> Any:
    return drop_greedily(X, y, k, shared.negated_rss)


@backward_stepwise.mistake(shared.ABSOLUTE_ERROR)
def uses_absolute_error(X: Matrix, y: Vector, k: int) -> Any:
    return drop_greedily(X, y, k, shared.absolute_error)


@backward_stepwise.mistake("You remove k columns. The task asks that k remain.")
def removes_k(X: Matrix, y: Vector, k: int) -> Any:
    return backward_stepwise(X, y, X.shape[1] - k)


@backward_stepwise.mistake("You remove one column too many. Check when your loop stops.")
def one_step_too_many(X: Matrix, y: Vector, k: int) -> Any:
    return backward_stepwise(X, y, k - 1)


_REMOVED = "You return the columns that were removed, not those that remain."


@backward_stepwise.mistake(_REMOVED, name="returns_removed")
def _removed_ascending(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(set(range(X.shape[1])) - set(backward_stepwise(X, y, k)))


@backward_stepwise.mistake(_REMOVED, name="returns_removed")
def _removed_in_order(X: Matrix, y: Vector, k: int) -> Any:
    path = [set(backward_stepwise(X, y, size)) for size in range(X.shape[1], k - 1, -1)]
    return [min(before - after) for before, after in pairwise(path)]


@backward_stepwise.mistake(shared.FROM_ONE)
def counts_from_one(X: Matrix, y: Vector, k: int) -> Any:
    return np.add(backward_stepwise(X, y, k), 1)


@backward_stepwise.mistake(shared.RETURNS_COLUMNS)
def returns_columns(X: Matrix, y: Vector, k: int) -> Any:
    return X[:, backward_stepwise(X, y, k)]


def _in_set_order(X: Matrix, y: Vector, k: int) -> Indices:
    return list(set(drop_greedily(X, y, k, rss)))


_PLANS: list[shared.Plan] = [
    (3, 1, [tries_every_subset, no_intercept, _raw_slope]),
    (1, 1, []),
    (3, 3, []),
    (3, 2, [goes_forward]),
    (4, 1, [tries_every_subset]),
    (4, 2, [no_intercept]),
    (4, 2, [ranks_columns_alone]),
    (4, 3, [_standardized_slope]),
    (5, 1, [ranks_once]),
    (5, 2, [_raw_slope]),
    (5, 3, [uses_absolute_error]),
    (5, 4, [_standardized_slope]),
    (6, 2, [goes_forward]),
    (6, 3, [tries_every_subset]),
    (7, 4, [ranks_once]),
    (9, 4, []),
    (10, 3, [_in_set_order]),
]


@backward_stepwise.inputs(
    plan=sampled_from(range(len(_PLANS))),
    n=integers(6, 40),
    scale=sampled_from(shared.SCALES),
    size=sampled_from(shared.SIZES),
)
def _inputs(rng: Rng, plan: int, n: int, scale: float, size: float) -> Inputs:
    return shared.planned_case(rng, _PLANS[plan], n, scale, size, drop_greedily)
