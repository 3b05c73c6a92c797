from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Rng,
    Vector,
    integers,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.evaluation.cross_val_mse import cross_val_mse
from fitgrade.exercises.evaluation.degree_rules import (
    choices,
    held_out_residuals,
    standard_error,
    telling_response,
    training_rows,
    within,
)
from fitgrade.exercises.evaluation.error_curves import error_curves
from fitgrade.exercises.evaluation.polynomials import (
    NO_INTERCEPT,
    interval,
    powers,
    require_conditioned,
    spread,
    with_repeats,
)
from fitgrade.exercises.options import Rule

CANDIDATES = 64  # responses from which each case takes the most telling


@task(
    points=5,
    uses=[cross_val_mse, error_curves],
    example=(
        [0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
        [0.0, 2.0, 3.0, 10.0, 15.0, 26.0],
        [1, 2, 3],
        [np.array([3, 0]), np.array([1, 4]), np.array([5, 2])],
    ),
)
def select_degree(
    x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule
) -> int:
    """Choose a polynomial's degree by cross-validation.

    `x` and `y` have shape (n,). `degrees` is an ascending list of degrees, each at least 1, and
    may have gaps. `folds` is a list of k integer arrays of equal size, each with the validation
    rows of one fold. Together they hold every row once, in any order.

    For each degree d and each fold, fit a polynomial with an intercept and the powers 1 to d to
    all the other rows, by a direct least-squares solve, and take its mean squared error (MSE) on
    the fold. A degree's mean error is the mean of its k fold MSEs.

    {% if rule.value == "min" -%}
    Choose the degree with {{ rule }}.
    {%- else -%}
    Choose by {{ rule }}.
    The best degree is the one with the least mean error. Its standard error is the standard
    deviation of its own k fold MSEs, with ddof = 1, divided by √k. Take the smallest degree whose
    mean error is at most the best degree's mean error plus that one standard error.
    {%- endif %}

    Return the degree itself, not its position in `degrees`. There are no ties, and y is on a scale
    from 0.001 to 1000.

    The training error always favours the highest degree, so the choice needs held-out rows.
    """
    return reference.select_degree(x, y, degrees, folds, rule=rule)


@select_degree.inputs(
    count=integers(4, 5),
    gaps=integers(0, 2),
    k=integers(3, 5),
    reach=sampled_from([1.0, 0.5, 10.0, 50.0]),
    scale=sampled_from([1.0, 1e-3, 30.0, 1e3]),
    trap=integers(0, 9),
    place=integers(0, 5),
)
def _inputs(
    rng: Rng,
    count: int,
    gaps: int,
    k: int,
    reach: float,
    scale: float,
    trap: int,
    place: int,
    *,
    rule: Rule,
) -> Inputs:
    count += count == k  # or one could stand for the other
    degrees = sorted((1 + rng.permutation(min(count + gaps, 6))[:count]).tolist())
    # The ends count double, since some wrong rules cannot fail there and take a neighbour.
    top, place = degrees[-1], [1, 0, 0, -2, -1, -1][place] % count
    n = k * -(-(3 * top - 2) // (k - 1))
    centre, width = interval(rng, top, reach)
    x, folds = spread(rng, n, centre, width), rng.permutation(n).reshape(k, -1)
    if gaps == 1:
        x = with_repeats(x)
    require_conditioned(x[training_rows(folds)], top)
    # Terms up to the wanted degree stand out from the noise, and later ones barely do.
    sizes = np.where(np.arange(top + 1) <= degrees[place], 2.0, 0.6)
    weights = rng.normal(size=(top + 1, CANDIDATES)) * sizes[:, None]
    curves = np.polynomial.chebyshev.chebvander((x - centre) / width, top) @ weights
    Y = tidy((rng.uniform(-5, 5) + rng.normal(curves)) * scale, scale)
    response = telling_response(held_out_residuals(x, Y, degrees, folds), rule, trap, place)
    return x, Y[:, response].copy(), degrees, list(folds)


@select_degree.property
def _is_offered(f: Answer, x: Vector, y: Vector, degrees: list[int], folds: list[Vector]) -> None:
    """the result is one of `degrees`."""
    assert f(x, y, degrees, folds) in degrees


@select_degree.property
def _ignores_units(
    f: Answer, x: Vector, y: Vector, degrees: list[int], folds: list[Vector]
) -> None:
    """changing the units of y leaves the choice as it is."""
    assert f(x, 10 * y, degrees, folds) == f(x, y, degrees, folds)


@select_degree.solution
def _polyfit(x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule) -> Any:
    def fold_mse(degree: int, fold: Vector) -> Any:
        w = np.polyfit(np.delete(x, fold), np.delete(y, fold), degree)
        return np.mean((y[fold] - np.polyval(w, x[fold])) ** 2)

    errors = np.array([[fold_mse(degree, fold) for fold in folds] for degree in degrees])
    means = errors.mean(axis=1)
    best = means.argmin()
    if rule == "min":
        return degrees[best]
    limit = means[best] + errors[best].std(ddof=1) / np.sqrt(len(folds))
    return degrees[np.argmax(means <= limit)]


@select_degree.solution
def _normal_equations(
    x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule
) -> Any:
    k, errors = len(folds), {}
    for degree in degrees:
        A, errors[degree] = powers(x, degree), np.zeros(k)
        for i, fold in enumerate(folds):
            train = np.concatenate(folds[:i] + folds[i + 1 :])
            w = np.linalg.inv(A[train].T @ A[train]) @ A[train].T @ y[train]
            errors[degree][i] = np.mean((y[fold] - A[fold] @ w) ** 2)
    best = min(errors.values(), key=sum)
    allowance = np.sqrt(best.var() / (k - 1)) if rule == "one_se" else 0
    return float(min(d for d in degrees if errors[d].mean() <= best.mean() + allowance))


def _by(
    reading: str, rule: Rule, x: Vector, y: Vector, degrees: list[int], folds: Any, lowest: int = 0
) -> Any:
    residuals = held_out_residuals(x, y[:, None], degrees, np.array(folds), lowest)
    return degrees[choices(residuals, rule)[reading][0]]


_POSITION = "Your result comes from a position in `degrees`. Look up the degree that stands there."
_NOT_MSE = "You compare the folds by another measure than their mean squared error."
_ONE_FOLD = "Only one fold decides your choice. Each degree needs its mean over all the folds."
_NO_ROOT = (
    "Your allowance is the spread of a single fold's MSE. "
    "A standard error is that of their mean, which is smaller."
)
_DIVISOR = "Your standard error divides the deviation by the wrong function of the number of folds."


@select_degree.mistake(
    "You always choose the highest degree, as the training error would. "
    "Score each fit on rows that it has not seen.",
    credit=0,
)
def highest_degree(x: Vector, y: Vector, degrees: list[int], folds: list[Vector]) -> Any:
    return degrees[-1]


@select_degree.mistake(_POSITION, name="returns_position")
def _position(x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule) -> Any:
    return degrees.index(select_degree(x, y, degrees, folds, rule=rule))


@select_degree.mistake(_POSITION, name="returns_position")
def _position_plus_one(
    x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule
) -> Any:
    return degrees.index(select_degree(x, y, degrees, folds, rule=rule)) + 1


@select_degree.mistake("You cut the rows into consecutive blocks. Use the rows that `folds` lists.")
def own_folds(x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule) -> Any:
    return select_degree(x, y, degrees, np.split(np.arange(len(y)), len(folds)), rule=rule)


@select_degree.mistake(NO_INTERCEPT)
def no_intercept(
    x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule
) -> Any:
    return _by("right", rule, x, y, degrees, folds, lowest=1)


@select_degree.mistake(
    "Your fits are one degree too low. With the intercept, there are d + 1 weights."
)
def degree_too_low(
    x: Vector, y: Vector, degrees: list[int], folds: list[Vector], *, rule: Rule
) -> Any:
    return select_degree(x, y, [degree - 1 for degree in degrees], folds, rule=rule) + 1


@select_degree.mistake(_NOT_MSE, name="not_mse")
def _root(*arguments: Any, rule: Rule) -> Any:
    return _by("root", rule, *arguments)


@select_degree.mistake(_NOT_MSE, name="not_mse")
def _absolute(*arguments: Any, rule: Rule) -> Any:
    return _by("absolute", rule, *arguments)


@select_degree.mistake(
    "You stop at the first degree after which the error rises. It may fall again later.",
    rule=["min"],
)
def stops_early(*arguments: Any) -> Any:
    return _by("first_dip", "min", *arguments)


@select_degree.mistake(
    "You take the median of the fold MSEs. The task asks for their mean.", rule=["min"]
)
def takes_median(*arguments: Any) -> Any:
    return _by("median", "min", *arguments)


@select_degree.mistake(_ONE_FOLD, name="one_fold", rule=["min"])
def _first_fold(*arguments: Any) -> Any:
    return _by("first_fold", "min", *arguments)


@select_degree.mistake(_ONE_FOLD, name="one_fold", rule=["min"])
def _last_fold(*arguments: Any) -> Any:
    return _by("last_fold", "min", *arguments)


@select_degree.mistake(
    "Your standard error is a little too small. Check the ddof of your standard deviation.",
    rule=["one_se"],
)
def population_deviation(*arguments: Any) -> Any:
    return _by("ddof_0", "one_se", *arguments)


@select_degree.mistake(_DIVISOR, name="wrong_divisor", rule=["one_se"])
def _over_k(*arguments: Any) -> Any:
    return _by("over_k", "one_se", *arguments)


@select_degree.mistake(_DIVISOR, name="wrong_divisor", rule=["one_se"])
def _root_k_minus_one(*arguments: Any) -> Any:
    return _by("root_k_minus_one", "one_se", *arguments)


@select_degree.mistake(_NO_ROOT, name="deviation_as_error", rule=["one_se"])
def _no_root(*arguments: Any) -> Any:
    return _by("no_root", "one_se", *arguments)


@select_degree.mistake(_NO_ROOT, name="deviation_as_error", rule=["one_se"])
def _no_root_ddof_0(*arguments: Any) -> Any:
    return _by("no_root_ddof_0", "one_se", *arguments)


@select_degree.mistake(
    "Your standard error is taken across the degrees. It belongs to one degree's folds.",
    rule=["one_se"],
)
def error_across_degrees(*arguments: Any) -> Any:
    return _by("across_degrees", "one_se", *arguments)


@select_degree.mistake(
    "You give each degree its own standard error. Only the best degree's counts.", rule=["one_se"]
)
def own_standard_errors(*arguments: Any) -> Any:
    return _by("own", "one_se", *arguments)


@select_degree.mistake(
    "You take the largest degree within the limit. The rule prefers the simplest model.",
    rule=["one_se"],
)
def largest_within_limit(x: Vector, y: Vector, degrees: list[int], folds: list[Vector]) -> Any:
    errors = np.mean(held_out_residuals(x, y[:, None], degrees, np.array(folds)) ** 2, axis=-1)
    return np.max(np.compress(within(errors.mean(axis=-1), standard_error(errors))[0], degrees))
