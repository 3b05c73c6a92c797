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
from fitgrade.exercises.bias_variance.ensembles import ensemble, reported
from fitgrade.exercises.datasets import WHOLE
from fitgrade.exercises.least_squares.mse import mse
from fitgrade.exercises.options import Report


@task(points=3, uses=[mse], example=([[1, 2], [2, 4], [6, 6]], [2.0, 7.0]))
def bias_variance(predictions: Matrix, y: Vector, *, report: Report) -> tuple[Any, Any, Any]:
    r"""Split the error of many models into bias² and variance.

    `predictions` has shape (models, points): each row holds one model's predictions at the same
    test points. `y` has shape (points,) and holds the true values. There are at least two
    models, and there may be just one point. At each point, with every mean taken over the
    models:

    - error is the mean of (prediction - y)²;
    - bias_squared is (mean prediction - y)²;
    - variance is the mean of (prediction - mean prediction)². It divides by the number of
      models, not by one less.

    $$\overline{(f - y)^2} = \left(\bar f - y\right)^2 + \overline{\left(f - \bar f\right)^2}$$

    Return the tuple `(error, bias_squared, variance)`: {{ report }}.

    The split shows whether a model errs because it is too rigid, or because it follows the noise
    of its training set.
    """
    return reference.bias_variance(predictions, y, report=report)


@bias_variance.inputs(
    models=sampled_from([3, 2, 4, 7, 20]),
    extra_points=sampled_from([-1, 0, -20, 2, 9]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE]),
)
def _inputs(rng: Rng, models: int, extra_points: int, scale: float | None) -> Inputs:
    predictions = ensemble(rng, models, max(1, models + extra_points), scale)
    scale = scale or 1.0
    signs = np.resize(rng.permutation([-1, 1]), predictions.shape[1])
    bias = signs * rng.uniform(0.3, 2.5, len(signs)) * scale
    return predictions, tidy(predictions.mean(axis=0) - bias, scale)


@bias_variance.property
def _adds_up(f: Answer, predictions: Matrix, y: Vector) -> None:
    """error = bias_squared + variance."""
    error, bias_squared, variance = f(predictions, y)
    assert close(bias_squared + variance, error)


@bias_variance.property
def _variance_ignores_y(f: Answer, predictions: Matrix, y: Vector) -> None:
    """the variance does not depend on y."""
    assert close(f(predictions, 2 * y)[2], f(predictions, y)[2])


@bias_variance.solution
def _definitions(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error = np.mean((predictions - y) ** 2, axis=0)
    bias_squared = (predictions.mean(axis=0) - y) ** 2
    variance = predictions.var(axis=0)
    if report == "averaged":
        return error.mean(), bias_squared.mean(), variance.mean()
    return error, bias_squared, variance


@bias_variance.solution
def _moments(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    first, second = predictions.mean(axis=0), (predictions**2).mean(axis=0)
    error, variance = second - 2 * first * y + y**2, second - first**2
    return np.array(reported(report, error, error - variance, variance))


_SAMPLE = (
    "Your variance divides by one less than the number of models. "
    "Here it divides by the number itself, or the parts would not add up to the error."
)
_UNSQUARED = "Your bias is not squared, so it is not in the units of the error and the variance."
_AXIS = (
    "Your variance mixes different test points. "
    "It should measure only how the models disagree at one and the same point."
)
_SUMS = "You take a sum where the statement takes a mean, so your result grows with the count."
_BROADCAST = (
    "You compare predictions with the true values of other points. "
    "A (points,) array minus a (points, 1) array is a square matrix: check your shapes."
)


@bias_variance.mistake(_SAMPLE)
def sample_variance(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, _ = bias_variance(predictions, y, report="per_point")
    return reported(report, error, bias_squared, predictions.var(axis=0, ddof=1))


@bias_variance.mistake(_SAMPLE, name="sample_variance")
def _sample_variance_in_error(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    _, bias_squared, variance = sample_variance(predictions, y, report=report)
    return bias_squared + variance, bias_squared, variance


@bias_variance.mistake(_UNSQUARED)
def unsquared_bias(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, _, variance = bias_variance(predictions, y, report="per_point")
    return reported(report, error, predictions.mean(axis=0) - y, variance)


@bias_variance.mistake(_UNSQUARED, name="unsquared_bias")
def _absolute_bias(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, variance = bias_variance(predictions, y, report="per_point")
    return reported(report, error, np.sqrt(bias_squared), variance)


@bias_variance.mistake(
    "You average the bias over the points before you square it, so misses in opposite "
    "directions cancel.",
    report=["averaged"],
)
def squares_after_averaging(predictions: Matrix, y: Vector) -> Any:
    error, _, variance = bias_variance(predictions, y, report="averaged")
    return error, np.mean(predictions - y) ** 2, variance


@bias_variance.mistake(_AXIS)
def variance_across_points(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, _ = bias_variance(predictions, y, report="per_point")
    return reported(report, error, bias_squared, predictions.var(axis=1))


@bias_variance.mistake(_AXIS, name="variance_across_points", report=["averaged"])
def variance_of_everything(predictions: Matrix, y: Vector) -> Any:
    return *bias_variance(predictions, y, report="averaged")[:2], predictions.var()


@bias_variance.mistake(
    "Your mean prediction is one number for all points. Each point has a mean of its own."
)
def one_mean_for_all_points(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    mean = predictions.mean()
    error, variance = (np.mean((predictions - centre) ** 2, axis=0) for centre in (y, mean))
    return reported(report, error, (mean - y) ** 2, variance)


@bias_variance.mistake("Your third result is a standard deviation. The task asks for a variance.")
def standard_deviation(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, variance = bias_variance(predictions, y, report="per_point")
    return reported(report, error, bias_squared, np.sqrt(variance))


@bias_variance.mistake(
    "Your error is that of the mean prediction, which is the bias² again. "
    "The error scores each model by itself, and then averages."
)
def error_of_mean(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    _, bias_squared, variance = bias_variance(predictions, y, report=report)
    return bias_squared, bias_squared, variance


@bias_variance.mistake(
    "Your bias² equals the error, because you square before you average over the models. "
    "Bias belongs to the mean prediction."
)
def bias_of_each_model(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, _, variance = bias_variance(predictions, y, report=report)
    return error, error, variance


@bias_variance.mistake("Your variance is measured around y. Around what do the models vary?")
def variance_around_y(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, _ = bias_variance(predictions, y, report=report)
    return error, bias_squared, error


@bias_variance.mistake(
    "Your error is twice too large. It already holds the bias² and the variance."
)
def counts_error_twice(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, variance = bias_variance(predictions, y, report=report)
    return 2 * error, bias_squared, variance


@bias_variance.mistake(_SUMS, name="sums", report=["averaged"])
def _over_points(predictions: Matrix, y: Vector) -> Any:
    return tuple(part.sum() for part in bias_variance(predictions, y, report="per_point"))


@bias_variance.mistake(_SUMS, name="sums")
def _over_models(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, variance = bias_variance(predictions, y, report=report)
    return error * len(predictions), bias_squared, variance * len(predictions)


@bias_variance.mistake(_BROADCAST)
def broadcasts(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, _, variance = bias_variance(predictions, y, report="per_point")
    return reported(report, error, (predictions.mean(axis=0) - y[:, None]) ** 2, variance)


@bias_variance.mistake("Your three results are right, but the error has to come first.")
def error_last(predictions: Matrix, y: Vector, *, report: Report) -> Any:
    error, bias_squared, variance = bias_variance(predictions, y, report=report)
    return bias_squared, variance, error
