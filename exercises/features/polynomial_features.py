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
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.options import Powers


@task(points=2, example=([2.0, -0.5], 3))
def polynomial_features(x: Vector, degree: int, *, powers: Powers) -> Matrix:
    """Expand one input into its powers.

    `x` has shape (n,) and holds floats, which may be negative or 0 (0 to the power 0 is 1);
    `degree` is at least 1. Return a matrix with one row for each entry of `x`. Its columns, from
    left to right, are `x` raised to {{ powers }}.

    {% if powers.value == "from_zero" -%}
    The shape is (n, degree + 1), and the first column is all ones.
    {%- else -%}
    The shape is (n, degree), even when `degree` is 1. There is no column of ones.
    {%- endif %}

    With these columns a linear model can fit a curve, and the degree sets how flexible it is.
    """
    return reference.polynomial_features(x, degree, powers=powers)


@polynomial_features.inputs(
    degree=sampled_from([3, 1, 2, 4, 5, 6, 9]),
    extra_rows=sampled_from([-1, 0, 1, 4, 12, 30, -9]),
    scale=sampled_from([3.0, 1.0, 1.2, 1.5, 1e-3, 1e3, WHOLE, "signs"]),
)
def _inputs(rng: Rng, degree: int, extra_rows: int, scale: Any) -> Inputs:
    # Accuracy is relative to the largest entry, so only scales near 1 test every column.
    n = max(degree + extra_rows, 1)
    if scale == "signs":  # even powers are then columns of ones
        return np.resize([-1.0, 1.0], n), degree
    if scale is WHOLE:
        return whole_numbers(rng, n, 1)[:, 0], degree
    signs = rng.permutation(np.resize([-1, 1], n))
    return tidy(signs * rng.uniform(0.3, 0.99, n) * scale, scale), degree


@polynomial_features.property
def _rows_are_independent(f: Answer, x: Vector, degree: int) -> None:
    """each row depends only on its own entry of x."""
    assert close(f(np.append(x[1:], 2 * x[0]), degree)[:-1], f(x, degree)[1:])


@polynomial_features.solution
def _stacked(x: Vector, degree: int, *, powers: Powers) -> Any:
    if powers == "from_one":
        return np.column_stack([x**k for k in range(1, degree + 1)])
    if powers == "from_zero":
        return np.column_stack([x**k for k in range(degree + 1)])
    return np.column_stack([x**k for k in range(degree, 0, -1)])


@polynomial_features.solution
def _vandermonde(x: Vector, degree: int, *, powers: Powers) -> Any:
    V = np.vander(x, degree + 1, increasing=powers != "descending")
    return (
        V if powers == "from_zero" else V[:, 1:] if powers == "from_one" else V[:, :-1]
    ).tolist()


def _exponents(degree: int, powers: Powers) -> Any:
    exponents = np.arange(0 if powers == "from_zero" else 1, degree + 1)
    return exponents[::-1] if powers == "descending" else exponents


_TOP = "Your highest power is one too low. Where does a `range` stop?"


@polynomial_features.mistake(_TOP, name="misses_top_power")
def _column_short(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** _exponents(degree - 1, powers)


@polynomial_features.mistake(_TOP, name="misses_top_power", powers=["from_one", "descending"])
def _shifted_down(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** (_exponents(degree, powers) - 1)


@polynomial_features.mistake(_TOP, name="misses_top_power")
def _top_left_at_zero(x: Vector, degree: int, *, powers: Powers) -> Any:
    exponents = _exponents(degree, powers)
    return np.where(exponents == degree, 0, x[:, None] ** exponents)


@polynomial_features.mistake(
    "The first power appears twice, and the highest is lost. Check where your loop starts."
)
def repeats_first_power(x: Vector, degree: int, *, powers: Powers) -> Any:
    exponents = _exponents(degree, powers)
    return x[:, None] ** (exponents - (exponents > 1))


_BEYOND = "Your powers go one beyond the degree. Check both ends of your range."


@polynomial_features.mistake(_BEYOND, name="power_too_high")
def _extra_column(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** _exponents(degree + 1, powers)


@polynomial_features.mistake(_BEYOND, name="power_too_high")
def _shifted_up(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** (_exponents(degree, powers) + 1)


@polynomial_features.mistake(
    "Your columns run from the highest power down to a column of ones, as `np.vander` gives "
    "them. Compare that with the powers in your statement."
)
def vander_order(x: Vector, degree: int) -> Any:
    return np.vander(x, degree + 1)


@polynomial_features.mistake(
    "Each of your columns is the square of the one before, so the exponent doubles each time."
)
def squares_repeatedly(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** (2 ** _exponents(degree, powers) // 2)


@polynomial_features.mistake("You multiply x by each exponent. A power is written with `**`.")
def multiplies_by_exponent(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] * _exponents(degree, powers)


@polynomial_features.mistake(
    "Every column has the same power. The exponent must change from column to column.", credit=0.25
)
def same_power(x: Vector, degree: int, *, powers: Powers) -> Any:
    return x[:, None] ** np.full_like(_exponents(degree, powers), degree)


@polynomial_features.mistake("Your entries lose their fractions, as in an array of integers.")
def truncates(x: Vector, degree: int, *, powers: Powers) -> Any:
    return np.trunc(polynomial_features(x, degree, powers=powers))


@polynomial_features.mistake("You lose the sign of x. An odd power of a negative x is negative.")
def loses_sign(x: Vector, degree: int, *, powers: Powers) -> Any:
    return polynomial_features(np.abs(x), degree, powers=powers)


@polynomial_features.mistake(
    "Your columns are joined end to end in one flat array. They must stand side by side."
)
def joins_end_to_end(x: Vector, degree: int, *, powers: Powers) -> Any:
    return polynomial_features(x, degree, powers=powers).T.ravel()
