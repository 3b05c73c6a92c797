"""Penalised (Tikhonov) and constrained (Ivanov) least squares. The intercept is always free."""

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, as_dataset, as_number, as_vector
from .linear import (
    EPSILON,
    column_norms,
    column_units,
    fit_linear,
    join_weights,
    noise_level,
    qr_triangle,
    split_means,
    split_weights,
    truncated_svd,
    varying_columns,
)
from .options import Ball, Intercept, Loss, Measure, check_options


def complexity(w: ArrayLike, *, measure: Measure = "l2", intercept: Intercept = "first") -> float:
    """Return Σ slope² (l2), Σ|slope| (l1) or the number of nonzero slopes (l0)."""
    check_options(measure=measure)
    slopes = split_weights(as_vector("w", w), intercept)[1]
    if measure == "l0":
        return float(np.count_nonzero(slopes))
    return float(slopes @ slopes if measure == "l2" else np.abs(slopes).sum())


def ridge(
    X: ArrayLike, y: ArrayLike, lam: float, *, loss: Loss = "sum", intercept: Intercept = "first"
) -> Array:
    """Minimise loss + lam·‖slopes‖², where loss is RSS, RSS/n or RSS/2n, and return w.

    lam = 0 gives the same answer as ols.
    """
    X, y = as_dataset(X, y)
    return join_weights(*fit_linear(X, y, rss_penalty(lam, loss, len(y))), intercept)


def lasso(
    X: ArrayLike, y: ArrayLike, lam: float, *, loss: Loss = "sum", intercept: Intercept = "first"
) -> Array:
    """Minimise loss + lam·‖slopes‖₁, where loss is RSS, RSS/n or RSS/2n, and return w.

    An active-set method finds the minimum to rounding error, with exact zeros.
    lam = 0 gives the same answer as ols.
    """
    X, y = as_dataset(X, y)
    penalty = rss_penalty(lam, loss, len(y))
    if penalty == 0 or X.shape[1] == 0:
        return join_weights(*fit_linear(X, y), intercept)
    means, centred = split_means(np.column_stack([X, y]))
    triangle = qr_triangle(centred)
    units = column_units(triangle[:, :-1])
    slopes = lasso_slopes(triangle[:, :-1] / units, triangle[:, -1], penalty / 2 / units) / units
    return join_weights(means[-1] - means[:-1] @ slopes, slopes, intercept)


def constrained_ridge(
    X: ArrayLike, y: ArrayLike, c: float, *, ball: Ball = "squared", intercept: Intercept = "first"
) -> Array:
    """Minimise RSS subject to ‖slopes‖² ≤ c (squared) or ‖slopes‖ ≤ c (norm), and return w."""
    X, y = as_dataset(X, y)
    return join_weights(*fit_linear(X, y, ball_penalty(X, y, c, ball)), intercept)


def equivalent_penalty(
    X: ArrayLike, y: ArrayLike, c: float, *, loss: Loss = "sum", ball: Ball = "squared"
) -> float:
    """Return the lam at which ridge(X, y, lam) equals constrained_ridge(X, y, c).

    It is 0 where the OLS slopes already lie in the ball.
    """
    X, y = as_dataset(X, y)
    return ball_penalty(X, y, c, ball) / loss_divisor(loss, len(y))


def loss_divisor(loss: Loss, n: int) -> int:
    """Return RSS / loss."""
    check_options(loss=loss)
    return {"sum": 1, "mean": n, "half_mean": 2 * n}[loss]


def rss_penalty(lam: float, loss: Loss, n: int) -> float:
    """Return the penalty that weighs against RSS as lam does against the loss."""
    lam = as_number("lam", lam)
    if lam < 0:
        raise ValueError(f"lam must be 0 or more, not {lam}")
    return lam * loss_divisor(loss, n)


def ball_penalty(X: Array, y: Array, c: float, ball: Ball) -> float:
    """Return the least penalty on RSS that brings the ridge slopes into the ball."""
    check_options(ball=ball)
    c = as_number("c", c)
    if c <= 0:
        raise ValueError(f"c must be greater than 0, not {c}")
    radius = c**0.5 if ball == "squared" else c
    eigenvalues, moments = ridge_spectrum(X, y)
    # 1/‖slopes‖ is concave and nearly linear in the penalty, so Newton's method on it
    # climbs from 0 to the root in a few steps and never overshoots.
    penalty = 0.0
    while True:
        slopes = moments / (eigenvalues + penalty)
        length = float(column_norms(slopes))
        if length <= radius:
            return penalty
        step = (length / radius - 1) / float((slopes / length) ** 2 @ (1 / (eigenvalues + penalty)))
        if not step > EPSILON * penalty:
            return penalty
        penalty += step


def ridge_spectrum(X: Array, y: Array) -> tuple[Array, Array]:
    """Return the nonzero eigenvalues of the centred XᵀX, and Xᵀy along their eigenvectors."""
    X = X[:, varying_columns(X)]
    units = column_units(X)
    U, s, Vt = truncated_svd(split_means(X)[1], units)
    reduced = s[:, None] * Vt * units
    # With the long columns first, small singular values keep their relative accuracy.
    order = np.argsort(-column_norms(reduced))
    rotation, singular, _ = np.linalg.svd(reduced[:, order], full_matrices=False)
    return singular**2, singular * (split_means(y)[1] @ U @ rotation)


def lasso_slopes(A: Array, b: Array, thresholds: Array) -> Array:
    """Minimise ½‖b − A·w‖² + Σ thresholds·|w|, for columns of length 1 or 0.

    Each round admits the zero weight that most violates optimality, then minimises over the
    admitted weights. The objective falls, so signs can recur only through rounding error.
    """
    w = np.zeros(A.shape[1])
    noise = EPSILON * float(column_norms(b))
    seen = set()
    while True:
        signs = np.sign(w).astype(int)
        correlations = (b - A @ w) @ A
        violations = np.where(signs, 0.0, np.abs(correlations) - thresholds)
        entering = violations.argmax()
        if violations[entering] <= noise or signs.tobytes() in seen:
            return w
        seen.add(signs.tobytes())
        signs[entering] = np.sign(correlations[entering])
        w = descend_with_signs(A, b, thresholds * signs, w)


def descend_with_signs(A: Array, b: Array, pull: Array, start: Array) -> Array:
    """Descend on ½‖b − A·w‖² + pull·w, over the weights whose pull is not zero.

    A weight keeps the sign of its pull: on reaching zero it stays there, and the rest go on.
    """
    w, active = start.copy(), pull.nonzero()[0]
    while len(active):
        U, s, Vt = np.linalg.svd(A[:, active], full_matrices=len(active) > len(A))
        if len(s) == len(active) and s[-1] > noise_level(A):
            goal = ((b @ U - Vt @ pull[active] / s) / s) @ Vt
            if (np.sign(goal) == np.sign(pull[active])).all():
                w[active] = goal
                break
            direction = goal - w[active]
        else:  # dependent columns: trade weight between them, which changes only the penalty
            direction = -Vt[-1] if Vt[-1] @ pull[active] > 0 else Vt[-1]
        shrinking = (direction * np.sign(pull[active]) < 0).nonzero()[0]
        if len(shrinking) == 0:  # the entering weight's goal is exactly zero
            break
        steps = -w[active[shrinking]] / direction[shrinking]
        w[active] += steps.min() * direction
        leaving = active[shrinking[steps.argmin()]]
        w[leaving] = 0.0
        active = active[active != leaving]
    return w
