"""The searches, data and hints that the selection tasks share.

Each search is the right answer to one task and a mistake in the others.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from fitgrade.autograder.authoring import Indices, Inputs, Matrix, Rng, Vector, redraw_unless, tidy

Score: TypeAlias = Callable[[Matrix, Vector, list[Indices]], Vector]  # of subsets of one size
# One kind of case: p, k, and the mistakes that must go wrong on it.
Plan: TypeAlias = tuple[int, int, list[Callable[..., Any]]]

MARGIN = 1e-3  # the least relative lead of a winner over the runner-up
LEAST_LEAD = 2e-8  # and the least absolute one, which is above any guard against ties
LARGEST_WINNER = 9e8  # so that 1e9 will do for a first "best"
SCALES = [1.0, 0.01, 30.0]
SIZES = [1.0, 1e3, 3e-4]  # of y: they show a finite first "best", or a rounded RSS

NO_INTERCEPT = "Your fits have no intercept. X has no column of ones: every fit has to add one."
FROM_ONE = "Your indices are one too large. They count from 0, and a column of ones has none."
WORST = "You choose the largest error where the task asks for the least."
ONE_AT_A_TIME = (
    "You rank the columns by how well each fits y alone. "
    "A column that looks good alone may add nothing to the others."
)
BY_COEFFICIENT = (
    "You judge a column by the size of its slope. A slope depends on units and on correlated "
    "columns, and does not tell how much the RSS changes."
)
ABSOLUTE_ERROR = "You compare the fits by their absolute errors. The criterion squares them."
RETURNS_COLUMNS = "You return the chosen columns of X themselves. Return their indices."


def rss_through_origin(X: Matrix, y: Vector, subsets: list[Indices]) -> Vector:
    rows = X.T[np.array(subsets, int)]
    moments = (rows @ y)[:, :, None]
    slopes = np.linalg.solve(rows @ rows.transpose(0, 2, 1), moments)
    return np.asarray(y @ y - (slopes * moments).sum(axis=(1, 2)))


def rss(X: Matrix, y: Vector, subsets: list[Indices]) -> Vector:
    return rss_through_origin(X - X.mean(axis=0), y - y.mean(), subsets)


def negated_rss(X: Matrix, y: Vector, subsets: list[Indices]) -> Vector:
    return -rss(X, y, subsets)


def absolute_error(X: Matrix, y: Vector, subsets: list[Indices]) -> Vector:
    return np.array([np.abs(residuals(X[:, subset], y)).sum() for subset in subsets])


def slopes_of(X: Matrix, y: Vector) -> Vector:
    return np.asarray(np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0])


def residuals(X: Matrix, y: Vector) -> Vector:
    return np.asarray(y - y.mean() - (X - X.mean(axis=0)) @ slopes_of(X, y))


def add_greedily(X: Matrix, y: Vector, k: int, score: Score) -> Indices:
    chosen: Indices = []
    for _ in range(k):
        larger = [[*chosen, j] for j in range(X.shape[1]) if j not in chosen]
        chosen = larger[score(X, y, larger).argmin()]
    return chosen


def drop_greedily(X: Matrix, y: Vector, k: int, score: Score) -> Indices:
    kept = list(range(X.shape[1]))
    while len(kept) > k:
        smaller = [[j for j in kept if j != dropped] for dropped in kept]
        kept = smaller[score(X, y, smaller).argmin()]
    return kept


def try_all(X: Matrix, y: Vector, k: int, score: Score) -> Indices:
    subsets = [list(subset) for subset in combinations(range(X.shape[1]), k)]
    return subsets[int(score(X, y, subsets).argmin())]


def best_alone(X: Matrix, y: Vector, k: int) -> Indices:
    return largest(-rss(X, y, [[j] for j in range(X.shape[1])]), k)


def largest(values: Vector, k: int) -> Indices:
    return [int(j) for j in np.argsort(-values)[:k]]


def require_clear_winner(errors: Vector) -> Vector:
    ranked = np.sort(errors)
    redraw_unless(ranked[0] < LARGEST_WINNER)
    redraw_unless(len(ranked) == 1 or ranked[1] > ranked[0] * (1 + MARGIN) + LEAST_LEAD)
    return errors


def decoy_data(
    rng: Rng, n: int, p: int, scale: float, size: float = 1.0, noise: float = 0.3
) -> tuple[Matrix, Vector]:
    """y depends mostly on two columns. A third is their noisy sum, and a fourth a copy of that.

    The columns are shuffled, uncentred and of unequal scale. `size` is the scale of y.
    """
    Z = rng.normal(size=(n, max(p, 4)))
    Z[:, 4:] += Z[:, :4] @ rng.normal(0, 0.6, (4, Z.shape[1] - 4))
    y = Z[:, 0] + Z[:, 1] + Z[:, 2:] @ rng.normal(0, noise / 2, Z.shape[1] - 2)
    y += rng.normal(0, noise, n)
    Z[:, 2] = 0.7 * (Z[:, 0] + Z[:, 1]) + 0.5 * Z[:, 2]
    Z[:, 3] = Z[:, 2] + max(noise, 0.1) * Z[:, 3]
    units = scale * 10 ** rng.uniform(-0.5, 0.7, p) * np.sign(rng.normal(size=p))
    X = (Z[:, rng.permutation(p)] + rng.uniform(-3, 3, p)) * units
    return tidy(X, scale), tidy(size * (3 * y + rng.uniform(4, 12)), size)


def planned_case(
    rng: Rng, plan: Plan, n: int, scale: float, size: float, search: Callable[..., Indices]
) -> Inputs:
    """X, y and k on which `search` meets no near tie, and the plan's mistakes go wrong."""
    p, k, mistakes = plan
    if mistakes:
        X, y = decoy_data(rng, max(n, p + 5), p, scale, size)
    else:  # the fit is nearly perfect, and two columns are nearly alike
        X, y = decoy_data(rng, max(n, p + 5), p, max(scale, 1), max(size, 1), noise=0.003)
    right = search(X, y, k, lambda *arguments: require_clear_winner(rss(*arguments)))
    redraw_unless(all(mistake(X, y, k) != right for mistake in mistakes))
    return X, y, k


def narrow_case(rng: Rng, scale: float, search: Callable[..., Indices]) -> Inputs:
    """A winner whose lead is near the least allowed, so that a rounded RSS loses it."""

    def rounds(X: Matrix, y: Vector, k: int) -> Indices:
        return search(X, y, k, lambda *arguments: rss(*arguments).round(7))

    return planned_case(rng, (4, 1, [rounds]), 10, scale, 1e-4, search)
