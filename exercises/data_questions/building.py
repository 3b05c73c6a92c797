"""What keeps a dataset from giving its answer away."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from fitgrade.autograder.authoring import Dataset, Rng, Vector
from fitgrade.autograder.authoring.data import redrawn

T = TypeVar("T")


def with_answer(rng: Rng, answer: T, build: Callable[[Rng, T], dict[str, Vector]]) -> Dataset:
    """Redraw the data but keep the answer, so that one that is hard to build is no rarer."""
    return Dataset(redrawn(lambda rng: build(rng, answer), int(rng.integers(2**62))), answer)


def in_random_units(rng: Rng, values: Vector) -> Vector:
    """Stretch a column over a range that has nothing to do with its values."""
    low, width = rng.uniform(10, 30), rng.uniform(20, 60)
    return np.asarray(low + width * (values - values.min()) / np.ptp(values)).round(3)
