from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    Vector,
    Wrong,
    integers,
    sampled_from,
    task,
)
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.options import Ball, Intercept
from fitgrade.exercises.regularization import problems, shared
from fitgrade.exercises.regularization.complexity import complexity
from fitgrade.exercises.regularization.ridge import ridge
from fitgrade.exercises.regularization.shared import penalty_for, radius, rss, shrunk
from fitgrade.exercises.weights import join, split, with_ones

_GAP = 1e-4
_NEAR = 0.01  # a gap below this shows a solver that is on its way
_EXAMPLE = ([[0], [1], [2]], [1.0, 3.0, 11.0], 4.0)


@task(points=5, uses=[ridge, complexity, predict, mse], example=_EXAMPLE, accuracy=_GAP)
def constrained_ridge(
    X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept
) -> Vector:
    r"""Fit least squares with the slopes confined to a ball.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and `c` > 0.1. Find the
    intercept b and the p slopes that minimise RSS, the sum over the rows of (y[i] - b - X[i] @
    slopes)², subject to {{ ball }}. Here ‖slopes‖ is the Euclidean length: the root of the sum of
    the squared slopes. The intercept is free, and the columns are not rescaled. The least-squares
    slopes may already lie in the ball.

    $$\min_{b,\,\beta}\; \sum_{i=1}^{n} \left(y_i - b - x_i^\top \beta\right)^2 \quad
    \text{subject to} \quad \lVert \beta \rVert_2{{ "^2" if ball.value == "squared" }} \le c$$

    Return one array of shape (p + 1,), with {{ intercept }} and the slopes in the order of the
    columns. The data is small and of ordinary scale, and with a column of ones X has a condition
    number below 10. A search for the right ridge penalty will do (on RSS, it may be as large as
    10,000). So will projected gradient descent, which may take 500 steps of the best size: go on
    until no weight changes by 1e-6.

    Accuracy: the left side of the constraint may exceed c by at most 1e-4 of c, and your RSS may
    exceed the minimum by at most 1e-4 of it.

    This is Ivanov regularization: it gives the same fits as ridge, from a budget and not a price.
    """
    return reference.constrained_ridge(X, y, c, ball=ball, intercept=intercept)


@constrained_ridge.inputs(
    n=integers(4, 24),
    p=sampled_from([2, 1, 3, 4, 5]),
    overshoot=sampled_from([*problems.OVERSHOOTS, 15.0, None]),
)
def _inputs(rng: Rng, n: int, p: int, overshoot: float | None, *, ball: Ball) -> Inputs:
    if overshoot is None:  # a slack constraint, since an active one speeds gradient steps up
        limit = rng.uniform(3, 4)
        c = problems.three_digits(limit**2 if ball == "squared" else limit)
        return *problems.twin_problem(rng, n), c
    n = 4 * n + 40 if overshoot > 10 else n  # these need a penalty in the thousands
    return problems.ball_problem(rng, n, p, overshoot, ball)


@constrained_ridge.judge
def _judge(
    w: Vector, best: Vector, X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept
) -> None:
    with np.errstate(all="ignore"):  # the weights of a solver that diverged overflow
        length = np.linalg.norm(split(w, intercept)[1])
        excess = (length**2 if ball == "squared" else length) / c - 1
        gap = rss(X, y, w, intercept) / rss(X, y, best, intercept) - 1
    mistake = "not_converged" if excess < _NEAR and gap < _NEAR else None
    if not excess <= _GAP:
        raise Wrong(f"Your slopes exceed the bound by {excess:.2g} of c; 1e-4 is allowed.", mistake)
    if not gap <= _GAP:
        raise Wrong(f"Your RSS exceeds the minimum by {gap:.2g} of it; 1e-4 is allowed.", mistake)


@constrained_ridge.property
def _free_intercept(f: Answer, X: Matrix, y: Vector, c: float, *, intercept: Intercept) -> None:
    """the residuals sum to zero, because the intercept is free."""
    b, slopes = split(f(X, y, c), intercept)
    assert abs(np.mean(y - b - X @ slopes)) <= 0.02 * y.std()


@constrained_ridge.property
def _roomier(f: Answer, X: Matrix, y: Vector, c: float, *, intercept: Intercept) -> None:
    """a larger ball never gives a larger RSS."""
    assert rss(X, y, f(X, y, 2 * c), intercept) <= 1.001 * rss(X, y, f(X, y, c), intercept)


