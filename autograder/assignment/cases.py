"""An assignment's hidden and public cases, built once for each task and its options."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.assignment.own_tasks import describe_error
from fitgrade.autograder.assignment.store import Stored, read_stored, write_stored
from fitgrade.autograder.authoring import Dataset, Question, draws
from fitgrade.autograder.authoring.signature import Options
from fitgrade.autograder.authoring.suites import build_case, build_suite
from fitgrade.autograder.authoring.task import AnyTask
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.runtime.suite import Case, Suite
from fitgrade.autograder.runtime.variant import digest

FILE = "cases.json"


class BrokenTask(UserError):
    """A task's own code failed while its cases were built."""


class _Frozen(Stored):
    """What Hypothesis drew, which another version of it would not draw again."""

    builders: dict[str, str]  # a digest of each task's `inputs` function and its ranges
    draws: dict[str, list[draws.Draw]]


class Cases:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._public_key = f"public {assignment.plan.salt}"
        self._built: dict[object, Any] = {}
        self.draws = _freeze(assignment)

    def hidden(self, task: str, options: Options) -> Suite:
        return self._suite(task, options, self._assignment.secret)

    def public(self, task: str, options: Options) -> Suite:
        """The same sizes and edges as the hidden cases, on data that the public salt keys."""
        return self._suite(task, options, self._public_key)

    def dataset(self, task: str, number: int) -> Dataset:
        question = self._assignment.tasks[task]
        assert isinstance(question, Question)
        build = partial(question.dataset, self._assignment.secret, number)
        dataset: Dataset = self._once(task, number, build)
        return dataset

    def shrink(self, name: str, options: Options, fails: Callable[[Case], bool]) -> Case | None:
        """The smallest public case that fails, as far as Hypothesis can find."""
        task = self._assignment.functions[name]

        def case(draw: draws.Draw) -> Case:
            return build_case(task, options, draw, self._public_key, 0)

        smallest = draws.shrink(task.strategies, lambda draw: fails(case(draw)))
        return None if smallest is None else case(smallest)

    def _suite(self, name: str, options: Options, key: str) -> Suite:
        task = self._assignment.functions[name]
        own = task.own(options)
        build = partial(build_suite, task, own, self.draws[name], key)
        suite: Suite = self._once(name, (key, *own.values()), build)
        return suite

    def _once(self, task: str, key: object, build: Callable[[], Any]) -> Any:
        if (task, key) not in self._built:
            try:
                self._built[task, key] = build()
            except Exception as error:
                file = Path(self._assignment.tasks[task].function.__code__.co_filename)
                raise BrokenTask(f"{describe_error(error, file)} (in '{task}')") from error
        return self._built[task, key]


def _freeze(assignment: Assignment) -> dict[str, list[draws.Draw]]:
    """The frozen draws, after adding those of tasks that are new or were edited."""
    path = assignment.folder / FILE
    frozen = read_stored(path, _Frozen) or _Frozen({}, {})
    builders = {name: _builder(task) for name, task in assignment.functions.items()}
    stale = [name for name, builder in builders.items() if frozen.builders.get(name) != builder]
    for name in stale:
        key = digest(assignment.plan.salt, name)
        frozen.draws[name] = draws.draw_cases(assignment.functions[name].strategies, key)
        frozen.builders[name] = builders[name]
    if stale:
        write_stored(path, frozen)
        return _freeze(assignment)  # as every later run will read them
    return frozen.draws


def _builder(task: AnyTask) -> str:
    assert task.build_inputs is not None
    # A constant may set a range from elsewhere. Hypothesis's wording around the values may change.
    values = re.findall(r"-?\b\d+(?:\b|e)|'.*?'|True|False|None", repr(task.strategies))
    return digest(inspect.getsource(task.build_inputs), values)[:16]
