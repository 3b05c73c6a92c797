"""The fits and hints that the regularization tasks share."""

from collections.abc import Callable

import numpy as np

from fitgrade.autograder.authoring import Matrix, Vector
from fitgrade.exercises.options import Ball, Intercept, Loss
from fitgrade.exercises.weights import split

PENALISES_INTERCEPT = "Your penalty includes the intercept. Only the slopes should shrink."
NO_INTERCEPT = "Your fit has no intercept. X has no column of ones: the model has to add one."
ONLY_SLOPES = "Your slopes are right, but the intercept is not among the weights that you return."
INTERCEPT_NOT_RECOVERED = (
    "Your slopes are right, but your intercept belongs to centred data. "
    "Where must the fitted plane pass when X and y are as they were given?"
)
IGNORES_PENALTY = "Your weights are those of plain least squares: lam has no effect on them."
STANDARDIZES = (
    "You standardize the columns, which changes what the penalty measures. "
    "It applies to the slopes of X as it is given."
)
FACTOR_OF_TWO = (
    "Your penalty is off by a factor of 2. Differentiate the statement's objective term by "
    "term, and see which twos cancel."
)
MISPLACES_N = (
    "Your penalty is off by a factor that depends on the size of the data. Write the objective "
    "as RSS plus a penalty, with n the number of rows, and see what multiplies lam."
)


def divisor(n: int, loss: Loss) -> int:
    """RSS over the loss."""
    return {"sum": 1, "mean": n, "half_mean": 2 * n}[loss]


def radius(c: float, ball: Ball) -> float:
    return float(np.sqrt(c)) if ball == "squared" else c


def rss(X: Matrix, y: Vector, w: Vector, intercept: Intercept) -> float:
    b, slopes = split(w, intercept)
    return float(np.sum((y - b - X @ slopes) ** 2))


def shrunk(A: Matrix, y: Vector, penalty: float) -> Vector:
    """Ridge with every column of A penalised, and no intercept added."""
    return np.linalg.solve(A.T @ A + penalty * np.eye(A.shape[1]), A.T @ y)


def bisect(too_small: Callable[[float], object], low: float = 0.0, high: float = 1e6) -> float:
    """The penalty at which `too_small` stops holding."""
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if too_small(middle) else (low, middle)
    return high


def penalty_for(A: Matrix, y: Vector, length: float, low: float = 0.0) -> float:
    """The least penalty from `low` up at which `shrunk` is no longer than `length`."""
    return bisect(lambda penalty: np.linalg.norm(shrunk(A, y, penalty)) > length, low)


def boundary_penalty(X: Matrix, y: Vector, length: float) -> float:
    """The penalty, negative if need be, that gives the slopes exactly that length."""
    centred = X - X.mean(axis=0)
    return penalty_for(centred, y, length, -np.linalg.eigvalsh(centred.T @ centred)[0])
