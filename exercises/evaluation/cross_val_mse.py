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
from fitgrade.autograder.authoring.data import condition
from fitgrade.exercises.datasets import WHOLE, regression_data
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.options import Cv
from fitgrade.exercises.scaling.normalize import normalize
from fitgrade.exercises.weights import with_ones


@task(
    points=4,
    uses=[normalize, ols, predict, mse],
    example=(
        [[0], [1], [2], [3], [4]],
        [0.0, 1.0, 4.0, 3.0, 8.0],
        [np.array([4, 0, 2]), np.array([1, 3])],
    ),
)
def cross_val_mse(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> float:
    """Estimate the test error of least squares by cross-validation.

    `X` has shape (n, p) and no column of ones; `y` has shape (n,). `folds` is a list of at least
    two integer arrays, each with the validation rows of one fold. Together they hold every row
    once, in any order. Their sizes may differ, and may be 1.

    For each fold, fit ordinary least squares with an intercept to all the other rows, and predict
    the fold's rows. Solve directly, and add nothing to stabilise the solve: each fit has a
    condition number of at most 1,000. Return {{ cv }}: {% if cv.value == "mean" -%} take the mean
    squared error of each fold, and average these with equal weights. {%- else -%} add up the
    squared errors of all the folds, and divide by n. {%- endif %}

    Each row is predicted by a model that never saw it, so overfitting earns no reward.
    """
    return reference.cross_val_mse(X, y, folds, cv=cv)


@cross_val_mse.inputs(
    k=sampled_from([3, 2, 4, 5]),
    p=integers(1, 4),
    sizes=sampled_from(["nearly equal", "unequal", "very unequal", "equal", "one row"]),
    scale=sampled_from([1.0, 0.1, 10.0, 0.02, 50.0, WHOLE]),
    size=sampled_from([1.0, 0.01, 1e3]),
)
def _inputs(rng: Rng, k: int, p: int, sizes: str, scale: float | None, size: float) -> Inputs:
    least = -(-(p + 3) // (k - 1))  # every fit keeps rows to spare
    extra = {"nearly equal": 1, "unequal": 3, "very unequal": 12}.get(sizes, 0)
    counts = least + rng.permutation([0, extra, *rng.integers(0, extra + 1, k - 2)])
    if sizes == "very unequal":
        counts = np.append(counts, 1)
    elif sizes == "one row":
        counts = np.ones(p + 4, int)
    X, y = regression_data(rng, counts.sum(), p, scale, size)
    folds = np.split(rng.permutation(len(y)), counts.cumsum()[:-1])
    redraw_unless(all(condition(np.delete(X, fold, axis=0)) <= 1e3 for fold in folds))
    return X, y, folds


@cross_val_mse.property
def _any_order(f: Answer, X: Matrix, y: Vector, folds: list[Vector]) -> None:
    """the order of the folds does not matter."""
    assert close(f(X, y, folds[::-1]), f(X, y, folds))


@cross_val_mse.property
def _shift(f: Answer, X: Matrix, y: Vector, folds: list[Vector]) -> None:
    """adding a constant to y leaves the error as it is, because each fit has an intercept."""
    assert close(f(X, y + 5, folds), f(X, y, folds))


@cross_val_mse.solution
def _refit(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    A = np.column_stack([np.ones(len(y)), X])
    squares = []
    for fold in folds:
        w = np.linalg.lstsq(np.delete(A, fold, axis=0), np.delete(y, fold), rcond=None)[0]
        squares.append((y[fold] - A[fold] @ w) ** 2)
    if cv == "mean":
        return np.mean([errors.mean() for errors in squares])
    return np.concatenate(squares).mean()


@cross_val_mse.solution
def _normal_equations(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    A, total = with_ones(X, "last"), 0.0
    for fold in folds:
        train = [row for row in range(len(y)) if row not in fold]
        w = np.linalg.pinv(A[train].T @ A[train]) @ A[train].T @ y[train]
        rss = sum((y[row] - A[row] @ w) ** 2 for row in fold)
        total += rss / (len(fold) * len(folds) if cv == "mean" else len(y))
    return total


def _residuals(
    X: Matrix, y: Vector, folds: list[Vector], fit: str = "rest", score: str = "fold"
) -> list[Vector]:
    """Each fold's residuals, where `fit` and `score` name the rows to use."""
    A, residuals = with_ones(X, "first"), []
    for fold in folds:
        rows = {"fold": fold, "rest": np.delete(np.arange(len(y)), fold), "all": np.arange(len(y))}
        w = np.linalg.lstsq(A[rows[fit]], y[rows[fit]], rcond=None)[0]
        residuals.append((y - A @ w)[rows[score]])
    return residuals


def _combined(residuals: list[Vector], cv: Cv, power: int = 2) -> Any:
    weights = [len(r) if cv == "pooled" else 1 for r in residuals]
    return np.average([np.mean(np.abs(r) ** power) for r in residuals], weights=weights)


_SEEN = "You score rows that the model was fitted to. A fold's rows must stay out of its own fit."
_ONE_FOLD = "Only one fold counts in your result. Keep the error of every fold."
_SUM = "You add errors up without dividing by their count, so your result is not a mean."
_ROOT = "You take a square root. The MSE stays in squared units."


@cross_val_mse.mistake(_SEEN, name="scores_training_rows")
def _fits_all_rows(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return _combined(_residuals(X, y, folds, fit="all"), cv)


@cross_val_mse.mistake(_SEEN, name="scores_training_rows", cv=["mean"])
def _ignores_folds(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return _fits_all_rows(X, y, folds, cv="pooled")


@cross_val_mse.mistake(_SEEN, name="scores_training_rows")
def _scores_the_rest(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return _combined(_residuals(X, y, folds, score="rest"), cv)


@cross_val_mse.mistake(_SEEN, name="scores_training_rows")
def _scores_all_rows(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return _combined(_residuals(X, y, folds, score="all"), cv)


@cross_val_mse.mistake(
    "You fit to the fold and score the other rows. A fold lists the rows to hold out."
)
def trains_on_fold(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return _combined(_residuals(X, y, folds, fit="fold", score="rest"), cv)


@cross_val_mse.mistake("You cut the rows into consecutive blocks. Use the rows that `folds` lists.")
def own_folds(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return cross_val_mse(X, y, np.array_split(np.arange(len(y)), len(folds)), cv=cv)


@cross_val_mse.mistake(
    "Your fits have no intercept. X has no column of ones: each fit has to add one."
)
def no_intercept(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    fits = [np.linalg.pinv(np.delete(X, fold, axis=0)) @ np.delete(y, fold) for fold in folds]
    return _combined([(y - X @ w)[fold] for w, fold in zip(fits, folds, strict=True)], cv)


@cross_val_mse.mistake("You return an error for each fold. The task asks for one number.")
def not_averaged(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return np.array([np.mean(r**2) for r in _residuals(X, y, folds)])


@cross_val_mse.mistake(_ONE_FOLD, name="one_fold")
def _first_fold(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return not_averaged(X, y, folds)[0]


@cross_val_mse.mistake(_ONE_FOLD, name="one_fold")
def _last_fold(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return not_averaged(X, y, folds)[-1]


@cross_val_mse.mistake(_SUM, name="sums_errors")
def _sum_of_mses(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return not_averaged(X, y, folds).sum()


@cross_val_mse.mistake(_SUM, name="sums_errors")
def _total_rss(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return cross_val_mse(X, y, folds, cv="pooled") * len(y)


@cross_val_mse.mistake(_SUM, name="sums_errors")
def _mean_rss(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return _total_rss(X, y, folds) / len(folds)


@cross_val_mse.mistake(_ROOT, name="takes_root")
def _root_of_each_fold(X: Matrix, y: Vector, folds: list[Vector]) -> Any:
    return np.sqrt(not_averaged(X, y, folds)).mean()


@cross_val_mse.mistake(_ROOT, name="takes_root")
def _root_at_the_end(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return np.sqrt(cross_val_mse(X, y, folds, cv=cv))


@cross_val_mse.mistake("You average absolute errors. The task asks for squared ones.")
def unsquared_errors(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return _combined(_residuals(X, y, folds), cv, power=1)


@cross_val_mse.mistake(
    "Your result is half the MSE. Some courses divide by 2n, but this task does not."
)
def halves_error(X: Matrix, y: Vector, folds: list[Vector], *, cv: Cv) -> Any:
    return cross_val_mse(X, y, folds, cv=cv) / 2
