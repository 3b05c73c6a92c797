"""The API for writing tasks. See docs/writing-tasks.md."""

from hypothesis.strategies import booleans, integers, sampled_from

from fitgrade.autograder.authoring.data import condition, design, linear_data, redraw_unless, tidy
from fitgrade.autograder.authoring.own_data import read_columns
from fitgrade.autograder.authoring.question import Dataset, Question, question
from fitgrade.autograder.authoring.signature import (
    Answer,
    Fit,
    Indices,
    Matrix,
    Option,
    Rng,
    Statistic,
    Vector,
)
from fitgrade.autograder.authoring.task import Inputs, Task, task
from fitgrade.autograder.runtime.compare import Wrong, close

__all__ = [
    "Answer",
    "Dataset",
    "Fit",
    "Indices",
    "Inputs",
    "Matrix",
    "Option",
    "Question",
    "Rng",
    "Statistic",
    "Task",
    "Vector",
    "Wrong",
    "booleans",
    "close",
    "condition",
    "design",
    "integers",
    "linear_data",
    "question",
    "read_columns",
    "redraw_unless",
    "sampled_from",
    "task",
    "tidy",
]
