from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Rng,
    Vector,
    close,
    integers,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.options import Intercept, Measure
from fitgrade.exercises.weights import join, split


@task(points=2, example=([5.0, -3.0, 0.0, 2.0, 0.0],))
def complexity(w: Vector, *, measure: Measure, intercept: Intercept) -> float:
    """Measure the complexity of a linear model from its slopes.

    `w` has shape (p + 1,), with p >= 1: it holds p slopes, with {{ intercept }}. Return one number,
    {{ measure }}. The intercept does not count. A slope may be negative or exactly 0;
    the others are at least 0.0002 in size.

    Regularization adds such a measure to the loss, or bounds it, to prefer simpler models.
    """
    return reference.complexity(w, measure=measure, intercept=intercept)


@complexity.inputs(
    p=sampled_from([4, 1, 2, 3, 5, 7, 9, 12]),
    zeros=integers(0, 2),
    b=sampled_from([5.0, 0.0, -2.5, 1.5]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE, "mixed"]),
)
def _inputs(rng: Rng, p: int, zeros: int, b: float, scale: Any, *, intercept: Intercept) -> Inputs:
    if scale is WHOLE:  # slopes that equal each other, and the intercept
        return (whole_numbers(rng, p + 1, 1)[:, 0],)
    signs = np.resize([-1, 1, -1] if p > 1 else rng.choice([-1, 1]), p)
    slopes = rng.uniform(0.2, 4, p) * signs
    slopes[0] = 0.2 * signs[0]  # the least that it can be
    slopes[p - min(zeros + (p > 3), p) :] = 0
    if scale == "mixed":
        slopes, scale = tidy(slopes) * np.resize([1, 1e6], p), 1e-3
    return (tidy(join(b, rng.permutation(slopes), intercept) * scale, scale),)


@complexity.property
def _ignores_intercept(f: Answer, w: Vector, *, intercept: Intercept) -> None:
    """changing the intercept does not change the result."""
    slopes = split(w, intercept)[1]
    assert close(f(join(0, slopes, intercept)), f(join(7, slopes, intercept)))


@complexity.property
def _ignores_signs(f: Answer, w: Vector) -> None:
    """changing the sign of a slope does not change the result."""
    assert close(f(np.abs(w)), f(w))


@complexity.solution
def _vectorised(w: Vector, *, measure: Measure, intercept: Intercept) -> Any:
    slopes = w[1:] if intercept == "first" else w[:-1]
    if measure == "l2":
        return np.sum(slopes**2)
    if measure == "l1":
        return np.sum(np.abs(slopes))
    return np.count_nonzero(slopes)


@complexity.solution
def _loop(w: Vector, *, measure: Measure, intercept: Intercept) -> Any:
    power = {"l2": 2, "l1": 1, "l0": 0}[measure]
    return sum(abs(slope) ** power for slope in split(w, intercept)[1].tolist() if slope)


@complexity.mistake("You count the intercept. Shifting y up or down makes no model more complex.")
def includes_intercept(w: Vector, *, measure: Measure) -> Any:
    return complexity(np.append(0, w), measure=measure, intercept="first")


@complexity.mistake("You leave out a slope as well as the intercept. Check your slice.")
def drops_both_ends(w: Vector, *, measure: Measure) -> Any:
    return complexity(w[:-1], measure=measure, intercept="first")


@complexity.mistake("You divide by the number of slopes. The measure is a total.")
def averages(w: Vector, *, measure: Measure, intercept: Intercept) -> Any:
    return complexity(w, measure=measure, intercept=intercept) / (len(w) - 1)


@complexity.mistake("You return the length of the slopes: the measure has no root.", measure=["l2"])
def takes_root(w: Vector, *, intercept: Intercept) -> Any:
    return np.linalg.norm(split(w, intercept)[1])


@complexity.mistake(
    "You return the Euclidean length, which is the default of `np.linalg.norm`. "
    "This measure adds up absolute values.",
    measure=["l1"],
)
def euclidean_norm(w: Vector, *, intercept: Intercept) -> Any:
    return takes_root(w, intercept=intercept)


@complexity.mistake("You halve the sum, which the statement does not.", measure=["l2"])
def halves(w: Vector, *, intercept: Intercept) -> Any:
    return complexity(w, measure="l2", intercept=intercept) / 2


_CANCEL = "Your positive and negative slopes cancel. Remove each one's sign before you add."


@complexity.mistake(_CANCEL, name="signs_cancel", measure=["l1"])
def _plain_sum(w: Vector, *, intercept: Intercept) -> Any:
    return split(w, intercept)[1].sum()


@complexity.mistake(_CANCEL, name="signs_cancel", measure=["l1", "l2"])
def _sum_first(w: Vector, *, measure: Measure, intercept: Intercept) -> Any:
    return abs(split(w, intercept)[1].sum()) ** (2 if measure == "l2" else 1)


@complexity.mistake("You count only positive slopes. Negative ones count too.", measure=["l0"])
def counts_positive(w: Vector, *, intercept: Intercept) -> Any:
    return np.sum(split(w, intercept)[1] > 0)


@complexity.mistake("You count the slopes that are zero, not the others.", measure=["l0"])
def counts_zeros(w: Vector, *, intercept: Intercept) -> Any:
    return np.sum(split(w, intercept)[1] == 0)


@complexity.mistake("You count every slope, even those that are zero.", credit=0, measure=["l0"])
def counts_all(w: Vector) -> Any:
    return len(w) - 1


@complexity.mistake("You take one off for the intercept, even when it is zero.", measure=["l0"])
def subtracts_one(w: Vector) -> Any:
    return np.count_nonzero(w) - 1
