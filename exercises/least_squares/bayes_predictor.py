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
    redraw_unless,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE
from fitgrade.exercises.options import Risk


@task(points=3, example=([0.0, 1.0, 5.0], [[0.3, 0.1, 0.1], [0.1, 0.1, 0.3]]))
def bayes_predictor(values: Vector, joint: Matrix, *, risk: Risk) -> Vector:
    r"""Find the best possible predictions for a known distribution.

    x is one of 0, ..., m - 1, and y is one of the k ascending `values`. `joint` has shape (m, k),
    and `joint[i, j]` is the probability that x = i and y = values[j]. The whole table sums to 1,
    not each row. Entries may be zero, but each row sums to at least 0.03.

    Return an array of shape (m,). Entry i is the prediction a with the least expected loss given
    that x = i, under {{ risk }}
    {% if risk.value == "squared" -%}
    (y - a)². That is the conditional mean of y, which need not be one of the `values`.

    $$f(i) = \operatorname*{arg\,min}_a\; E\left[(y - a)^2 \mid x = i\right]$$
    {%- else -%}
    |y - a|. That is the conditional median of y: the first of the `values` at which the
    cumulative probability, given x = i, passes 1/2. It never comes within 0.0001 of 1/2.

    $$f(i) = \operatorname*{arg\,min}_a\; E\left[\,|y - a| \mid x = i\right]$$
    {%- endif %}

    No model can beat this predictor, so it is what every fit tries to approach.
    """
    return reference.bayes_predictor(values, joint, risk=risk)


@bayes_predictor.inputs(
    m=sampled_from([2, 1, 3, 4, 5, 6]),
    k=sampled_from([4, 2, 3, 5, 6, 8]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE]),
)
def _inputs(rng: Rng, m: int, k: int, scale: float | None) -> Inputs:
    if scale is WHOLE:
        values = np.cumsum(rng.integers(1, 4, k), dtype=float)
        values -= rng.choice(values)
    else:
        values = tidy((rng.uniform(-6, 3) + np.cumsum(rng.uniform(0.2, 3, k))) * scale, scale)
    weights = rng.uniform(0.2, 1, (m, k)) * rng.uniform(0.4, 1, (m, 1))
    if m > 1:
        weights[rng.integers(m), rng.integers(k)] = 0
    if scale in (0.1, 30):  # the first row's cumulative probability passes near 1/2
        cut, share = rng.integers(1, k), 0.4995 if scale < 1 else 0.5005
        weights[0] = rng.uniform(0.2, 1, k)
        weights[0, :cut] *= weights[0, cut:].sum() / weights[0, :cut].sum() * share / (1 - share)
        joint = weights / weights.sum()
    else:
        joint = rng.multinomial(1000, weights.ravel() / weights.sum()).reshape(m, k) / 1000
    redraw_unless(joint.sum(axis=1).min() >= 0.03)
    redraw_unless(np.abs(_conditional(joint).cumsum(axis=1) - 0.5).min() > 4e-4)
    return values, joint


def _conditional(joint: Matrix) -> Any:
    return joint / joint.sum(axis=1, keepdims=True)


@bayes_predictor.property
def _within_the_values(f: Answer, values: Vector, joint: Matrix) -> None:
    """every prediction lies between the least and the greatest of the values."""
    predictions = f(values, joint)
    assert close(np.clip(predictions, values[0], values[-1]), predictions)


@bayes_predictor.property
def _conditions_on_x(f: Answer, values: Vector, joint: Matrix) -> None:
    """making one x more likely as a whole changes no prediction."""
    reweighted = np.vstack([3 * joint[:1], joint[1:]])
    assert close(f(values, reweighted / reweighted.sum()), f(values, joint), floor=1e-9)


