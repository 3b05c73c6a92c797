import math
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
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.features.log_features import log_features
from fitgrade.exercises.options import Ratio


@task(points=1, uses=[log_features], example=([[80, 2], [45, 1.5], [3, 6]],))
def ratio_feature(X: Matrix, *, ratio: Ratio) -> Vector:
    """Combine two columns into one ratio.

    `X` has shape (n, 2). Its columns a = X[:, 0] and b = X[:, 1] are positive, with b >= 0.3.
    Return an array of shape (n,) that holds {{ ratio }} for each row
    {%- if ratio.value == "log_per_capita" %}, where ln is the natural logarithm{% endif %}.
    Take the numbers as they are, with no change of units.

    {% if ratio.value == "bmi" -%}
    With weight and height, this is the body mass index:
    {%- else -%}
    With a total and a population, this compares places of any size:
    {%- endif %} a feature that no weighted sum of the two columns can give.
    """
    return reference.ratio_feature(X, ratio=ratio)


@ratio_feature.inputs(
    n=sampled_from([3, 1, 2, 5, 12, 30]),
    scales=sampled_from(
        [(30.0, 1.0), (1.0, 1.0), (1e3, 0.3), (1e3, 1e3), (1e-2, 0.3), (3.0, 1e2), WHOLE]
    ),
)
def _inputs(rng: Rng, n: int, scales: tuple[float, float] | None) -> Inputs:
    if scales is WHOLE:
        X = 1 + np.abs(whole_numbers(rng, n, 2))
        X[3] = 2, 3
        return (X,)
    a, b = (tidy(rng.uniform(1, 4, n) * scale, scale) for scale in scales)
    b[0] = scales[1]  # the least that it can be
    redraw_unless(np.abs(np.log(a / b)).max() > 0.1)  # accuracy is relative to the result
    return (np.column_stack([a, b]),)


@ratio_feature.property
def _rows_are_independent(f: Answer, X: Matrix) -> None:
    """each entry of the result depends only on its own row."""
    assert close(f(np.vstack([X, X + 1]))[: len(X)], f(X))


@ratio_feature.solution
def _vectorised(X: Matrix, *, ratio: Ratio) -> Any:
    a, b = X[:, 0], X[:, 1]
    if ratio == "bmi":
        return a / b**2
    if ratio == "per_capita":
        return a / b
    return np.log(a / b)


@ratio_feature.solution
def _through_logarithms(X: Matrix, *, ratio: Ratio) -> Any:
    logs = [math.log(a) - (2 if ratio == "bmi" else 1) * math.log(b) for a, b in X]
    return logs if ratio == "log_per_capita" else [[math.exp(value)] for value in logs]


@ratio_feature.mistake("Your a and b are swapped. Check which column is divided by which.")
def swaps_columns(X: Matrix, *, ratio: Ratio) -> Any:
    return ratio_feature(X[:, ::-1], ratio=ratio)


@ratio_feature.mistake("You take the first two rows. X[0] is a row; a and b are columns.")
def takes_rows(X: Matrix, *, ratio: Ratio) -> Any:
    return ratio_feature(X.T, ratio=ratio)


@ratio_feature.mistake("You keep the original columns too. Return the new feature alone.")
def keeps_originals(X: Matrix, *, ratio: Ratio) -> Any:
    return np.column_stack([X, ratio_feature(X, ratio=ratio)])


@ratio_feature.mistake("You add to the divisor. It is positive already, so it needs no guard.")
def pads_divisor(X: Matrix, *, ratio: Ratio) -> Any:
    return ratio_feature(X + np.array([0, 1]), ratio=ratio)


@ratio_feature.mistake("Your entries lose their fractions, as with `//` or an array of integers.")
def truncates(X: Matrix, *, ratio: Ratio) -> Any:
    return np.trunc(ratio_feature(X, ratio=ratio))


@ratio_feature.mistake("You square the whole ratio. Only b is squared.", ratio=["bmi"])
def squares_ratio(X: Matrix) -> Any:
    return (X[:, 0] / X[:, 1]) ** 2


_DOUBLES = "Your divisor is not b squared. Check your operators and brackets."


@ratio_feature.mistake(_DOUBLES, name="wrong_square", ratio=["bmi"])
def _doubles(X: Matrix) -> Any:
    return X[:, 0] / (2 * X[:, 1])


@ratio_feature.mistake(_DOUBLES, name="wrong_square", ratio=["bmi"])
def _without_brackets(X: Matrix) -> Any:
    return X[:, 0] / X[:, 1] * 2


@ratio_feature.mistake("You convert b from centimetres. Take it as it is.", ratio=["bmi"])
def converts_units(X: Matrix) -> Any:
    return X[:, 0] / (X[:, 1] / 100) ** 2


_LOG = "Your logarithm is not the plain natural one. Check its base, and add nothing inside it."


@ratio_feature.mistake(_LOG, name="wrong_logarithm", ratio=["log_per_capita"])
def _base_ten(X: Matrix) -> Any:
    return np.log10(X[:, 0] / X[:, 1])


@ratio_feature.mistake(_LOG, name="wrong_logarithm", ratio=["log_per_capita"])
def _shifted(X: Matrix) -> Any:
    return np.log1p(X[:, 0] / X[:, 1])


_ORDER = "You take a logarithm before dividing. The statement asks for the logarithm of the ratio."


@ratio_feature.mistake(_ORDER, name="logarithm_first", ratio=["log_per_capita"])
def _ratio_of_logs(X: Matrix) -> Any:
    return np.log(X[:, 0]) / np.log(X[:, 1])


@ratio_feature.mistake(_ORDER, name="logarithm_first", ratio=["log_per_capita"])
def _log_of_a(X: Matrix) -> Any:
    return np.log(X[:, 0]) / X[:, 1]
