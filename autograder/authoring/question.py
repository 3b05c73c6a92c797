"""A data question: the student studies one of many datasets, and assigns a literal answer."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fitgrade.autograder.authoring.data import redrawn
from fitgrade.autograder.authoring.signature import Rng, Vector
from fitgrade.autograder.runtime.form import Form


@dataclass(frozen=True)
class Dataset:
    columns: dict[str, Vector]
    answer: Any

    def csv(self) -> str:
        text = io.StringIO()
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        csv.writer(text, lineterminator="\n").writerows([self.columns, *rows])
        return text.getvalue()


@dataclass(frozen=True)
class Question:
    function: Callable[[Rng], Dataset]
    points: float
    form: Form
    datasets: int

    @property
    def name(self) -> str:
        return self.function.__name__

    def dataset(self, secret: str, number: int) -> Dataset:
        return redrawn(self.function, (secret, self.name, number))


def question(
    *, points: float, choices: Sequence[Any], many: bool = False, datasets: int = 40
) -> Callable[[Callable[[Rng], Dataset]], Question]:
    """Declare a data question. The body builds one dataset, and the docstring is the statement.

    The answer is one of `choices` or, with `many`, a list of them.
    """
    return lambda function: Question(function, points, Form(list(choices), many), datasets)
