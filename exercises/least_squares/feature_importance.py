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
    close,
    design,
    integers,
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.autograder.authoring.data import MAX_CONDITION, condition
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.scaling.normalize import normalize
from fitgrade.exercises.scaling.rescale import rescale
from fitgrade.exercises.weights import with_ones


@task(
    points=3,
    uses=[rescale, normalize, ols],
    example=([[0, 0], [1, 0], [0, 10], [1, 10]], [0.0, 2.0, -5.0, -3.0]),
)
def feature_importance(X: Matrix, y: Vector) -> Indices:
    r"""Rank the features of a least-squares fit by importance.

    `X` has shape (n, p) and no column of ones; `y` has shape (n,). Fit y to all the columns
    together by ordinary least squares, with an intercept, solving directly. The importance of
    column j is the absolute value of its slope times the standard deviation of X[:, j]. Either ddof
    gives the same order, and any two importances differ by more than 1%.

    $$\mathrm{importance}_j = |\beta_j| \cdot \mathrm{sd}(x_j)$$

    Return a list of all p column indices, counted from 0, with the most important first. The
    intercept is not ranked.

    A slope alone changes with the units of its column, so it cannot say which feature matters.
    """
    return reference.feature_importance(X, y)


@feature_importance.inputs(
    p=sampled_from([3, 1, 2, 4, 5, 6, 7, 8]),
    spare_rows=integers(3, 30),
    scale=sampled_from([1.0, 0.1, 10.0]),
    size=sampled_from([1.0, 1e-3, 1e3]),
    least=sampled_from([1.0, 0.3, 1e-4]),
    trap=integers(0, 5),
)
def _inputs(
    rng: Rng, p: int, spare_rows: int, scale: float, size: float, least: float, trap: int
) -> Inputs:
    units = scale * 10.0 ** rng.integers(-1, 2, p)
    X = tidy(design(rng, p + spare_rows, p) * units, units.min())
    redraw_unless(condition(X) <= MAX_CONDITION)
    # Noise that is orthogonal to the columns leaves the importances as they are here.
    importances = 3 * 0.98 ** np.arange(p)
    importances[-1] *= least
    slopes = rng.permutation(importances) * rng.choice([-1, 1], p) / X.std(axis=0)
    basis, noise = np.linalg.qr(with_ones(X, "first"))[0], rng.normal(size=len(X))
    y = tidy(rng.uniform(-20, 20) + X @ slopes + noise - basis @ (noise @ basis))
    y = tidy(y * size, size)
    if p >= 3:
        wrong = [raw_slopes, _by_range, no_intercept, _correlations, t_statistics, returns_ranks]
        redraw_unless(list(wrong[trap](X, y)) != list(_ranked(slopes * X.std(axis=0))))
        if least == 0.3 and trap % 2 == 0:  # these two mistakes must not pass for each other
            redraw_unless(list(raw_slopes(X, y)) != list(divides_by_deviation(X, y)))
    return X, y


@feature_importance.property
def _is_a_ranking(f: Answer, X: Matrix, y: Vector) -> None:
    """each column's index appears exactly once."""
    assert sorted(f(X, y)) == list(range(X.shape[1]))


@feature_importance.property
def _ignores_units(f: Answer, X: Matrix, y: Vector) -> None:
    """changing the units or the sign of a column leaves the ranking as it is."""
    assert close(f(X / -X.std(axis=0), y), f(X, y))


@feature_importance.solution
def _scaled_slopes(X: Matrix, y: Vector) -> Any:
    slopes = np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0]
    return np.argsort(-np.abs(slopes) * X.std(axis=0)).tolist()


@feature_importance.solution
def _standardized(X: Matrix, y: Vector) -> Any:
    A = with_ones((X - X.mean(axis=0)) / X.std(axis=0, ddof=1), "last")
    w = np.linalg.inv(A.T @ A) @ A.T @ y
    return tuple(sorted(range(X.shape[1]), key=lambda j: abs(w[j]), reverse=True))


def _slopes(X: Matrix, y: Vector) -> Any:
    return ols(X, y, intercept="first")[1:]


def _ranked(scores: Vector) -> Any:
    return np.argsort(-np.abs(scores))


_SPREAD = "You scale the slopes by something other than their columns' standard deviations."
_ALONE = (
    "You judge each column by itself. "
    "When columns are correlated, their slopes have to come from one joint fit."
)
_INTERCEPT = "You rank the intercept along with the slopes. It belongs to no column of X."


@feature_importance.mistake(
    "You rank the slopes as they are, but their sizes depend on the columns' units."
)
def raw_slopes(X: Matrix, y: Vector) -> Any:
    return _ranked(_slopes(X, y))


@feature_importance.mistake("You rank with the signs. A large negative effect is important too.")
def keeps_signs(X: Matrix, y: Vector) -> Any:
    return np.argsort(-_slopes(X, y) * X.std(axis=0))


@feature_importance.mistake(
    "You divide by the standard deviation. "
    "At the same slope, does a wider column move the prediction more, or less?"
)
def divides_by_deviation(X: Matrix, y: Vector) -> Any:
    return _ranked(_slopes(X, y) / X.std(axis=0))


@feature_importance.mistake(_SPREAD, name="wrong_spread")
def _by_variance(X: Matrix, y: Vector) -> Any:
    return _ranked(_slopes(X, y) * X.var(axis=0))


@feature_importance.mistake(_SPREAD, name="wrong_spread")
def _by_range(X: Matrix, y: Vector) -> Any:
    return _ranked(_slopes(X, y) * np.ptp(X, axis=0))


@feature_importance.mistake("Your fit has no intercept, and that changes the slopes.")
def no_intercept(X: Matrix, y: Vector) -> Any:
    return _ranked(np.linalg.lstsq(X, y, rcond=None)[0] * X.std(axis=0))


@feature_importance.mistake(_ALONE, name="one_column_at_a_time")
def _correlations(X: Matrix, y: Vector) -> Any:
    return _ranked((y - y.mean()) @ X / X.std(axis=0))


@feature_importance.mistake(
    "You rank by how certain each slope is. The task ranks by the size of each effect."
)
def t_statistics(X: Matrix, y: Vector) -> Any:
    return _ranked(_slopes(X, y) / np.linalg.norm(np.linalg.pinv(X - X.mean(axis=0)), axis=1))


@feature_importance.mistake("Your ranking starts with the least important column.")
def ascending(X: Matrix, y: Vector) -> Any:
    return feature_importance(X, y)[::-1]


@feature_importance.mistake(
    "You return each column's place. The task asks for the column in each place."
)
def returns_ranks(X: Matrix, y: Vector) -> Any:
    return np.argsort(feature_importance(X, y))


@feature_importance.mistake("Your indices start at 1. The first column of X has index 0.")
def counts_from_one(X: Matrix, y: Vector) -> Any:
    return np.add(feature_importance(X, y), 1)


@feature_importance.mistake("You return the importances. The task asks for the columns' indices.")
def returns_scores(X: Matrix, y: Vector) -> Any:
    return np.abs(_slopes(X, y)) * X.std(axis=0)


@feature_importance.mistake(_INTERCEPT, name="ranks_intercept")
def _with_column_of_ones(X: Matrix, y: Vector) -> Any:
    return _ranked(np.append(0, returns_scores(X, y)))


@feature_importance.mistake(_INTERCEPT, name="ranks_intercept")
def _of_standardized_fit(X: Matrix, y: Vector) -> Any:
    return _ranked(np.append(y.mean(), returns_scores(X, y)))
