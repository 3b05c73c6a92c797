import numpy as np

from fitgrade.autograder.authoring import Dataset, Rng, Vector, question, redraw_unless
from fitgrade.exercises.data_questions.building import in_random_units, with_answer

ROWS = 100
MARGIN = 8  # every other transform leaves at least this many times the RSS
TRANSFORMS = {
    "none": np.positive,
    "square": np.square,
    "sqrt": np.sqrt,
    "log": np.log,
    "reciprocal": np.reciprocal,
}


@question(points=2, choices=list(TRANSFORMS))
def best_transform(rng: Rng) -> Dataset:
    """Find the transform of x that straightens the data.

    The file has a positive column `x` and a response `y`. For one of these transforms t, y is a
    straight line in t(x), plus noise:

    - "none": t(x) = x
    - "square": t(x) = x²
    - "sqrt": t(x) = √x
    - "log": t(x) = ln(x)
    - "reciprocal": t(x) = 1 / x

    Leave `y` as it is. The answer is the transform for which the least-squares line of y on t(x),
    with an intercept, has the highest R². A plot of the residuals shows it too: only that
    transform leaves no curve in them.

    The right feature lets a linear model fit a curved relation with no extra weights.
    """
    return with_answer(rng, str(rng.choice(list(TRANSFORMS))), _columns)


def _columns(rng: Rng, answer: str) -> dict[str, Vector]:
    # Even steps in log x give points both where 1 / x bends and where x² does.
    steps = (rng.permutation(ROWS) + rng.random(ROWS)) / ROWS
    x = (rng.uniform(0.5, 2) * rng.uniform(30, 50) ** steps).round(3)
    signal = TRANSFORMS[answer](x)
    y = in_random_units(
        rng, rng.choice([-1, 1]) * signal / signal.std() + rng.normal(0, 0.05, ROWS)
    )
    unexplained = {name: 1 - np.corrcoef(t(x), y)[0, 1] ** 2 for name, t in TRANSFORMS.items()}
    best = unexplained.pop(answer)
    redraw_unless(min(unexplained.values()) > MARGIN * best)
    return {"x": x, "y": y}
