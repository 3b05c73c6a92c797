"""Marks one file as one variant: scoring first, then feedback in a fresh worker."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring import Question
from fitgrade.autograder.authoring.signature import Options
from fitgrade.autograder.authoring.task import AnyTask
from fitgrade.autograder.runtime.compare import Malformed
from fitgrade.autograder.runtime.feedback import explain
from fitgrade.autograder.runtime.marks import examine_fairly, task_result
from fitgrade.autograder.runtime.result import TaskResult
from fitgrade.autograder.runtime.scoring import Verdict
from fitgrade.autograder.runtime.session import Helpers, Session, Survey
from fitgrade.autograder.runtime.variant import Variant
from fitgrade.autograder.runtime.wire import Supplied

MAX_HELPER_ROWS, MAX_HELPER_COLUMNS = 2_000, 200


@dataclass
class Marking:
    assignment: Assignment
    cases: Cases
    variant: Variant
    session: Session
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    stand_ins: dict[str, Helpers] = field(default_factory=dict)  # where they raised the score
    results: list[TaskResult] = field(default_factory=list)

    @property
    def stalled(self) -> bool:
        return any(verdict.ending == "stalled" for verdict in self.verdicts.values())

    def run(self, *, feedback: bool = True) -> None:
        surveys = self.session.survey(self.variant.tasks)
        for name in self.variant.tasks:
            if name in self.assignment.functions and surveys[name].status is None:
                self.verdicts[name] = self._score(name, {})
        passed = {name for name, verdict in self.verdicts.items() if verdict.status == "passed"}
        for name in [name for name in self.verdicts if name not in passed]:
            self._carry_forward(name, set(surveys[name].calls) - passed)
        self.session.reset()  # that worker has seen hidden data
        self.results = [self._result(name, surveys[name], feedback) for name in self.variant.tasks]

    def _score(self, name: str, helpers: Helpers) -> Verdict:
        return examine_fairly(self.session, self.cases.hidden(name, self.variant.options), helpers)

    def _carry_forward(self, name: str, suspects: set[str]) -> None:
        """Try again with right versions of the failed helper tasks that the answer calls."""
        helpers = {
            helper.name: partial(_answer_as_helper, helper, self.variant.options)
            for helper in self.assignment.functions[name].helpers
            if helper.name in suspects and self.assignment.functions.get(helper.name) is helper
        }
        if helpers:
            verdict, before = self._score(name, helpers), self.verdicts[name]
            if verdict.credit > before.credit or verdict.credit == before.credit == 0:
                self.verdicts[name], self.stand_ins[name] = verdict, helpers

    def _result(self, name: str, survey: Survey, feedback: bool) -> TaskResult:
        points, task = self.assignment.points(name), self.assignment.tasks[name]
        if survey.status:
            message = survey.message + self._knock_on(name)
            sealed = isinstance(task, Question)
            return TaskResult(name, survey.status, 0.0, points, message=message, sealed=sealed)
        if isinstance(task, Question):
            return self._question_result(task, survey.literal, points)
        verdict, message, example = self.verdicts[name], "", None
        if feedback and verdict.status != "passed":
            message, example = explain(
                self.session,
                self.cases.public(name, self.variant.options),
                verdict,
                self.assignment.limits,
                self.stand_ins.get(name),
                partial(self.cases.shrink, name, self.variant.options),
            )
        return task_result(name, points, verdict, message + self._knock_on(name), example)

    def _knock_on(self, name: str) -> str:
        """Tells the student where a carried error is, and that it costs points once."""
        note = ""
        if helpers := self.stand_ins.get(name):
            note += f" This task was graded with a right {_listed(helpers)} in place of yours,"
            note += " so that mistake costs nothing here."
        if users := [user for user, helpers in self.stand_ins.items() if name in helpers]:
            note += f" This costs points only here, not again in {_listed(users)}."
        return note

    def _question_result(self, question: Question, literal: Any, points: float) -> TaskResult:
        name, form = question.name, question.form
        result = partial(TaskResult, name, max_score=points, sealed=True)
        answer = self.cases.dataset(name, self.variant.datasets[name]).answer
        try:
            if form.read(literal) == form.read(answer):
                return result("passed", points)
        except Malformed as wrong:
            return result("error", 0.0, message=str(wrong))
        return result("failed", 0.0, message="Your dataset points to another answer.")


def _listed(names: Any) -> str:
    return " and ".join(f"`{name}`" for name in names)


def _answer_as_helper(
    helper: AnyTask, options: Options, arguments: list[Any], keywords: dict[str, Any]
) -> Any:
    """Run a task's reference on what a student's code passed to it."""
    function: Callable[..., Any] = helper.function
    bound = inspect.signature(function).bind(*arguments, **keywords, **helper.own(options))
    with np.errstate(all="ignore"):
        return function(*map(_bounded, bound.args), **bound.kwargs)


def _bounded(value: Any) -> Any:
    """A helper's argument, unless it could make the grader's own work large."""
    if isinstance(value, Supplied):
        return np.random.default_rng(value.seed)
    rows, columns = _extent(value)
    if rows > MAX_HELPER_ROWS or columns > MAX_HELPER_COLUMNS:
        raise ValueError(f"the limit is {MAX_HELPER_ROWS} rows and {MAX_HELPER_COLUMNS} columns")
    return value


def _extent(value: Any) -> tuple[int, int]:
    """Rows and columns. A whole number may become either, as a degree does."""
    if isinstance(value, np.ndarray) and value.ndim:
        return len(value), math.prod(value.shape[1:])
    if isinstance(value, (list, tuple)):
        widths = (max(_extent(item)) for item in value if not isinstance(item, int))
        return len(value), max(widths, default=0)
    return 0, abs(int(value)) if np.issubdtype(np.asarray(value).dtype, np.integer) else 0
