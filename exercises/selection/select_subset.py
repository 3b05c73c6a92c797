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
from fitgrade.exercises.weights import with_ones

Subsets = list[Indices]

_TRAINING = ([[0, 1], [1, 0], [2, 2], [3, 1]], [1.0, 2.0, 6.0, 7.0])
_EXAMPLE = (*_TRAINING, [[1, 3], [2, 0]], [3.0, 5.0], [[], [0, 1], [0]])


@task(points=4, uses=[normalize, ols, predict, mse], example=_EXAMPLE)
def select_subset(
    X_train: Matrix, y_train: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets
) -> int:
    """Choose among subsets of columns by their error on validation data.

    `X_train` has shape (n, p) and `X_val` shape (m, p), with no column of ones; `y_train` has shape
    (n,) and `y_val` shape (m,). `subsets` is a list of lists of column indices, counted from 0 and
    in any order. For each list, fit ordinary least squares, with an intercept, on those columns of
    the training rows alone. Then take the mean squared error of its predictions for the validation
    rows. An empty list is the model that always predicts the mean of `y_train`.

    Return one integer: the position in `subsets`, counted from 0, with the least validation error.
    The columns are independent, and there are no ties: the winner leads by at least 0.1%, and by
    more than 1e-8. Its error may be anywhere from 1e-8 to 1e9. Solve each fit directly.

    Training error never rises as columns are added, so only new rows can compare subsets of
    different sizes.
    """
    return reference.select_subset(X_train, y_train, X_val, y_val, subsets)


@select_subset.property
def _orderless(
    f: Answer, X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets
) -> None:
    """the same subset wins when `subsets` is put in reverse order."""
    backwards = f(X, y, X_val, y_val, subsets[::-1])
    assert f(X, y, X_val, y_val, subsets) == len(subsets) - 1 - backwards


