"""Where the intercept sits in a weight vector."""

import numpy as np

from fitgrade.autograder.authoring import Matrix, Vector
from fitgrade.exercises.options import Intercept


def with_ones(X: Matrix, intercept: Intercept) -> Matrix:
    return np.insert(X, 0 if intercept == "first" else X.shape[1], 1.0, axis=1)


def join(b: float, slopes: Vector, intercept: Intercept) -> Vector:
    return np.append(b, slopes) if intercept == "first" else np.append(slopes, b)


def split(w: Vector, intercept: Intercept) -> tuple[float, Vector]:
    """The intercept and the slopes."""
    return (w[0], w[1:]) if intercept == "first" else (w[-1], w[:-1])
