from typing import Any

import numpy as np

from fitgrade import reference
from fitgrade.autograder.authoring import (
    Answer,
    Inputs,
    Matrix,
    Rng,
    close,
    redraw_unless,
    sampled_from,
    task,
)
from fitgrade.exercises.bias_variance.bias_variance import bias_variance
from fitgrade.exercises.bias_variance.ensembles import ensemble
from fitgrade.exercises.datasets import WHOLE


@task(points=3, uses=[bias_variance], example=([[0, 1], [2, 3], [4, 1], [6, 7]], 2))
def averaging_variance(predictions: Matrix, B: int) -> float:
    """Measure the variance that is left after averaging models.

    `predictions` has shape (models, points): each row holds one model's predictions. Cut the rows
    into runs of B consecutive models: rows 0 to B - 1, then rows B to 2B - 1, and so on. B may be
    1. It divides the number of models, and leaves at least two runs.

    Average each run into one row. At each point, take the variance across those averages,
    dividing by the number of runs and not by one less. Return one number: the mean of these
    variances over the points.

    For independent models it falls like 1 / B, which is why bagging works.
    """
    return reference.averaging_variance(predictions, B)


@averaging_variance.inputs(
    runs=sampled_from([3, 2, 4, 7]),
    B=sampled_from([2, 1, 3, 4, 5, 10]),
    points=sampled_from([2, 1, 3, 6, 12]),
    scale=sampled_from([1.0, 0.1, 30.0, 1e-3, 1e3, WHOLE]),
)
def _inputs(rng: Rng, runs: int, B: int, points: int, scale: float | None) -> Inputs:
    if scale == 30:  # a length does not tell the axes apart
        B = points = runs
    predictions = ensemble(rng, (max(runs, 5) if scale is WHOLE else runs) * B, points, scale)
    if scale is WHOLE:  # two runs are equal
        predictions[-B:] = predictions[:B]
    redraw_unless(averaging_variance(predictions, B) > 0.02 * (scale or 1) ** 2)
    return predictions, B


@averaging_variance.property
def _single_models(f: Answer, predictions: Matrix, B: int) -> None:
    """averaging B copies of each model gives the same variance as the models alone with B = 1."""
    assert close(f(np.repeat(predictions, B, axis=0), B), f(predictions, 1))


@averaging_variance.property
def _shift(f: Answer, predictions: Matrix, B: int) -> None:
    """adding the same row to every model leaves the variance as it is."""
    assert close(f(predictions + predictions[0], B), f(predictions, B))


@averaging_variance.solution
def _reshaped(predictions: Matrix, B: int) -> Any:
    models, points = predictions.shape
    averages = predictions.reshape(models // B, B, points).mean(axis=1)
    return averages.var(axis=0).mean()


@averaging_variance.solution
def _moments(predictions: Matrix, B: int) -> Any:
    averages = [sum(predictions[i : i + B]) / B for i in range(0, len(predictions), B)]
    return float(np.mean(np.square(averages)) - np.mean(predictions.mean(axis=0) ** 2))


def _runs(predictions: Matrix, B: int) -> Any:
    return predictions.reshape(-1, B, predictions.shape[1])


_ACROSS_POINTS = (
    "Your variance mixes different points. "
    "It should measure only how the averages disagree at one and the same point."
)
_GROUPS = (
    "Your groups are not the runs of the statement: B neighbouring rows each, with no overlap."
)


@averaging_variance.mistake("Your variance divides by one less than the number of runs.")
def sample_variance(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).mean(axis=1).var(axis=0, ddof=1).mean()


@averaging_variance.mistake(_GROUPS, name="wrong_groups")
def _strided(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, len(predictions) // B).mean(axis=0).var(axis=0).mean()


@averaging_variance.mistake(_GROUPS, name="wrong_groups")
def _b_groups(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions, len(predictions) // B)


@averaging_variance.mistake(_GROUPS, name="wrong_groups")
def _sliding(predictions: Matrix, B: int) -> Any:
    windows = [predictions[i : i + B] for i in range(len(predictions) - B + 1)]
    return averaging_variance(np.vstack(windows), B)


@averaging_variance.mistake("You leave out the last run. Check where your loop stops.")
def drops_last_run(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions[:-B], B)


@averaging_variance.mistake("You return the variance of the single models, whatever B is.")
def ignores_b(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions, 1)


@averaging_variance.mistake(
    "You divide the single models' variance by B. That is what theory expects of independent "
    "models; the task is to measure what these averages really do."
)
def assumes_independence(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions, 1) / B


@averaging_variance.mistake(
    "You divide by B once too often. Averaging a run has done that already."
)
def divides_again(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions, B) / B


@averaging_variance.mistake(
    "You measure the variance inside each run, not across the runs' averages."
)
def variance_within_runs(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).var(axis=1).mean()


@averaging_variance.mistake(_ACROSS_POINTS, name="variance_across_points")
def _along_rows(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).mean(axis=1).var(axis=1).mean()


@averaging_variance.mistake(_ACROSS_POINTS, name="variance_across_points")
def _of_everything(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).mean(axis=1).var()


@averaging_variance.mistake("You average over the points before you take the variance, not after.")
def averages_points_first(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).mean(axis=(1, 2)).var()


@averaging_variance.mistake("You return a variance for each point. The task asks for one number.")
def not_averaged(predictions: Matrix, B: int) -> Any:
    return _runs(predictions, B).mean(axis=1).var(axis=0)


@averaging_variance.mistake("You add up the points' variances. The task asks for their mean.")
def sums_points(predictions: Matrix, B: int) -> Any:
    return not_averaged(predictions, B).sum()


@averaging_variance.mistake("You add up the models of a run. The task asks for their average.")
def sums_runs(predictions: Matrix, B: int) -> Any:
    return averaging_variance(predictions, B) * B**2


@averaging_variance.mistake("You average standard deviations. The task asks for variances.")
def standard_deviation(predictions: Matrix, B: int) -> Any:
    return np.sqrt(not_averaged(predictions, B)).mean()