@select_subset.solution
def _refit(X_train: Matrix, y_train: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    errors = []
    for columns in subsets:
        A_train = np.column_stack([np.ones(len(X_train)), X_train[:, columns]])
        A_val = np.column_stack([np.ones(len(X_val)), X_val[:, columns]])
        w = np.linalg.lstsq(A_train, y_train, rcond=None)[0]
        errors.append(np.linalg.norm(y_val - A_val @ w))  # ranks as the MSE does
    return int(np.argmin(errors))


@select_subset.solution
def _normal_equations(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _predictions(X, y, X_val, subsets))


def _through_origin(A: Matrix, y: Vector, A_new: Matrix, subsets: Subsets) -> Matrix:
    """One row of predictions for each subset."""
    gram, moments = A.T @ A, A.T @ y
    return np.array([A_new[:, s] @ np.linalg.solve(gram[s][:, s], moments[s]) for s in subsets])


def _predictions(X: Matrix, y: Vector, X_new: Matrix, subsets: Subsets) -> Matrix:
    ones_too = [[*subset, -1] for subset in subsets]
    return _through_origin(with_ones(X, "last"), y, with_ones(X_new, "last"), ones_too)


def _errors(y: Vector, predictions: Matrix) -> Vector:
    return np.asarray(((predictions - y) ** 2).mean(axis=1))


def _closest(y: Vector, predictions: Matrix) -> int:
    return int(_errors(y, predictions).argmin())


@select_subset.mistake("You compare training errors, which always favour more columns.")
def uses_training_error(X: Matrix, y: Vector, X_val: Matrix, _: Vector, subsets: Subsets) -> Any:
    return _closest(y, _predictions(X, y, X, subsets))


_LEAK = "The validation rows take part in your fits, so they are no longer new to the models."


@select_subset.mistake(_LEAK, name="fits_validation_rows")
def _only_val(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _predictions(X_val, y_val, X_val, subsets))


@select_subset.mistake(_LEAK, name="fits_validation_rows")
def _all_rows(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _predictions(np.vstack([X, X_val]), np.append(y, y_val), X_val, subsets))


@select_subset.mistake(shared.NO_INTERCEPT, name="no_intercept")
def _no_ones(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _through_origin(X, y, X_val, subsets))


@select_subset.mistake(shared.NO_INTERCEPT, name="no_intercept")
def _only_if_empty(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _empty_as(y.mean(), _through_origin(X, y, X_val, subsets), subsets))


def _empty_as(value: float, predictions: Matrix, subsets: Subsets) -> Matrix:
    return np.where([[bool(subset)] for subset in subsets], predictions, value)


@select_subset.mistake("The empty subset never wins with you. What does an intercept alone fit?")
def skips_empty(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _empty_as(np.inf, _predictions(X, y, X_val, subsets), subsets))


@select_subset.mistake("Your empty model predicts the mean of y_val, which no fit may see.")
def empty_sees_val(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _closest(y_val, _empty_as(y_val.mean(), _predictions(X, y, X_val, subsets), subsets))


@select_subset.mistake("You reuse the slopes of the full model. Each subset needs its own fit.")
def fits_once(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    w = np.linalg.lstsq(with_ones(X, "last"), y, rcond=None)[0]
    predictions = np.array([w[-1] + X_val[:, s] @ w[s] for s in subsets])
    return _closest(y_val, _empty_as(y.mean(), predictions, subsets))


@select_subset.mistake(shared.ABSOLUTE_ERROR, name="uses_absolute_error")
def _absolute(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return np.abs(_predictions(X, y, X_val, subsets) - y_val).sum(axis=1).argmin()


@select_subset.mistake(shared.WORST)
def picks_worst(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _errors(y_val, _predictions(X, y, X_val, subsets)).argmax()


@select_subset.mistake("You return the winning subset. The task asks for its position.")
def returns_subset(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return subsets[select_subset(X, y, X_val, y_val, subsets)]


@select_subset.mistake("You return the least error. The task asks for its position.")
def returns_error(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return _errors(y_val, _predictions(X, y, X_val, subsets)).min()


@select_subset.mistake("Your position is one too large. Positions count from 0.")
def counts_from_one(X: Matrix, y: Vector, X_val: Matrix, y_val: Vector, subsets: Subsets) -> Any:
    return select_subset(X, y, X_val, y_val, subsets) + 1


# One kind of case: p, how much of y the columns explain, and a mistake that must go wrong on it.
_PLANS = [
    (2, 1.0, uses_training_error),
    (1, 0.0, skips_empty),
    (3, 0.0, skips_empty),
    (3, 0.1, empty_sees_val),
    (4, 1.0, _only_if_empty),
    (4, 1.0, _all_rows),
    (5, 1.0, _absolute),
    (6, 1.0, fits_once),
]


@select_subset.inputs(
    plan=sampled_from(range(len(_PLANS))),
    n=integers(5, 16),
    scale=sampled_from(shared.SCALES),
    size=sampled_from(shared.SIZES),
)
def _inputs(rng: Rng, plan: int, n: int, scale: float, size: float) -> Inputs:
    p, signal, mistake = _PLANS[plan]
    n = max(n, p + 4)
    X, y = shared.decoy_data(rng, n + p + 3, p, scale)
    y = tidy((signal * y + rng.normal(6, 2, len(y))) * size, size)
    # The empty set and up to five others. They and their columns are in any order.
    masks = [0, *1 + rng.permutation(2**p - 1)[:5]]
    subsets = [[j for j in range(p) if mask >> j & 1] for mask in rng.permutation(masks)]
    subsets = [rng.permutation(subset).tolist() for subset in subsets]
    arguments = X[:n], y[:n], X[n:], y[n:], subsets
    errors = shared.require_clear_winner(_errors(y[n:], _predictions(X[:n], y[:n], X[n:], subsets)))
    redraw_unless(mistake(*arguments) != errors.argmin())
    return arguments
