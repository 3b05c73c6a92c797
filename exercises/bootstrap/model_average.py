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
    integers,
    sampled_from,
    task,
    tidy,
)
from fitgrade.exercises.datasets import WHOLE, whole_numbers
from fitgrade.exercises.least_squares.predict import predict
from fitgrade.exercises.options import Intercept
from fitgrade.exercises.weights import split, with_ones


@task(points=2, uses=[predict], example=([[1, 2], [2, 0], [6, 1]], [[0], [2]]))
def model_average(W: Matrix, X: Matrix, *, intercept: Intercept) -> Vector:
    r"""Average the predictions of several linear models.

    `W` has shape (models, p + 1). Each row holds one model's weights, with {{ intercept }} and
    the slopes in the order of the columns. `X` has shape (n, p) and no column of ones. Any of
    models, n and p may be 1. A model predicts its intercept plus X[i] @ slopes for row i.
    Return an array of shape (n,): for each row of X, the mean of the models' predictions.

    $$\hat y_i = \frac{1}{M} \sum_{m=1}^{M} \left(b_m + x_i^\top \beta_m\right)$$

    This is the last step of bagging, in which the models' separate errors partly cancel.
    """
    return reference.model_average(W, X, intercept=intercept)


@model_average.inputs(
    models=sampled_from([3, 1, 2, 4, 5, 12]),
    n=sampled_from([2, 1, 3, 4, 5, 20]),
    p=integers(1, 4),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE]),
)
def _inputs(
    rng: Rng, models: int, n: int, p: int, scale: float | None, *, intercept: Intercept
) -> Inputs:
    if scale is WHOLE:
        return whole_numbers(rng, models, p + 1), whole_numbers(rng, n, p)
    X = rng.normal(rng.uniform(-3, 3, p), size=(n, p))
    W = rng.normal(rng.uniform(1, 3, p + 1) * rng.choice([-1, 1], p + 1), size=(models, p + 1))
    columns = [tidy(W[:, :1]), tidy(W[:, 1:] / scale, 1 / scale)]
    return np.hstack(columns if intercept == "first" else columns[::-1]), tidy(X * scale, scale)


@model_average.property
def _copies(f: Answer, W: Matrix, X: Matrix) -> None:
    """listing every model twice leaves the average as it is."""
    assert close(f(np.vstack([W, W]), X), f(W, X), floor=1e-9)


@model_average.property
def _any_order(f: Answer, W: Matrix, X: Matrix) -> None:
    """the order of the models does not matter."""
    assert close(f(W[::-1], X), f(W, X), floor=1e-9)


@model_average.solution
def _each_model(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    predictions = [w[0] + X @ w[1:] if intercept == "first" else X @ w[:-1] + w[-1] for w in W]
    return np.mean(predictions, axis=0)


@model_average.solution
def _mean_weights(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return list(with_ones(X, intercept) @ W.mean(axis=0))


_MEDIAN = "You take a median over the models. The task asks for their mean."
_ONE_MODEL = "Only one model counts in your result. Every row of W has an equal share."
_DIVISOR = "You divide the models' total by the wrong count. Which axis of W counts the models?"
_UNAVERAGED = "You return every model's predictions. The task asks for one mean for each row of X."


@model_average.mistake(_UNAVERAGED)
def not_averaged(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return W @ with_ones(X, intercept).T


@model_average.mistake(_UNAVERAGED, name="not_averaged")
def _in_columns(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return with_ones(X, intercept) @ W.T


@model_average.mistake("You add up the models' predictions. The task asks for their mean.")
def sums_models(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return with_ones(X, intercept) @ W.sum(axis=0)


@model_average.mistake(_DIVISOR, name="wrong_divisor")
def _by_rows(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return sums_models(W, X, intercept=intercept) / len(X)


@model_average.mistake(_DIVISOR, name="wrong_divisor")
def _by_weights(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return sums_models(W, X, intercept=intercept) / W.shape[1]


@model_average.mistake(_MEDIAN, name="takes_median")
def _of_predictions(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return np.median(not_averaged(W, X, intercept=intercept), axis=0)


@model_average.mistake(_MEDIAN, name="takes_median")
def _of_weights(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return with_ones(X, intercept) @ np.median(W, axis=0)


@model_average.mistake(
    "You average over the rows of X, and get a number for each model. Check the axis."
)
def averages_rows(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return not_averaged(W, X, intercept=intercept).mean(axis=1)


@model_average.mistake("You average over the rows of X as well. Each row keeps its own prediction.")
def averages_everything(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return not_averaged(W, X, intercept=intercept).mean()


@model_average.mistake(
    "Your predictions leave out the intercepts. What should a row of zeros predict?"
)
def no_intercept(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return X @ split(W.mean(axis=0), intercept)[1]


@model_average.mistake("You average the slopes but add up the intercepts. Both are averaged.")
def sums_intercepts(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return no_intercept(W, X, intercept=intercept) + split(W.sum(axis=0), intercept)[0]


@model_average.mistake(_ONE_MODEL, name="one_model")
def _first(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return predict(X, W[0], intercept=intercept)


@model_average.mistake(_ONE_MODEL, name="one_model")
def _last(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return predict(X, W[-1], intercept=intercept)


@model_average.mistake(_ONE_MODEL, name="one_model")
def _overwritten_total(W: Matrix, X: Matrix, *, intercept: Intercept) -> Any:
    return predict(X, W[-1], intercept=intercept) / len(W)