@bayes_predictor.solution
def _from_conditional(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    conditional = joint / joint.sum(axis=1, keepdims=True)
    if risk == "squared":
        return conditional @ values
    return values[np.argmax(conditional.cumsum(axis=1) > 0.5, axis=1)]


@bayes_predictor.solution
def _row_by_row(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    if risk == "squared":
        return [np.average(values, weights=row) for row in joint]
    return [values[np.argmin([row @ abs(values - a) for a in values])] for row in joint]


_JOINT = "You use the rows of `joint` as they are. Given x = i, the probabilities must sum to 1."
_COLUMNS = "You normalise the columns, which conditions on y. The prediction is made given x."
_NEIGHBOUR = (
    "You sometimes land beside the median. "
    "It is the very value at which the cumulative probability first passes 1/2."
)


def _summarised(values: Vector, weights: Matrix, risk: Risk) -> Any:
    """The answer, were each row of `weights` a distribution."""
    if risk == "squared":
        return weights @ values
    return values[np.argmax(weights.cumsum(axis=1) >= 0.5, axis=1)]


@bayes_predictor.mistake(_JOINT, risk=["squared"])
def not_conditioned(values: Vector, joint: Matrix) -> Any:
    return joint @ values


# Few rows reach 1/2 without conditioning, so these two are nearly echoes of one value.
@bayes_predictor.mistake(_JOINT, name="not_conditioned", credit=0, risk=["absolute"])
def _first_value_by_default(values: Vector, joint: Matrix) -> Any:
    return _summarised(values, joint, "absolute")


@bayes_predictor.mistake(_JOINT, name="not_conditioned", credit=0, risk=["absolute"])
def _last_value_by_default(values: Vector, joint: Matrix) -> Any:
    return values[(joint.cumsum(axis=1)[:, :-1] < 0.5).sum(axis=1)]


@bayes_predictor.mistake(_COLUMNS)
def conditions_on_y(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    return _summarised(values, joint / joint.sum(axis=0), risk)


@bayes_predictor.mistake(
    "You divide by the number of values. What is the total weight of a row?", risk=["squared"]
)
def divides_by_count(values: Vector, joint: Matrix) -> Any:
    return (joint * values).mean(axis=1)


@bayes_predictor.mistake(
    "You return the most likely value. That is best only when all misses cost the same."
)
def takes_mode(values: Vector, joint: Matrix) -> Any:
    return values[joint.argmax(axis=1)]


@bayes_predictor.mistake(
    "You predict the same for every x. Each row has its own distribution of y.", credit=0
)
def ignores_x(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    return _summarised(values, np.tile(joint.sum(axis=0), (len(joint), 1)), risk)


@bayes_predictor.mistake("You work with the positions 0, 1, 2, ... where you need the `values`.")
def returns_positions(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    return bayes_predictor(np.arange(len(values)), joint, risk=risk)


@bayes_predictor.mistake(
    "You choose among the `values`, but the best prediction usually lies between them.",
    risk=["squared"],
)
def nearest_value(values: Vector, joint: Matrix) -> Any:
    return values[np.abs(values - (_conditional(joint) @ values)[:, None]).argmin(axis=1)]


@bayes_predictor.mistake(_NEIGHBOUR, name="beside_median", risk=["absolute"])
def _closest_to_half(values: Vector, joint: Matrix) -> Any:
    return values[np.abs(_conditional(joint).cumsum(axis=1) - 0.5).argmin(axis=1)]


@bayes_predictor.mistake(_NEIGHBOUR, name="beside_median", risk=["absolute"])
def _last_below_half(values: Vector, joint: Matrix) -> Any:
    return values[np.maximum((_conditional(joint).cumsum(axis=1) < 0.5).sum(axis=1) - 1, 0)]


@bayes_predictor.mistake(_NEIGHBOUR, name="beside_median", risk=["absolute"])
def _interpolated(values: Vector, joint: Matrix) -> Any:
    return [np.interp(0.5, row.cumsum(), values) for row in _conditional(joint)]


@bayes_predictor.mistake(
    "You treat all the values as equally likely. Weigh them by their probabilities.", credit=0
)
def ignores_probabilities(values: Vector, joint: Matrix, *, risk: Risk) -> Any:
    return np.full(len(joint), np.mean(values) if risk == "squared" else np.median(values))
