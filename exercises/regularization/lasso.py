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
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.options import Intercept, Loss
from fitgrade.exercises.regularization import problems, shared
from fitgrade.exercises.regularization.complexity import complexity
from fitgrade.exercises.regularization.ridge import ridge
from fitgrade.exercises.regularization.shared import divisor, rss
from fitgrade.exercises.weights import join, split, with_ones

_GAP = 1e-4
_NEAR = 0.03  # a gap below this shows a solver that is on its way
_SIGNS = [[1, -1, 0], [-1], [1, -1], [0, 0], [1, -1, 0, 0], [1, 1, -1, 0], [1, -1, -1, 0, 0]]
_EXAMPLE = ([[0, 1], [1, 0], [2, 0], [3, 1]], [1.0, 4.0, 7.0, 10.0], 0.5)


@task(points=6, uses=[ridge, complexity, predict, mse], example=_EXAMPLE, accuracy=_GAP)
def lasso(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Vector:
    r"""Fit the lasso: least squares with a penalty on the absolute slopes.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and `lam` > 0. Find the
    intercept b and the p slopes that minimise {{ loss }} + lam * ‖slopes‖₁. RSS is the sum over
    the rows of (y[i] - b - X[i] @ slopes)², and ‖slopes‖₁ is the sum of the absolute slopes. The
    intercept is not penalised. The columns are neither centred nor of unit length, and the
    penalty applies to their slopes as they are.

    $$\min_{b,\,\beta}\; {{ {"sum": "", "mean": "\\frac{1}{n}", "half_mean": "\\frac{1}{2n}"}
    [loss.value] }} \sum_{i=1}^{n} \left(y_i - b - x_i^\top \beta\right)^2
    + \lambda \lVert \beta \rVert_1$$

    Return one array of shape (p + 1,), with {{ intercept }} and the slopes in the order of the
    columns. There is no closed form, so iterate: coordinate descent or proximal gradient descent
    (ISTA) will do. The data is small and of ordinary scale, and with a column of ones X has a
    condition number below 10. It may take 100 sweeps, or 500 gradient steps of the best size, so go
    on until no weight changes by 1e-6.

    Accuracy: the objective at your weights may exceed the minimum by at most 1e-4 of it. Zeros
    need not be exact.

    This penalty sets some slopes to zero, so the lasso selects columns while it fits.
    """
    return reference.lasso(X, y, lam, loss=loss, intercept=intercept)


@lasso.inputs(
    n=integers(6, 24),
    pattern=sampled_from(range(len(_SIGNS) + 2)),
    strength=sampled_from([1.0, 0.6, 0.3, 0.02]),
)
def _inputs(rng: Rng, n: int, pattern: int, strength: float, *, loss: Loss) -> Inputs:
    """Choose the solution first, then the residuals that make it optimal."""
    if pattern == len(_SIGNS):
        X, y = problems.twin_problem(rng, n)
        return X, y, problems.three_digits(len(X) * rng.uniform(0.03, 0.06) / divisor(len(X), loss))
    if pattern > len(_SIGNS):
        X, y = problems.stand_in_problem(rng, n)
        return X, y, problems.three_digits(len(X) * rng.uniform(1.1, 1.3) / divisor(len(X), loss))
    signs = rng.permutation(_SIGNS[pattern])
    p = len(signs)
    n = max(n, 2 * p + 1)
    X = problems.mild_design(rng, n, p)
    Z = X - X.mean(axis=0)
    # A lone slope gets a penalty that is more than half of what would make it 0.
    threshold = n * (4 if p == 1 else strength) * rng.uniform(0.7, 1.2)
    pull = threshold * np.where(signs, signs, rng.uniform(-0.7, 0.7, p))
    noise = rng.normal(size=n)
    residuals = noise + Z @ np.linalg.solve(Z.T @ Z, pull - Z.T @ noise)
    # In these cases a slope that the first sweep leaves at zero has to come back.
    revives = strength == 0.6 and np.count_nonzero(signs) > 1
    slopes = signs * rng.uniform(0.3 if revives else 1, 3, p)
    y = tidy(rng.uniform(2, 6) * rng.choice([-1, 1]) + X @ slopes + residuals)
    lam = problems.three_digits(2 * threshold / divisor(n, loss))
    if np.count_nonzero(signs) > 1:  # one sweep must not be enough
        best = join(np.mean(y - X @ slopes), slopes, "first")
        swept = _one_sweep(X, y, lam, loss=loss, intercept="first")
        redraw_unless(_gap(swept, best, X, y, lam, loss, "first") > 3e-3)
        redraw_unless(not revives or not swept[1:][signs != 0].all())
    return X, y, lam


def _gap(
    w: Vector, best: Vector, X: Matrix, y: Vector, lam: float, loss: Loss, intercept: Intercept
) -> float:
    reached, least = (
        rss(X, y, v, intercept) / divisor(len(X), loss) + lam * np.abs(split(v, intercept)[1]).sum()
        for v in (w, best)
    )
    return float(reached / least - 1)


@lasso.judge
def _judge(
    w: Vector, best: Vector, X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept
) -> None:
    with np.errstate(all="ignore"):  # the weights of a solver that diverged overflow
        gap = _gap(w, best, X, y, lam, loss, intercept)
    if not gap <= _GAP:
        raise Wrong(
            f"Your objective exceeds the minimum by {gap:.2g} of it; 1e-4 is allowed.",
            mistake="not_converged" if gap < _NEAR else None,
        )


@lasso.property
def _free_intercept(f: Answer, X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> None:
    """the residuals sum to zero, because the intercept is free."""
    b, slopes = split(f(X, y, lam), intercept)
    assert abs(np.mean(y - b - X @ slopes)) <= 0.02 * y.std()


@lasso.property
def _symmetric(f: Answer, X: Matrix, y: Vector, lam: float) -> None:
    """changing the sign of y changes the sign of every weight."""
    assert close(f(X, -y, lam), -f(X, y, lam), 0.05)


@lasso.solution
def _coordinates(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    threshold = {"sum": lam / 2, "mean": len(X) * lam / 2, "half_mean": len(X) * lam}[loss]
    means = X.mean(axis=0)
    Z = X - means
    slopes = np.zeros_like(means)
    for _ in range(200):
        before = slopes.copy()
        for j, column in enumerate(Z.T):
            slopes[j] = 0
            rho = column @ (y - Z @ slopes)
            slopes[j] = np.sign(rho) * max(abs(rho) - threshold, 0) / (column @ column)
        if np.allclose(slopes, before):
            break
    b = y.mean() - means @ slopes
    return np.append(b, slopes) if intercept == "first" else np.append(slopes, b)


@lasso.solution
def _ista(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    step = 1 / np.linalg.norm(A, 2) ** 2
    cut = step * join(0, np.full(X.shape[1], divisor(len(X), loss) * lam / 2), intercept)
    w, change = np.zeros(A.shape[1]), np.inf
    while change > 1e-4:
        moved = w - step * A.T @ (A @ w - y)
        new = moved - np.clip(moved, -cut, cut)
        w, change = new, np.abs(new - w).max()
    return w.tolist()


def _descend(A: Matrix, y: Vector, cut: Any, rule: str = "soft", sweeps: int = 100) -> Vector:
    """Coordinate descent on RSS + 2 * sum(cut * |w|), with no intercept added."""
    gram, moments, w = A.T @ A, A.T @ y, np.zeros(A.shape[1])
    cuts = np.broadcast_to(cut, w.shape)
    for _ in range(sweeps):
        before = w.copy()
        for j, t in enumerate(cuts):
            rho = moments[j] - gram[j] @ w + gram[j, j] * w[j]
            above, below = max(rho - t, 0), min(rho + t, 0)
            kept = {"soft": above + below, "positive": above, "hard": rho * (abs(rho) > t)}
            w[j] = kept[rule] / gram[j, j]
        if np.abs(w - before).max() < 1e-7:
            break
    return w


def _fit(
    X: Matrix, y: Vector, lam: float, loss: Loss, intercept: Intercept, rule: str, sweeps: int = 100
) -> Vector:
    slopes = _descend(X - X.mean(axis=0), y, divisor(len(X), loss) * lam / 2, rule, sweeps)
    return join(np.mean(y - X @ slopes), slopes, intercept)


@lasso.mistake(
    "Your weights are on the way to the minimum, but not there. Iterate until they stop changing. "
    "If they have stopped, compare your update with the objective, term by term.",
    name="not_converged",
)
def _one_sweep(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return _fit(X, y, lam, loss, intercept, "soft", 1)


@lasso.mistake("You zero the small slopes but leave the others whole. The lasso shrinks them too.")
def hard_threshold(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return _fit(X, y, lam, loss, intercept, "hard")


@lasso.mistake(
    "You threshold the least-squares slopes once. That gives the lasso only for uncorrelated "
    "columns of one scale: here, each slope has to be refitted as the others shrink."
)
def thresholds_ols(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    slopes = ols(X, y, intercept="first")[1:]
    slopes = slopes - np.clip(slopes, -lam, lam)
    return join(np.mean(y - X @ slopes), slopes, intercept)


@lasso.mistake("None of your slopes is negative. The threshold must treat both signs alike.")
def one_sided(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return _fit(X, y, lam, loss, intercept, "positive")


@lasso.mistake(
    "All your slopes are zero. If you apply a threshold, it is far too large: check how it "
    "scales with n, and with the step size if you have one.",
    credit=0,
)
def all_slopes_zero(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return join(y.mean(), np.zeros(X.shape[1]), intercept)


@lasso.mistake(
    "Your threshold does not scale with your step size, as a proximal step's must.",
    name="threshold_without_step",
    loss=["mean", "half_mean"],
)
def _unscaled(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    curvature = 2 * np.linalg.norm(X - X.mean(axis=0), 2) ** 2 / divisor(len(X), loss)
    return lasso(X, y, lam * float(curvature), loss=loss, intercept=intercept)


@lasso.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "half_mean"])
def _doubled(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return lasso(X, y, 2 * lam, loss=loss, intercept=intercept)


@lasso.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "mean"])
def _halved(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return lasso(X, y, lam / 2, loss=loss, intercept=intercept)


@lasso.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["mean", "half_mean"])
def _bare_threshold(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return lasso(X, y, 2 * lam, loss="sum", intercept=intercept)


@lasso.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["sum"])
def _divided(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return lasso(X, y, lam / len(X), loss="sum", intercept=intercept)


@lasso.mistake(shared.PENALISES_INTERCEPT)
def penalises_intercept(
    X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept
) -> Any:
    return _descend(with_ones(X, intercept), y, divisor(len(X), loss) * lam / 2)


@lasso.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, lam: float, *, loss: Loss) -> Any:
    return _descend(X, y, divisor(len(X), loss) * lam / 2)


@lasso.mistake(shared.ONLY_SLOPES)
def returns_only_slopes(X: Matrix, y: Vector, lam: float, *, loss: Loss) -> Any:
    return lasso(X, y, lam, loss=loss, intercept="first")[1:]


@lasso.mistake(shared.INTERCEPT_NOT_RECOVERED)
def intercept_is_mean(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return lasso(X - X.mean(axis=0), y, lam, loss=loss, intercept=intercept)


@lasso.mistake(shared.STANDARDIZES)
def standardizes(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    spread = X.std(axis=0)
    return lasso(X / spread, y, lam, loss=loss, intercept=intercept) / join(1, spread, intercept)


@lasso.mistake("You penalise the squared slopes, which is ridge regression.", credit=0.25)
def fits_ridge(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam, loss=loss, intercept=intercept)


@lasso.mistake(shared.IGNORES_PENALTY, credit=0.25)
def ignores_penalty(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return ols(X, y, intercept=intercept)
