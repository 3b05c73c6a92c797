import numpy as np

from fitgrade.autograder.authoring import Dataset, Rng, Vector, question, redraw_unless
from fitgrade.exercises.data_questions.building import in_random_units, with_answer

FEATURES = ["x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8"]
ROWS = 150
MIN_CORRELATION = 0.35  # of y with a feature that matters, so that a scatter plot shows it


@question(points=3, choices=FEATURES, many=True)
def relevant_features(rng: Rng) -> Dataset:
    """Find the features that the response depends on.

    The file has the features `x1` to `x8` and a response `y`, which is a linear function of some
    of them, plus an intercept and noise. Name all of those and no others, in any order.

    Fit y on all eight features by least squares, with an intercept. A feature matters if leaving
    it out of that fit raises the residual sum of squares by more than 10%. The gap is wide, so
    t-statistics, stepwise selection or the lasso will serve as well.

    A model without the idle features is easier to read, and has less variance.
    """
    chosen = rng.choice(FEATURES, rng.integers(2, 6), replace=False)
    return with_answer(rng, sorted(chosen.tolist()), _columns)


def _columns(rng: Rng, answer: list[str]) -> dict[str, Vector]:
    # The features and the noise are exactly uncorrelated, so no idle feature helps by chance.
    draws = rng.normal(size=(ROWS, len(FEATURES) + 1))
    noise, *features = np.linalg.qr(draws - draws.mean(axis=0))[0].T
    columns = dict(zip(FEATURES, features, strict=True))
    y = noise * 0.8
    for name in answer:
        y += rng.choice([-1, 1]) * rng.uniform(1, 1.5) * columns[name]
    redraw_unless(
        all(abs(np.corrcoef(columns[name], y)[0, 1]) > MIN_CORRELATION for name in answer)
    )
    return {name: in_random_units(rng, column) for name, column in {**columns, "y": y}.items()}
