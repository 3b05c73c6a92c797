from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Fit,
    Inputs,
    Matrix,
    Rng,
    Vector,
    Wrong,
    close,
    integers,
    task,
    tidy,
)
from fitgrade.autograder.runtime.recorders import predictions
from fitgrade.exercises.bootstrap.bootstrap_sample import bootstrap_sample
from fitgrade.exercises.sampling import (
    HINTS,
    PAIRS,
    RESAMPLES,
    check_bootstrap,
    labelled_rows,
    paired_rows,
    repeating_rows,
    resamples,
    ten_rows,
    two_rows,
)

Fitted = tuple[Matrix, Matrix]  # the X and the y of each call of `fit`
_MANY_ROWS = 30  # a resample of them repeats none with a chance of about 1e-12


@task(points=5, uses=[bootstrap_sample], example=([[0], [1], [2]], [1.0, 2.0, 6.0], [[1], [10]], 4))
def bagging_predict(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Vector:
    r"""Predict with an average of models fitted to bootstrap samples.

    `X` has shape (n, p), `y` has shape (n,) and `X_new` has shape (m, p). Do this B times: draw n
    rows of the original data with replacement, each row equally likely and kept with its own y,
    and call `model = fit(X_b, y_b)` once. The model is a function: `model(X_new)` gives m
    predictions. Return the mean of the B models' predictions, of shape (m,), to a relative
    accuracy of 1e-6.

    $$\hat{f}_{\mathrm{bag}}(x) = \frac{1}{B} \sum_{b=1}^{B} \hat{f}_b(x)$$

    Take all randomness from `rng`, a `numpy.random.Generator`. Any way of drawing will do: the
    check looks at the samples that `fit` is given.

    Averaging keeps the bias of a flexible model and cuts its variance.
    """
    return reference.bagging_predict(fit, X, y, X_new, B, rng)


@bagging_predict.inputs(n=integers(4, 16), p=integers(1, 3), m=integers(1, 5), B=integers(0, 5))
def _inputs(rng: Rng, n: int, p: int, m: int, B: int) -> Inputs:
    if B == 5:  # as many models as points, so that a length does not tell the axes apart
        p, m, B = 1, 2, 2
    else:
        B = (4, 1, 2, 6, 7)[B]  # with 3, the median is too often the last model
        m += m == B > 1  # so that a mean along the wrong axis has the wrong shape
    X, y = (repeating_rows if B == 7 else labelled_rows)(rng, _MANY_ROWS if B == 1 else n, p)
    return X, y, tidy(rng.uniform(1, 5, (m, p))), B


def _sample(rng: Rng) -> Inputs:
    return *ten_rows(rng), np.array([[1.0], [2.0]]), RESAMPLES


def _pairs(rng: Rng) -> Inputs:
    return *two_rows(rng), np.array([[1.0], [2.0]]), PAIRS


def _drawn(got: Vector, fitted: Fitted, X: Matrix, y: Vector, X_new: Matrix, B: int) -> Matrix:
    """The rows of each resample, once the result is found to be the mean of its models."""
    rows = paired_rows(*fitted, X, y)
    calls = resamples(y[rows], y, B)
    each = predictions(fitted[1][calls], X_new)
    total = each.sum(axis=0)
    if not close(got, total / B, 1e-6, floor=1e-9 * np.abs(each).max()):  # they may cancel
        wrong = [
            ("sums_predictions", total),
            ("takes_median", np.median(each, axis=0)),
            ("keeps_last_model", each[-1]),
            ("keeps_last_model", each[-1] / B),
            *(("wrong_divisor", total / max(d, 1)) for d in (len(y), len(X_new), B - 1, B + 1)),
        ]
        name = next((name for name, value in wrong if close(got, value, 1e-6)), None)
        raise Wrong("The result is not the mean of the fitted models' predictions.", name)
    return rows[calls]


@bagging_predict.judge
def _is_the_mean(got: Vector, _: Vector, fitted: Fitted, *arguments: Any) -> None:
    rows = _drawn(got, fitted, *arguments)
    if len(set(rows[0].tolist())) == _MANY_ROWS:
        in_order = (rows[0] == np.arange(_MANY_ROWS)).all()
        name = "no_resampling" if in_order else "without_replacement"
        raise Wrong("The resample holds no row twice.", name)


@bagging_predict.distribution(_sample, _pairs)
def _uniform_with_replacement(results: list[Vector], fitted: Fitted, *arguments: Any) -> None:
    check_bootstrap(_drawn(results[0], fitted, *arguments))


@bagging_predict.solution
def _running_total(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    total = np.zeros(len(X_new))
    for rows in rng.integers(len(y), size=(B, len(y))):
        model = fit(X[rows], y[rows])
        total += model(X_new)
    return total / B


@bagging_predict.solution
def _models_first(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    fit(X, y)  # an extra call on the data itself does no harm
    draws = [rng.choice(len(y), len(y)) for _ in range(B)]
    models = [fit(X[rows], y[rows]) for rows in draws]
    return [sum(model(x[None, :])[0] for model in models) / B for x in X_new]


def _bag(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, draws: Any) -> Matrix:
    """A row of predictions for each array of row numbers."""
    return np.array([fit(X[rows], y[rows])(X_new) for rows in draws])


def _each(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Matrix:
    return _bag(fit, X, y, X_new, rng.integers(len(y), size=(B, len(y))))


@bagging_predict.mistake("You add the predictions up, but never turn the sum into a mean.")
def sums_predictions(*arguments: Any) -> Any:
    return _each(*arguments).sum(axis=0)


@bagging_predict.mistake("Only your last model counts. Does each pass overwrite the one before?")
def keeps_last_model(*arguments: Any) -> Any:
    return _each(*arguments)[-1]


@bagging_predict.mistake("You take the median of the models. Bagging a regression takes the mean.")
def takes_median(*arguments: Any) -> Any:
    return np.median(_each(*arguments), axis=0)


@bagging_predict.mistake("You divide the sum by the wrong number. How many models went into it?")
def wrong_divisor(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _each(fit, X, y, X_new, B, rng).sum(axis=0) / (B + 1)


_AXIS = "Your result should have one number for each row of X_new. Which axis do you average over?"


@bagging_predict.mistake(_AXIS, name="wrong_axis")
def _over_points(*arguments: Any) -> Any:
    return _each(*arguments).mean(axis=1)


@bagging_predict.mistake(_AXIS, name="wrong_axis")
def _over_everything(*arguments: Any) -> Any:
    return _each(*arguments).mean()


@bagging_predict.mistake(_AXIS, name="wrong_axis")
def _over_nothing(*arguments: Any) -> Any:
    return _each(*arguments)


@bagging_predict.mistake("You predict for the training rows. The models are asked about X_new.")
def predicts_training_rows(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return bagging_predict(fit, X, y, X, B, rng)


@bagging_predict.mistake(HINTS["unpairs_rows"])
def unpairs_rows(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return np.mean([fit(rng.choice(X, len(y)), rng.choice(y, len(y)))(X_new) for _ in range(B)], 0)


@bagging_predict.mistake(HINTS["wrong_size"])
def wrong_size(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _bag(fit, X, y, X_new, rng.integers(len(y), size=(B, len(y) // 2))).mean(axis=0)


@bagging_predict.mistake(HINTS["wrong_count"])
def wrong_count(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return bagging_predict(fit, X, y, X_new, B + 1, rng)


@bagging_predict.mistake(HINTS["no_resampling"], credit=0)
def no_resampling(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _bag(fit, X, y, X_new, [np.arange(len(y))] * B).mean(axis=0)


@bagging_predict.mistake(HINTS["without_replacement"])
def without_replacement(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _bag(fit, X, y, X_new, [rng.permutation(len(y)) for _ in range(B)]).mean(axis=0)


@bagging_predict.mistake(HINTS["repeats_a_sample"])
def repeats_a_sample(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _bag(fit, X, y, X_new, [rng.integers(len(y), size=len(y))] * B).mean(axis=0)


@bagging_predict.mistake(HINTS["resamples_the_resample"])
def resamples_the_resample(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    draws = [np.arange(len(y))]
    for _ in range(B):
        draws.append(rng.choice(draws[-1], len(y)))
    return _bag(fit, X, y, X_new, draws[1:]).mean(axis=0)


@bagging_predict.mistake(HINTS["misses_rows"])
def misses_rows(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    return _bag(fit, X, y, X_new, rng.integers(len(y) - 1, size=(B, len(y)))).mean(axis=0)


@bagging_predict.mistake(HINTS["uneven_draws"])
def uneven_draws(fit: Fit, X: Matrix, y: Vector, X_new: Matrix, B: int, rng: Rng) -> Any:
    draws = np.round(rng.uniform(0, len(y) - 1, (B, len(y)))).astype(int)
    return _bag(fit, X, y, X_new, draws).mean(axis=0)
