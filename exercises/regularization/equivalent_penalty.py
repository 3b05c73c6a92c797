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
    close,
    integers,
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.options import Ball, Loss
from fitgrade.exercises.regularization import problems, shared
from fitgrade.exercises.regularization.constrained_ridge import constrained_ridge
from fitgrade.exercises.regularization.shared import divisor, penalty_for, radius, shrunk
from fitgrade.exercises.weights import with_ones

_ACCURACY = 1e-3
_NEGLIGIBLE = 1e-4  # where a bisection towards 0 may stop; other answers are hundreds of times this
_NEAR = 0.03  # an error below this shows a search that is on its way
_EXAMPLE = ([[0], [1], [2]], [1.0, 3.0, 11.0], 4.0)


@task(points=4, uses=[constrained_ridge], example=_EXAMPLE, accuracy=_ACCURACY)
def equivalent_penalty(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> float:
    """Find the ridge penalty that has the same effect as a bound on the slopes.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and `c` > 0.1. RSS is the sum
    over the rows of (y[i] - b - X[i] @ slopes)², and ‖slopes‖ is the root of the sum of the squared
    slopes. Compare two fits, both with a free intercept b and the columns as they are:

    - the penalised fit minimises {{ loss }} + lam * ‖slopes‖²;
    - the constrained fit minimises RSS subject to {{ ball }}.

    Return one number, the lam >= 0 at which they are the same. It is 0 if the least-squares
    slopes already satisfy the constraint. Otherwise search for it: ‖slopes‖ falls steadily as
    lam grows, and lam lies between 0.05 and {{ "100,000" if loss.value == "sum" else "10,000" }}.

    Accuracy: 1e-3 of the true lam. Where that is 0, anything up to 1e-4 counts as 0.

    Every bound has such a penalty, so Ivanov and Tikhonov regularization give the same fits.
    """
    return reference.equivalent_penalty(X, y, c, loss=loss, ball=ball)


@equivalent_penalty.inputs(
    n=integers(4, 24),
    p=sampled_from([2, 1, 3, 4, 5]),
    overshoot=sampled_from([*problems.OVERSHOOTS, 1500.0]),
)
def _inputs(rng: Rng, n: int, p: int, overshoot: float, *, loss: Loss, ball: Ball) -> Inputs:
    if overshoot == 1.008:  # only a sum over many rows then keeps lam in its range
        n, overshoot = (n + 20, overshoot) if loss == "sum" else (n, 1.15)
    X, y, c = problems.ball_problem(rng, n, p, overshoot, ball)
    if p == 1:  # an intercept inside the ball, which shows if it is taken for the slope
        y = tidy(y - np.polyfit(X[:, 0], y, 1)[1] + 0.1)
    lam = equivalent_penalty(X, y, c, loss=loss, ball=ball)
    redraw_unless(lam == 0 or 0.05 < lam < (1e5 if loss == "sum" else 1e4))
    return X, y, c


@equivalent_penalty.judge
def _judge(lam: float, expected: float, X: Matrix, y: Vector, c: float) -> None:
    if expected == 0:
        if abs(lam) > _NEGLIGIBLE:
            raise Wrong("The least-squares slopes satisfy the constraint, so lam is 0.")
    elif (error := abs(lam / expected - 1)) > _ACCURACY:
        raise Wrong(
            f"Your lam is off by {error:.2g} of the true one; 1e-3 is allowed.",
            mistake="not_converged" if error < _NEAR else None,
        )


@equivalent_penalty.property
def _same_fit(f: Answer, X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> None:
    """the ridge slopes at a positive lam lie on the surface of the ball."""
    if (lam := float(f(X, y, c))) > _NEGLIGIBLE:
        slopes = shrunk(X - X.mean(axis=0), y, divisor(len(X), loss) * lam)
        assert close(np.linalg.norm(slopes), radius(c, ball), 2 * _ACCURACY)


@equivalent_penalty.property
def _monotone(f: Answer, X: Matrix, y: Vector, c: float) -> None:
    """a smaller ball never needs a smaller penalty."""
    assert f(X, y, c / 2) >= f(X, y, c) - _NEGLIGIBLE


@equivalent_penalty.solution
def _newton(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    limit = np.sqrt(c) if ball == "squared" else c
    Z = X - X.mean(axis=0)
    penalty = 0.0
    for _ in range(50):  # Newton's method, which climbs to the root from below
        M = Z.T @ Z + penalty * np.eye(X.shape[1])
        slopes = np.linalg.solve(M, Z.T @ y)
        length = np.linalg.norm(slopes)
        if length < limit + 1e-9:
            break
        penalty += length * (length - limit) / (slopes @ np.linalg.solve(M, slopes))
    return {"sum": penalty, "mean": penalty / len(X), "half_mean": penalty / (2 * len(X))}[loss]


@equivalent_penalty.solution
def _bisection(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return penalty_for(X - X.mean(axis=0), y, radius(c, ball)) / divisor(len(X), loss)


@equivalent_penalty.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return penalty_for(X, y, radius(c, ball)) / divisor(len(X), loss)


@equivalent_penalty.mistake(shared.NO_INTERCEPT, name="no_intercept")
def _centres_only_y(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return no_intercept(X, y - y.mean(), c, loss=loss, ball=ball)


@equivalent_penalty.mistake("Your penalty and your constraint include the intercept. It is free.")
def constrains_intercept(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return no_intercept(with_ones(X, "first"), y, c, loss=loss, ball=ball)


@equivalent_penalty.mistake(shared.PENALISES_INTERCEPT)
def penalises_intercept(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    A, limit = with_ones(X, "first"), radius(c, ball)
    penalty = shared.bisect(lambda lam: np.linalg.norm(shrunk(A, y, lam)[1:]) > limit)
    return penalty / divisor(len(X), loss)


_SLACK = "You look for slopes on the ball's surface even when the best fit lies inside it."


@equivalent_penalty.mistake(_SLACK, name="forces_equality")
def _negative(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return shared.boundary_penalty(X, y, radius(c, ball)) / divisor(len(X), loss)


@equivalent_penalty.mistake(_SLACK, name="forces_equality")
def _finds_no_root(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    if lam := equivalent_penalty(X, y, c, loss=loss, ball=ball):
        return lam
    raise ValueError("no root")


_CAPPED = "Your search never goes above a fixed lam. Widen it until the slopes are in the ball."


@equivalent_penalty.mistake(_CAPPED, name="search_too_narrow", loss=["mean", "half_mean"])
def _up_to_one(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return min(equivalent_penalty(X, y, c, loss=loss, ball=ball), 1)


@equivalent_penalty.mistake(_CAPPED, name="search_too_narrow", loss=["sum"])
def _up_to_ten(X: Matrix, y: Vector, c: float, *, ball: Ball) -> Any:
    return min(equivalent_penalty(X, y, c, loss="sum", ball=ball), 10)


@equivalent_penalty.mistake(_CAPPED, name="search_too_narrow")
def _up_to_a_hundred(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return min(equivalent_penalty(X, y, c, loss=loss, ball=ball), 100)


@equivalent_penalty.mistake(_CAPPED, name="search_too_narrow", loss=["sum"])
def _up_to_a_thousand(X: Matrix, y: Vector, c: float, *, ball: Ball) -> Any:
    return min(equivalent_penalty(X, y, c, loss="sum", ball=ball), 1000)


@equivalent_penalty.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "mean"])
def _doubled(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return 2 * equivalent_penalty(X, y, c, loss=loss, ball=ball)


@equivalent_penalty.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "half_mean"])
def _halved(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return equivalent_penalty(X, y, c, loss=loss, ball=ball) / 2


@equivalent_penalty.mistake(shared.MISPLACES_N, loss=["mean", "half_mean"])
def misplaces_n(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return equivalent_penalty(X, y, c, loss="sum", ball=ball) * divisor(len(X), loss)


@equivalent_penalty.mistake(shared.STANDARDIZES)
def standardizes(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return equivalent_penalty(X / X.std(axis=0), y, c, loss=loss, ball=ball)


@equivalent_penalty.mistake("You return 1 / c. The penalty depends on the data too.", credit=0)
def inverts_bound(X: Matrix, y: Vector, c: float) -> Any:
    return 1 / c


@equivalent_penalty.mistake(
    "Your lam is near the answer, but not within the stated accuracy. "
    "Search for longer, or more finely, and do not round."
)
def not_converged(X: Matrix, y: Vector, c: float, *, loss: Loss, ball: Ball) -> Any:
    return 1.01 * equivalent_penalty(X, y, c, loss=loss, ball=ball)
