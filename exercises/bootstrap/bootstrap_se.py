from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Inputs,
    Matrix,
    Rng,
    Statistic,
    Vector,
    Wrong,
    close,
    integers,
    sampled_from,
    task,
    tidy,
)
from fitgrade.autograder.runtime.recorders import statistics
from fitgrade.exercises.bootstrap.bootstrap_sample import bootstrap_sample
from fitgrade.exercises.options import Ddof
from fitgrade.exercises.sampling import (
    HINTS,
    PAIRS,
    RESAMPLES,
    check_bootstrap,
    labelled_rows,
    positions,
    resamples,
    ten_rows,
    two_rows,
)


@task(points=3, uses=[bootstrap_sample], example=([1.0, 2.0, 4.0], 5))
def bootstrap_se(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> float:
    r"""Estimate the standard error of a statistic by the bootstrap.

    `x` has shape (n,), and its values all differ. Do this B times (B >= 2): draw n values of the
    original `x` with replacement, each equally likely, and call `statistic(resample)` once. It
    takes one 1-D array and returns a number. Return the spread of those B numbers as {{ ddof }},
    to a relative accuracy of 1e-6.

    $$\mathrm{SE} = \sqrt{\frac{1}{ {{ "B - 1" if ddof.value else "B" }} }
    \sum_{b=1}^{B} \left(t_b - \bar{t}\right)^2}$$

    Take all randomness from `rng`, a `numpy.random.Generator`. Any way of drawing will do: the
    check looks at the resamples that `statistic` is given.

    This puts an error bar on any statistic, even one with no formula for it.
    """
    return reference.bootstrap_se(x, statistic, B, rng, ddof=ddof)


@bootstrap_se.inputs(n=integers(6, 25), B=integers(2, 12), scale=sampled_from([1.0, 1e-3, 1e3]))
def _inputs(rng: Rng, n: int, B: int, scale: float) -> Inputs:
    return tidy(scale * labelled_rows(rng, n, 1)[1], scale), B


def _sample(rng: Rng) -> Inputs:
    return ten_rows(rng)[1], RESAMPLES


def _pairs(rng: Rng) -> Inputs:
    return two_rows(rng)[0][:, 0], PAIRS


def _drawn(got: float, x: Vector, given: Matrix, B: int, ddof: int) -> Matrix:
    """The rows of each resample, once the result is found to be the spread of their statistics."""
    rows = positions(given, x)
    calls = resamples(x[rows], x, B)
    values = statistics(given[calls])
    spreads = values.std(ddof=ddof), values.std(ddof=1 - ddof)
    if not close(got, spreads[0], 1e-6, floor=1e-9 * values.max()):
        wrong = [
            (f"follows_ddof_{1 - ddof}", spreads[1]),
            ("returns_mean", values.mean()),
            *(("returns_variance", spread**2) for spread in spreads),
            *(("divides_by_root", s / np.sqrt(count)) for s in spreads for count in (B, len(x))),
        ]
        name = next((name for name, value in wrong if close(got, value, 1e-6)), None)
        raise Wrong("The result is not the standard deviation of the B statistics.", name)
    return rows[calls]


@bootstrap_se.judge
def _is_the_spread(got: float, _: float, x: Vector, given: Matrix, B: int, *, ddof: Ddof) -> None:
    _drawn(got, x, given, B, ddof)


@bootstrap_se.distribution(_sample, _pairs)
def _uniform(results: list[float], x: Vector, given: Matrix, B: int, *, ddof: Ddof) -> None:
    check_bootstrap(_drawn(results[0], x, given, B, ddof))


@bootstrap_se.solution
def _choice(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    values = [statistic(rng.choice(x, size=len(x), replace=True)) for _ in range(B)]
    return np.std(values, ddof=ddof)


@bootstrap_se.solution
def _all_at_once(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    shift = statistic(x)  # an extra call on the data itself does no harm
    values = np.apply_along_axis(statistic, 1, x[rng.integers(len(x), size=(B, len(x)))]) - shift
    return ((values @ values - values.sum() ** 2 / B) / (B - ddof)) ** 0.5


def _spread(statistic: Statistic, samples: Any, ddof: int) -> Any:
    return np.std([statistic(sample) for sample in samples], ddof=ddof)


@bootstrap_se.mistake("You return the centre of the statistics. A standard error is their spread.")
def returns_mean(x: Vector, statistic: Statistic, B: int, rng: Rng) -> Any:
    return np.mean([statistic(sample) for sample in rng.choice(x, (B, len(x)))])


@bootstrap_se.mistake("You return a variance. A standard error has the units of the statistic.")
def returns_variance(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return bootstrap_se(x, statistic, B, rng, ddof=ddof) ** 2


@bootstrap_se.mistake(
    "You divide by a square root, as for the standard error of a mean. "
    "Each resample already gives one value of the whole statistic."
)
def divides_by_root(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return bootstrap_se(x, statistic, B, rng, ddof=ddof) / np.sqrt(B)


@bootstrap_se.mistake(HINTS["wrong_size"])
def wrong_size(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(statistic, rng.choice(x, (B, B)), ddof)


@bootstrap_se.mistake(HINTS["wrong_count"])
def wrong_count(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return bootstrap_se(x, statistic, B - 1, rng, ddof=ddof)


# These two always give 0, as a constant does.
@bootstrap_se.mistake(HINTS["without_replacement"], credit=0)
def without_replacement(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(statistic, [rng.permutation(x) for _ in range(B)], ddof)


@bootstrap_se.mistake(HINTS["repeats_a_sample"], credit=0)
def repeats_a_sample(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(statistic, [rng.choice(x, len(x))] * B, ddof)


@bootstrap_se.mistake(HINTS["resamples_the_resample"])
def resamples_the_resample(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(statistic, [x := rng.choice(x, len(x)) for _ in range(B)], ddof)


@bootstrap_se.mistake(HINTS["misses_rows"])
def misses_rows(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(statistic, rng.choice(x[:-1], (B, len(x))), ddof)


@bootstrap_se.mistake(HINTS["uneven_draws"])
def uneven_draws(x: Vector, statistic: Statistic, B: int, rng: Rng, *, ddof: Ddof) -> Any:
    return _spread(
        statistic, x[np.round(rng.uniform(0, len(x) - 1, (B, len(x)))).astype(int)], ddof
    )
