from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import Inputs, Matrix, Rng, integers, task


@task(points=1, example=([[1, 10], [3, 30]],))
def center(X: Matrix) -> Matrix:
    """Centre."""
    return reference.center(X)


@center.inputs(n=integers(2, 30), p=integers(1, 5))
def _inputs(rng: Rng, n: int, p: int) -> Inputs:
    return (rng.normal(size=(n, p)),)


@center.solution
def _broadcast(X: Matrix) -> Any:
    return X - np.mean(X, axis=0)
