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
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.scaling.normalize import normalize
from fitgrade.exercises.selection import shared
from fitgrade.exercises.selection.shared import add_greedily, residuals, rss

_EXAMPLE = ([[0, 1, 1], [1, 0, 2], [2, 2, 3], [3, 0, 3], [1, 3, 5]], [1.0, 2.0, 6.0, 6.0, 7.0], 2)


@task(points=5, uses=[normalize, ols, predict, mse], example=_EXAMPLE)
def forward_stepwise(X: Matrix, y: Vector, k: int) -> Indices:
    """Choose k columns by forward stepwise selection.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and 1 <= k <= p. Start with no
    columns. At each step, try every column that is not chosen yet: fit ordinary least squares,
    with an intercept, on the chosen columns and that one. Add the column whose fit has the least
    RSS, the sum of squared residuals on these same rows. Take exactly k steps, and never remove
    a column.

    Return the k column indices, counted from 0, in the order in which they entered. The columns are
    independent, and there are no ties: a winner leads by at least 0.1%, and by more than 1e-8. Its
    RSS may be anywhere from 1e-8 to 1e9. Solve each fit directly.

    This greedy search needs about k * p fits, where trying every subset needs exponentially many.
    """
    return reference.forward_stepwise(X, y, k)


@forward_stepwise.property
def _nested(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """the answer for k columns starts with the answer for one column."""
    assert f(X, y, k)[0] == f(X, y, 1)[0]


@forward_stepwise.property
def _unitless(f: Answer, X: Matrix, y: Vector, k: int) -> None:
    """shifting or rescaling columns does not change the choice."""
    assert np.array_equal(f((X + X.std(axis=0)) / X.std(axis=0), y, k), f(X, y, k))


@forward_stepwise.solution
def _refit(X: Matrix, y: Vector, k: int) -> Any:
    chosen: list[int] = []
    for _ in range(k):
        errors = {}
        for j in range(len(X.T)):
            if j not in chosen:
                A = np.column_stack([np.ones(len(X)), X[:, [*chosen, j]]])
                w = np.linalg.lstsq(A, y, rcond=None)[0]
                errors[j] = np.linalg.norm(y - A @ w)
        chosen.append(min(errors, key=lambda j: errors[j]))
    return chosen


@forward_stepwise.solution
def _orthogonalise(X: Matrix, y: Vector, k: int) -> Any:
    Z, left, order = X - X.mean(axis=0), list(range(X.shape[1])), np.zeros(k, int)
    for step in range(k):
        gains = (y @ Z[:, left]) ** 2 / (Z[:, left] ** 2).sum(axis=0)
        order[step] = left.pop(gains.argmax())
        column = Z[:, order[step]]
        Z = Z - np.outer(column, column @ Z) / (column @ column)
    return order


@forward_stepwise.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, k: int) -> Any:
    return add_greedily(X, y, k, shared.rss_through_origin)


@forward_stepwise.mistake("You have the right columns, but sorted. Keep their order of entry.")
def sorts_result(X: Matrix, y: Vector, k: int) -> Any:
    return sorted(add_greedily(X, y, k, rss))


@forward_stepwise.mistake("You have the right columns, but the last to enter comes first.")
def reverses_order(X: Matrix, y: Vector, k: int) -> Any:
    return add_greedily(X, y, k, rss)[::-1]


@forward_stepwise.mistake(shared.ONE_AT_A_TIME)
def ranks_columns_alone(X: Matrix, y: Vector, k: int) -> Any:
    return shared.best_alone(X, y, k)


_PURSUIT = (
    "You choose the column that best fits the current residuals. That is matching pursuit: it "
    "overlooks that the earlier slopes change when a correlated column joins them."
)


def _pursue(X: Matrix, y: Vector, k: int, refit: bool) -> Indices:
    chosen: Indices = []
    for _ in range(k):
        j = next(j for j in shared.best_alone(X, y, k) if j not in chosen)
        chosen.append(j)
        y = residuals(X[:, chosen if refit else [j]], y)
    return chosen


@forward_stepwise.mistake(_PURSUIT, name="matching_pursuit")
def _refitted_pursuit(X: Matrix, y: Vector, k: int) -> Any:
    return _pursue(X, y, k, True)


@forward_stepwise.mistake(_PURSUIT, name="matching_pursuit")
def _stagewise(X: Matrix, y: Vector, k: int) -> Any:
    return _pursue(X, y, k, False)


@forward_stepwise.mistake("You find the best of all subsets. A stepwise search never goes back.")
def tries_every_subset(X: Matrix, y: Vector, k: int) -> Any:
    return shared.try_all(X, y, k, rss)


