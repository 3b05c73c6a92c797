"""The short accuracy run: every task and option, under one secret."""

import math
import re

import numpy as np
from scipy import stats
from support import fitgrade, grade, new, write_class

from fitgrade import exercises
from fitgrade.exercises import sampling


def test_the_whole_catalogue_is_fair_and_sharp():
    output = fitgrade("verify").stdout
    totals = re.search(r"^all .*", output, re.MULTILINE)[0]
    caught, mutants = map(int, re.findall(r"(\d+)/(\d+)", totals)[4])
    assert caught >= 0.95 * mutants > 0


def test_each_task_has_two_solutions_and_three_mistakes():
    for task in map(exercises.load, exercises.FUNCTIONS):
        task.check_complete()
        assert len(task.solutions) >= 2, task.name
        assert len({mistake.name for mistake in task.mistakes}) >= 3, task.name
        assert task.example is not None, task.name


def test_the_bootstrap_test_raises_a_false_alarm_with_a_chance_below_1e_9():
    draws = 10 * sampling.RESAMPLES
    # Ten counts are tested at once, so each is given to `plausible` among ten.
    refused = [n for n in range(draws + 1) if not sampling.plausible(np.full(10, n), draws, 0.1)]
    uneven = 10 * stats.binom.pmf(refused, draws, 0.1).sum()

    def surjections(k):
        return sum((-1) ** j * math.comb(k, j) * (k - j) ** 10 for j in range(k + 1))

    one = np.array([math.comb(10, k) * surjections(k) / 10**10 for k in range(11)])
    total = np.ones(1)
    for _ in range(sampling.RESAMPLES):
        total = np.convolve(total, one)
    low, high = sampling.DISTINCT_ROWS
    assert math.isclose(total.sum(), 1)
    # Counts within 2 of each other come in under 3 * 3**10 ways, none likelier than all equal.
    even = 3 * 3**10 * stats.multinomial.pmf([sampling.RESAMPLES] * 10, draws, [0.1] * 10)
    assert 0 < even + uneven + total[:low].sum() + total[high + 1 :].sum() < 1e-9


def test_a_slightly_biased_shuffle_is_caught(tmp_path):
    source = """
import numpy as np
def shuffled(n, rng):
    rows = list(range(n))
    for i, draw in enumerate(rng.random(n)):
        j = int({other})
        rows[i], rows[j] = rows[j], rows[i]
    return rows
def kfold_indices(n, k, rng):
    return np.array_split(shuffled(n, rng), k)
def train_test_split(X, y, n_test, rng):
    test, train = np.split(shuffled(len(y), rng), [n_test])
    return X[train], X[test], y[train], y[test]
"""
    swaps = {"fair": "draw * (i + 1)", "any": "draw * n", "never_itself": "draw * i"}
    folder = new(tmp_path / "hw", "--tasks", "kfold_indices,train_test_split")
    sources = {name: source.format(other=other) for name, other in swaps.items()}
    results = grade(folder, write_class(tmp_path / "class", sources))
    assert {name: r["score"] for name, r in results.items()} == {
        "fair": 6,
        "any": 3,
        "never_itself": 3,
    }


def test_a_balanced_bootstrap_is_caught(tmp_path):
    source = """
import numpy as np
def bootstrap_se(x, statistic, B, rng):
    return np.std([statistic(resample) for resample in {resamples}], ddof={ddof})
"""
    ways = {
        "plain": "rng.choice(x, (B, len(x)))",
        "balanced": "rng.permutation(np.tile(x, B)).reshape(B, -1)",
    }
    sources = {
        f"{name}{ddof}": source.format(resamples=way, ddof=ddof)
        for name, way in ways.items()
        for ddof in (0, 1)
    }
    folder = new(tmp_path / "hw", "--tasks", "bootstrap_se", "--fixed")
    results = grade(folder, write_class(tmp_path / "class", sources))
    passed = [name for name, r in results.items() if r["score"] == r["max_score"]]
    assert passed in (["plain0"], ["plain1"])
