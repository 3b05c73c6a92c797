"""Data for the iterative tasks, on which a solver's verdict hardly depends on the secret.

A gradient step closes the gap at a rate that the least eigenvalue of AᵀA / n sets, where A is X
with a column of ones. Most cases are easy by that measure. A few are all equally hard: they fail
30 sweeps of coordinate descent or 100 gradient steps of size 1 / L, and pass twice as many.
"""

import numpy as np

from fitgrade.autograder.authoring import Inputs, Matrix, Rng, Vector, redraw_unless, tidy
from fitgrade.exercises.datasets import signed
from fitgrade.exercises.options import Ball
from fitgrade.exercises.regularization.shared import radius
from fitgrade.exercises.weights import with_ones

# The length of the OLS slopes over the ball's radius. Below 1, the constraint is slack.
OVERSHOOTS = [3.0, 0.6, 2.0, 0.9, 1.5, 1.15, 1.008]
_MILD_EIGENVALUES = (0.16, 4.0)
_TWIN_EIGENVALUES = (0.1, 4.6)


def three_digits(value: float) -> float:
    return float(f"{value:.3g}")


def mild_design(rng: Rng, n: int, p: int) -> Matrix:
    """Correlated, uncentred columns of unequal spread, on which iterative methods are quick."""
    common = 0.5 * rng.normal(size=(n, 1)) * rng.choice([-1, 1], p)
    columns = common + rng.normal(size=(n, p))
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    X = tidy(columns * rng.uniform(0.7, 1.4, p) + signed(rng, 0.2, 0.7, p))
    eigenvalues = np.linalg.svd(with_ones(X, "first"), compute_uv=False) ** 2 / n
    redraw_unless(_MILD_EIGENVALUES[0] <= eigenvalues[-1] <= eigenvalues[0] <= _MILD_EIGENVALUES[1])
    return X


def noise(rng: Rng, X: Matrix, spread: float) -> Vector:
    """Residuals of that standard deviation, which leave the least-squares fit where it is."""
    basis = np.linalg.qr(np.column_stack([np.ones(len(X)), X, rng.normal(size=len(X))]))[0]
    residuals: Vector = basis[:, -1] * spread * np.sqrt(len(X))
    return residuals


def twin_problem(rng: Rng, n: int) -> tuple[Matrix, Vector]:
    """Two columns with a correlation of 0.96, whose OLS slopes have a length of at most 3."""
    n = min(max(n, 6), 20)  # a step of 0.01 on RSS itself is then still stable
    small, large = np.sqrt(np.divide(_TWIN_EIGENVALUES, 2))
    common = noise(rng, np.empty((n, 0)), large)
    apart = noise(rng, common[:, None], small)
    signs = rng.choice([-1, 1], 2)
    X = tidy(np.column_stack([common + apart, common - apart]) * signs)
    slopes = signs * (np.array([2.4, 1.0]) + rng.uniform(-0.1, 0.1, 2))
    return X, tidy(signed(rng, 2, 6, 1) + X @ slopes + noise(rng, X, 0.9))


def stand_in_problem(rng: Rng, n: int) -> tuple[Matrix, Vector]:
    """Two columns. OLS gives the first no slope, but under a penalty it stands in for the other."""
    common = noise(rng, np.empty((n, 0)), 1)
    signs = rng.choice([-1, 1], 2)
    X = tidy(
        np.column_stack([1.6 * common, 0.5 * common + noise(rng, common[:, None], 0.6)]) * signs
    )
    return X, tidy(signed(rng, 2, 6, 1) + signed(rng, 2.5, 3, 1) * X[:, 1] + noise(rng, X, 0.9))


def ball_problem(rng: Rng, n: int, p: int, overshoot: float, ball: Ball) -> Inputs:
    """X, y and c. Slopes that overshoot by 15% get a c below 1, whose square is the smaller."""
    X = mild_design(rng, max(n, 2 * p + 2), p)
    c = three_digits(rng.uniform(0.15, 0.3) if overshoot == 1.15 else rng.uniform(2.2, 6))
    slopes = signed(rng, 1, 3, p)
    slopes *= overshoot * radius(c, ball) / np.linalg.norm(slopes)
    return X, tidy(signed(rng, 2, 6, 1) + X @ slopes + noise(rng, X, rng.uniform(0.7, 1.5))), c