@forward_stepwise.mistake("You start from all the columns and remove some. Start from none.")
def goes_backward(X: Matrix, y: Vector, k: int) -> Any:
    return shared.drop_greedily(X, y, k, rss)


@forward_stepwise.mistake(shared.BY_COEFFICIENT)
def ranks_by_slope(X: Matrix, y: Vector, k: int) -> Any:
    return shared.largest(np.abs(shared.slopes_of(X, y)), k)


@forward_stepwise.mistake(shared.ABSOLUTE_ERROR)
def uses_absolute_error(X: Matrix, y: Vector, k: int) -> Any:
    return add_greedily(X, y, k, shared.absolute_error)


@forward_stepwise.mistake(shared.WORST)
def picks_worst(X: Matrix, y: Vector, k: int) -> Any:
    return add_greedily(X, y, k, shared.negated_rss)


@forward_stepwise.mistake(shared.FROM_ONE)
def counts_from_one(X: Matrix, y: Vector, k: int) -> Any:
    return np.add(forward_stepwise(X, y, k), 1)


@forward_stepwise.mistake("You return positions among the remaining columns, not indices into X.")
def returns_positions(X: Matrix, y: Vector, k: int) -> Any:
    order = forward_stepwise(X, y, k)
    return [j - sum(i < j for i in order[:step]) for step, j in enumerate(order)]


@forward_stepwise.mistake("Your order is right, but you go on until every column has entered.")
def ignores_k(X: Matrix, y: Vector, k: int) -> Any:
    return forward_stepwise(X, y, X.shape[1])


@forward_stepwise.mistake("Your order is right, but you stop one step early.")
def one_step_short(X: Matrix, y: Vector, k: int) -> Any:
    return forward_stepwise(X, y, k)[:-1]


@forward_stepwise.mistake("You stop when a column hardly helps. Take all k steps, even then.")
def stops_without_gain(X: Matrix, y: Vector, k: int) -> Any:
    chosen = add_greedily(X, y, k, rss)
    before, after = _last_step(X, y, chosen)
    return chosen[:-1] if after > before * (1 - 1e-5) else chosen


def _last_step(X: Matrix, y: Vector, chosen: Indices) -> tuple[float, float]:
    """The RSS before it, and after it."""
    return rss(X, y, [chosen[:-1]])[0], rss(X, y, [chosen])[0]


@forward_stepwise.mistake(shared.RETURNS_COLUMNS)
def returns_columns(X: Matrix, y: Vector, k: int) -> Any:
    return X[:, forward_stepwise(X, y, k)]


# Mostly small, since refitting every candidate is what a class's grading time goes on.
_PLANS: list[shared.Plan] = [
    (3, 2, [sorts_result, tries_every_subset, no_intercept]),
    (1, 1, []),
    (2, 2, [sorts_result]),
    (3, 1, [goes_backward]),
    (4, 1, [no_intercept]),
    (3, 3, [_stagewise]),
    (4, 2, [ranks_columns_alone]),
    (4, 2, [no_intercept]),
    (4, 3, [_refitted_pursuit]),
    (4, 4, [_refitted_pursuit]),
    (5, 2, [ranks_columns_alone]),
    (5, 3, [uses_absolute_error]),
    (5, 3, [ranks_by_slope]),
    (6, 4, [_refitted_pursuit]),
    (4, 4, []),
    (7, 6, []),
    (10, 3, []),
]


@forward_stepwise.inputs(
    plan=sampled_from(range(len(_PLANS) + 2)),
    n=integers(6, 40),
    scale=sampled_from(shared.SCALES),
    size=sampled_from(shared.SIZES),
)
def _inputs(rng: Rng, plan: int, n: int, scale: float, size: float) -> Inputs:
    if plan > len(_PLANS):
        return shared.narrow_case(rng, scale, add_greedily)
    if plan == len(_PLANS):
        X, y, k = *_with_idle_column(rng, n, scale), 2
    else:
        X, y, k = shared.planned_case(rng, _PLANS[plan], n, scale, size, add_greedily)
    if k == X.shape[1]:  # the last column has no rival, but must not tie with leaving it out
        before, after = _last_step(X, y, add_greedily(X, y, k, rss))
        redraw_unless(before - after > shared.LEAST_LEAD)
    return X, y, k


def _with_idle_column(rng: Rng, n: int, scale: float) -> tuple[Matrix, Vector]:
    """Two columns, of which the first lowers the RSS of the second by a few millionths."""
    X, y = shared.decoy_data(rng, n, 2, scale)
    new, left = residuals(X[:, 1:], X[:, 0]), residuals(X, y)
    y = tidy(y + new * (2e-3 * np.linalg.norm(left) / np.linalg.norm(new) - new @ y / (new @ new)))
    shared.require_clear_winner(rss(X, y, [[0], [1]]))
    return X, y
