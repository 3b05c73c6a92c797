"""Published answers: NIST's certified regressions, and the Credit data of James et al."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.linalg

from fitgrade import reference

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{number}" for number in range(1, 6)]

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the outside data is absent")


def digits(estimate, certified):
    return -np.log10(max(np.abs(estimate / certified - 1).max(), 1e-15))


def nist_digits(name):
    """Return the correct digits in the worst weight, from ols and from LAPACK's QR."""
    path = DATA / "nist" / f"{name}.dat"
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)", path.read_text(), re.M), dtype=float)
    data = np.loadtxt(path, skiprows=60)
    y, X = data[:, 0], data[:, 1:]
    if name.startswith("NoInt"):  # mirrored data has intercept 0 and the same slope
        design, w = X, reference.ols(np.vstack([X, -X]), np.concatenate([y, -y]))[1:]
    else:
        if X.shape[1] == 1:
            X = reference.polynomial_features(X, len(certified) - 1)
        design, w = np.column_stack([np.ones(len(y)), X]), reference.ols(X, y)
    Q, R = scipy.linalg.qr(design, mode="economic")
    return digits(w, certified), digits(scipy.linalg.solve_triangular(R, Q.T @ y), certified)


@pytest.mark.parametrize("name", NIST)
def test_ols_reaches_seven_certified_digits_or_as_many_as_qr(name):
    ours, lapack = nist_digits(name)
    assert ours >= min(7, lapack)


def test_best_subset_and_forward_stepwise_part_ways_on_credit():
    credit = pd.read_csv(DATA / "Credit.csv", index_col=0)
    y = credit.pop("Balance")
    X = pd.get_dummies(credit, drop_first=True)
    best = X.columns[reference.best_subset(X, y, 4)]
    forward = X.columns[reference.forward_stepwise(X, y, 4)]
    assert list(best) == ["Income", "Limit", "Cards", "Student_Yes"]
    assert list(forward) == ["Rating", "Income", "Student_Yes", "Limit"]