@constrained_ridge.solution
def _projected(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    limit = np.sqrt(c) if ball == "squared" else c
    means = X.mean(axis=0)
    Z = X - means
    curvature = np.linalg.eigvalsh(Z.T @ Z).max()
    slopes = np.zeros_like(means)
    for _ in range(500):
        moved = slopes + Z.T @ (y - Z @ slopes) / curvature
        moved *= limit / max(limit, np.linalg.norm(moved))
        if np.allclose(moved, slopes):
            break
        slopes = moved
    b = y.mean() - means @ slopes
    return np.append(b, slopes) if intercept == "first" else np.append(slopes, b)


@constrained_ridge.solution
def _bisection(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    return list(_ridge(X, y, penalty_for(X - X.mean(axis=0), y, radius(c, ball)), intercept))


def _ridge(X: Matrix, y: Vector, penalty: float, intercept: Intercept) -> Vector:
    slopes = shrunk(X - X.mean(axis=0), y, penalty)
    return join(np.mean(y - X @ slopes), slopes, intercept)


_RADIAL = (
    "You shrink the least-squares slopes straight towards zero. That point is in the ball, but "
    "with correlated or unequal columns it is not the one with the least RSS."
)


@constrained_ridge.mistake(_RADIAL, name="shrinks_radially")
def _old_intercept(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    b, slopes = split(ols(X, y, intercept=intercept), intercept)
    return join(b, slopes * min(1, radius(c, ball) / np.linalg.norm(slopes)), intercept)


@constrained_ridge.mistake(_RADIAL, name="shrinks_radially")
def _new_intercept(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    slopes = _old_intercept(X, y, c, ball=ball, intercept="first")[1:]
    return join(np.mean(y - X @ slopes), slopes, intercept)


_AS_PENALTY = "You use c as a ridge penalty. It bounds the slopes; the penalty has to be found."


@constrained_ridge.mistake(_AS_PENALTY, name="bound_as_penalty", credit=0.25)
def _always(X: Matrix, y: Vector, c: float, *, intercept: Intercept) -> Any:
    return _ridge(X, y, c, intercept)


@constrained_ridge.mistake(_AS_PENALTY, name="bound_as_penalty", credit=0.25)
def _if_outside(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    return _ridge(
        X, y, c if penalty_for(X - X.mean(axis=0), y, radius(c, ball)) > 1e-6 else 0, intercept
    )


@constrained_ridge.mistake(
    "You put the slopes on the ball's surface even when the best fit lies inside it."
)
def forces_equality(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    return _ridge(X, y, shared.boundary_penalty(X, y, radius(c, ball)), intercept)


@constrained_ridge.mistake("Your constraint includes the intercept. Only the slopes are confined.")
def constrains_intercept(
    X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept
) -> Any:
    A = with_ones(X, intercept)
    return shrunk(A, y, penalty_for(A, y, radius(c, ball)))


@constrained_ridge.mistake(shared.PENALISES_INTERCEPT)
def penalises_intercept(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    A, limit = with_ones(X, intercept), radius(c, ball)
    lam = shared.bisect(lambda lam: np.linalg.norm(split(shrunk(A, y, lam), intercept)[1]) > limit)
    return shrunk(A, y, lam)


@constrained_ridge.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, c: float, *, ball: Ball) -> Any:
    return shrunk(X, y, penalty_for(X, y, radius(c, ball)))


@constrained_ridge.mistake(shared.ONLY_SLOPES)
def returns_only_slopes(X: Matrix, y: Vector, c: float, *, ball: Ball) -> Any:
    return constrained_ridge(X, y, c, ball=ball, intercept="first")[1:]


@constrained_ridge.mistake(shared.INTERCEPT_NOT_RECOVERED)
def intercept_is_mean(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    return constrained_ridge(X - X.mean(axis=0), y, c, ball=ball, intercept=intercept)


@constrained_ridge.mistake(
    "Your weights are those of plain least squares, even where those lie outside the ball.",
    credit=0.25,
)
def ignores_constraint(X: Matrix, y: Vector, c: float, *, intercept: Intercept) -> Any:
    return ols(X, y, intercept=intercept)


@constrained_ridge.mistake(
    "Your weights are near the answer, but not within the stated accuracy. "
    "Search for longer, or more finely, and do not round."
)
def not_converged(X: Matrix, y: Vector, c: float, *, ball: Ball, intercept: Intercept) -> Any:
    return constrained_ridge(X, y, 0.998 * c, ball=ball, intercept=intercept)
