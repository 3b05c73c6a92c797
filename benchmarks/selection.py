"""CPU time of forward stepwise against refitting, and of best subset.

Run: python benchmarks/selection.py
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fitgrade import reference

Floats = NDArray[np.float64]


def dataset(n: int, p: int, signals: int, correlation: float) -> tuple[Floats, Floats]:
    """Return equally correlated columns, and a noisy target that depends on some of them."""
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(n, 1)), rng.normal(size=(n, p))
    X = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    slopes = rng.permutation(np.arange(p) < signals) * rng.choice([-1, 1], p)
    return X, X @ slopes + rng.normal(size=n)


def forward_by_refitting(X: Floats, y: Floats, k: int) -> list[int]:
    """Run forward stepwise with one lstsq for each candidate."""
    taken: list[int] = []

    def rss_with(column: int) -> float:
        design = np.column_stack([np.ones(len(y)), X[:, [*taken, column]]])
        return float(np.linalg.lstsq(design, y, rcond=None)[1][0])

    for _ in range(k):
        taken.append(min((j for j in range(X.shape[1]) if j not in taken), key=rss_with))
    return taken


def timed(search: Callable[..., list[int]], *arguments: object) -> tuple[list[int], float]:
    """Return a search's columns and its CPU seconds."""
    start = time.process_time()
    return search(*arguments), time.process_time() - start


def main() -> None:
    X, y = dataset(5000, 100, signals=20, correlation=0.5)
    columns, updating = timed(reference.forward_stepwise, X, y, 20)
    expected, refitting = timed(forward_by_refitting, X, y, 20)
    if columns != expected:
        raise SystemExit(f"forward stepwise chose {columns}, but refitting chose {expected}")
    print("Forward stepwise, n = 5,000, p = 100, k = 20")
    print(f"  {updating:.3f} s; refitting {refitting:.2f} s; {refitting / updating:.0f}x faster")

    print("Best subset, n = 500, p = 30, k = 10")
    for signals in 10, 0, 30:  # pruning is hardest when every column is equally useful
        for correlation in 0.0, 0.8:
            _, seconds = timed(reference.best_subset, *dataset(500, 30, signals, correlation), 10)
            print(f"  {signals:2} useful columns, correlation {correlation}: {seconds:.3f} s")


if __name__ == "__main__":
    with threadpool_limits(1):  # idle BLAS threads spin, which would count as CPU time
        main()
