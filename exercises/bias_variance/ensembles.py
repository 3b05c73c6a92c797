"""The predictions of many models, and the form in which their errors are reported."""

from typing import Any

import numpy as np

from fitgrade.autograder.authoring import Matrix, Rng, Vector, redraw_unless, tidy
from fitgrade.exercises.options import Report


def ensemble(rng: Rng, models: int, points: int, scale: float) -> Matrix:
    """Predictions whose variance is far above the rounding error of their squares."""
    centres = rng.uniform(-5, 5) + 2 * rng.normal(size=points)
    predictions = rng.normal(centres, rng.uniform(0.5, 2, points), (models, points))
    redraw_unless(predictions.var(axis=0).mean() > 0.05)
    return tidy(predictions * scale, scale)


def reported(report: Report, *per_point: Vector) -> tuple[Any, ...]:
    return tuple(np.mean(part) for part in per_point) if report == "averaged" else per_point
