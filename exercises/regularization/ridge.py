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
    sampled_from,
    task,
)
from fitgrade.exercises.datasets import SCALES, regression_data
from fitgrade.exercises.least_squares.ols import ols
from fitgrade.exercises.options import Intercept, Loss
from fitgrade.exercises.regularization import problems, shared
from fitgrade.exercises.regularization.shared import divisor, shrunk
from fitgrade.exercises.weights import join, split, with_ones


@task(points=4, uses=[ols], example=([[0], [1], [2]], [1.0, 3.0, 8.0], 0.5))
def ridge(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Vector:
    r"""Fit ridge regression: least squares with a penalty on the squared slopes.

    `X` has shape (n, p) and no column of ones, `y` has shape (n,), and `lam` > 0. Find the
    intercept b and the p slopes that minimise {{ loss }} + lam * ‖slopes‖². RSS is the sum over
    the rows of (y[i] - b - X[i] @ slopes)², and ‖slopes‖² is the sum of the squared slopes. The
    intercept is not penalised, and the columns are not rescaled.

    $$\min_{b,\,\beta}\; {{ {"sum": "", "mean": "\\frac{1}{n}", "half_mean": "\\frac{1}{2n}"}
    [loss.value] }} \sum_{i=1}^{n} \left(y_i - b - x_i^\top \beta\right)^2
    + \lambda \lVert \beta \rVert_2^2$$

    Return one array of shape (p + 1,), with {{ intercept }} and the slopes in the order of the
    columns. The scale of the columns may be anywhere from 0.001 to 1000, so solve for the weights
    directly. With a column of ones, X has a condition number of at most 5,000.

    This is Tikhonov regularization: it accepts a little bias in return for less variance.
    """
    return reference.ridge(X, y, lam, loss=loss, intercept=intercept)


@ridge.inputs(n=integers(4, 60), p=integers(1, 6), scales=sampled_from(SCALES))
def _inputs(rng: Rng, n: int, p: int, scales: Any, *, loss: Loss) -> Inputs:
    X, y = regression_data(rng, max(n, p + 3), p, *scales)
    # It shrinks the slopes a little, or by half.
    penalty = len(X) * (scales[0] or 2) ** 2 * 10 ** rng.uniform(-1.5, 0.3)
    return X, y, problems.three_digits(penalty / divisor(len(X), loss))


@ridge.property
def _shift(f: Answer, X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> None:
    """adding a constant to y adds it to the intercept, and leaves the slopes as they were."""
    b, slopes = split(f(X, y, lam), intercept)
    assert close(f(X, y + 10, lam), join(b + 10, slopes, intercept))


@ridge.property
def _shrinks(f: Answer, X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> None:
    """a larger lam gives a smaller ‖slopes‖."""
    weak, strong = (split(f(X, y, penalty), intercept)[1] for penalty in (lam, 10 * lam))
    assert strong @ strong < weak @ weak


@ridge.property
def _flat(f: Answer, X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> None:
    """the gradient of the objective is zero at the weights."""
    b, slopes = split(f(X, y, lam), intercept)
    assert close(X.T @ (b + X @ slopes) + divisor(len(X), loss) * lam * slopes, X.T @ y)


@ridge.solution
def _centred(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    penalty = {"sum": lam, "mean": len(X) * lam, "half_mean": 2 * len(X) * lam}[loss]
    means = X.mean(axis=0)
    Z = X - means
    slopes = np.linalg.solve(Z.T @ Z + penalty * np.eye(len(means)), Z.T @ y)
    b = y.mean() - means @ slopes
    return np.append(b, slopes) if intercept == "first" else np.append(slopes, b)


@ridge.solution
def _pinv(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    D = np.diag(join(0, np.ones(X.shape[1]), intercept))
    return np.linalg.pinv(A.T @ A + divisor(len(X), loss) * lam * D) @ A.T @ y.reshape(-1, 1)


@ridge.solution
def _extra_rows(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    rows = np.diag(join(0, np.full(X.shape[1], np.sqrt(divisor(len(X), loss) * lam)), intercept))
    A = np.vstack([with_ones(X, intercept), rows])
    return list(np.linalg.lstsq(A, np.append(y, np.zeros(len(rows))), rcond=None)[0])


@ridge.mistake(shared.PENALISES_INTERCEPT)
def penalises_intercept(
    X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept
) -> Any:
    return shrunk(with_ones(X, intercept), y, divisor(len(X), loss) * lam)


@ridge.mistake(
    shared.PENALISES_INTERCEPT + " Also check how the statement scales the loss against lam.",
    name="penalises_intercept",
    loss=["mean", "half_mean"],
)
def _textbook(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return shrunk(with_ones(X, intercept), y, lam)


def _adding(X: Matrix, y: Vector, penalty: Any, intercept: Intercept) -> Any:
    A = with_ones(X, intercept)
    return np.linalg.solve(A.T @ A + penalty, A.T @ y)


@ridge.mistake("You spare a slope and penalise the intercept. Where is your column of ones?")
def spares_wrong_weight(
    X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept
) -> Any:
    D = np.diag(join(0, np.ones(X.shape[1]), intercept)[::-1])
    return _adding(X, y, divisor(len(X), loss) * lam * D, intercept)


_EVERY_ENTRY = "You add the penalty to every entry of a matrix. Which entries should get it?"


@ridge.mistake(_EVERY_ENTRY, name="penalises_every_entry")
def _everywhere(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return _adding(X, y, divisor(len(X), loss) * lam, intercept)


@ridge.mistake(_EVERY_ENTRY, name="penalises_every_entry")
def _slope_block(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    mask = join(0, np.ones(X.shape[1]), intercept)
    return _adding(X, y, divisor(len(X), loss) * lam * np.outer(mask, mask), intercept)


@ridge.mistake("Your penalty has the wrong sign, so it rewards large slopes.")
def subtracts_penalty(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    D = np.diag(join(0, np.ones(X.shape[1]), intercept))
    return _adding(X, y, -divisor(len(X), loss) * lam * D, intercept)


@ridge.mistake(shared.NO_INTERCEPT)
def no_intercept(X: Matrix, y: Vector, lam: float, *, loss: Loss) -> Any:
    return shrunk(X, y, divisor(len(X), loss) * lam)


@ridge.mistake(shared.ONLY_SLOPES)
def returns_only_slopes(X: Matrix, y: Vector, lam: float, *, loss: Loss) -> Any:
    return ridge(X, y, lam, loss=loss, intercept="first")[1:]


@ridge.mistake(shared.INTERCEPT_NOT_RECOVERED)
def intercept_is_mean(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X - X.mean(axis=0), y, lam, loss=loss, intercept=intercept)


_UNCENTRED = "You fit the intercept apart from the slopes, which needs centred columns."


@ridge.mistake(_UNCENTRED, name="intercept_afterwards")
def _centres_y(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return join(y.mean(), no_intercept(X, y - y.mean(), lam, loss=loss), intercept)


@ridge.mistake(_UNCENTRED, name="intercept_afterwards")
def _from_residuals(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    slopes = no_intercept(X, y, lam, loss=loss)
    return join(np.mean(y - X @ slopes), slopes, intercept)


@ridge.mistake(shared.STANDARDIZES, name="standardizes")
def _standard_units(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge((X - X.mean(axis=0)) / X.std(axis=0), y, lam, loss=loss, intercept=intercept)


@ridge.mistake(shared.STANDARDIZES, name="standardizes")
def _scaled_back(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    spread = X.std(axis=0)
    return ridge(X / spread, y, lam, loss=loss, intercept=intercept) / join(1, spread, intercept)


@ridge.mistake(shared.IGNORES_PENALTY, credit=0.25)
def ignores_penalty(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return ols(X, y, intercept=intercept)


_SQUARED = "Your penalty grows with the square of lam. In the objective, only slopes are squared."


@ridge.mistake(_SQUARED, name="squares_lam")
def _squared(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam**2, loss=loss, intercept=intercept)


@ridge.mistake(_SQUARED, name="squares_lam", loss=["mean", "half_mean"])
def _rows_unrooted(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, divisor(len(X), loss) * lam**2, loss=loss, intercept=intercept)


@ridge.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "half_mean"])
def _doubled(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, 2 * lam, loss=loss, intercept=intercept)


@ridge.mistake(shared.FACTOR_OF_TWO, name="factor_of_two", loss=["sum", "mean"])
def _halved(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam / 2, loss=loss, intercept=intercept)


@ridge.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["mean", "half_mean"])
def _divided(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam / divisor(len(X), loss), loss="sum", intercept=intercept)


@ridge.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["mean", "half_mean"])
def _columns(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam * X.shape[1] / len(X), loss=loss, intercept=intercept)


@ridge.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["mean", "half_mean"])
def _weights(X: Matrix, y: Vector, lam: float, *, loss: Loss, intercept: Intercept) -> Any:
    return ridge(X, y, lam * (X.shape[1] + 1) / len(X), loss=loss, intercept=intercept)


@ridge.mistake(shared.MISPLACES_N, name="misplaces_n", loss=["half_mean"])
def _two_not_n(X: Matrix, y: Vector, lam: float, *, intercept: Intercept) -> Any:
    return ridge(X, y, 2 * lam, loss="sum", intercept=intercept)
