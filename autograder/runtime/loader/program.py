"""Find a student's answers by name, and load each with only the top-level code that it needs."""

import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ..source import Source
from .effects import Import, is_stub
from .explain import describe, describe_syntax, headline_of, trace
from .imports import Rules
from .literals import assignments, evaluate
from .missing import whereabouts
from .namespace import Run
from .script import MAX_DEPTH, Kind, Project
from .slicing import Slicer
from .statements import Statement
from .stopwatch import TooSlow

PATIENCE = 1.0  # CPU seconds, after which a doubtful statement counts as an experiment


@dataclass(frozen=True)
class Problem:
    """Why a task cannot be run. `blank` means an untouched stub."""

    status: Literal["missing", "error"]
    message: str
    blank: bool = False


class Program:
    """A student's file. Only `load` runs any of it.

    `tasks` maps each name to its parameter names, which are empty for a data question.
    """

    def __init__(
        self,
        source: Source,
        tasks: Mapping[str, Sequence[str]],
        allow: Sequence[str],
        forbid: Sequence[str],
    ) -> None:
        self._source = source
        self._tasks = tasks
        self._rules = Rules(allow, forbid)
        self._project = Project(source, tasks, self._rules.packages)
        self._script = self._project.main
        self._slicer = cache(Slicer)
        self._failures: dict[str, tuple[Statement, BaseException]] = {}

    def problem(self, task: str) -> Problem | None:
        """Return why the task cannot be run, as far as that shows without running it."""
        if not self._tasks[task]:
            return self._data_problem(task)
        if statement := self._definition(task):
            return self._syntax_problem(statement) if statement.error else None
        swallowed = re.compile(rf"^[^#\n]*\bdef +{task}\b", re.M)
        for statement in self._script.statements:
            if statement.is_unparsed and swallowed.search(statement.block.text):
                return self._syntax_problem(statement)
        return self._absence(task)

    def calls(self, task: str) -> set[str]:
        """Return the other tasks that this answer reaches, whether they are defined or not."""
        reached: set[str] = set()
        pending = [(self._script, task)]
        seen = set(pending)
        for script, name in pending:
            for statement, names in self._slicer(script).plan(name, ()).steps.items():
                reached.update(statement.reads)
                for origin in script.borrowed(statement, names):
                    reached.add(origin[1])
                    if origin not in seen:
                        seen.add(origin)
                        pending.append(origin)
        return reached.intersection(self._project.tasks) - {task}

    def load(
        self, task: str, helpers: Mapping[str, Callable[..., object]] = {}
    ) -> Callable[..., object]:
        """Return the answer from a fresh namespace, in which `helpers` replace those tasks."""
        while True:
            run = Run(self._project, self._slicer, self._rules, helpers)
            self._failures = run.failures
            seconds = PATIENCE / min(2 ** len(self._script.slow), 16)  # many must not add up
            try:
                answer: Callable[..., object] = run.main.provide(task, seconds)
                return answer
            except TooSlow as stopped:  # start again, so that its half-done work leaves no trace
                self._script.slow.add(stopped.statement.position)
                self._slicer.cache_clear()

    def literal(self, name: str) -> object:
        """Return the answer to a data question that has no `problem`."""
        return self._literals(name)[0]

    def explain(self, error: BaseException) -> tuple[str, str]:
        """Return an error of the last answer loaded in plain words, and its traceback."""
        blocks = self._project.blocks
        cause, name = error, ""
        for _ in self._failures.copy():  # back to the first line that failed
            if not isinstance(cause, NameError) or cause.name not in self._failures:
                break
            name = name or cause.name
            statement, cause = self._failures[cause.name]
        words = self._describe(cause)
        if name and not isinstance(cause, SyntaxError):
            words = f"{name} was never set, because {statement.place} failed. {words}"
        elif name:
            words = f"Your answer needs {name}, which Python cannot read. {words}"
        elif isinstance(error, LookupError | AttributeError) and self._failures:
            statement, earlier = next(iter(self._failures.values()))
            words += f" Before that, {statement.place} failed with {headline_of(earlier)}"
        return words, trace(cause, blocks) or trace(error, blocks)

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, SyntaxError):
            return describe_syntax(error, self._project.blocks)
        if isinstance(error, NameError) and error.name:
            return f"{headline_of(error)} {self._undefined(error.name)}"
        if isinstance(error, NotImplementedError) and error.__traceback__:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            name = frame.f_code.co_name
            if any(is_stub(statement.node) for statement in self._script.binders.get(name, ())):
                return f"This answer calls {name}, which you have not written yet."
            if frame.f_code.co_filename in self._project.blocks:
                return f"{name} reaches `raise NotImplementedError`. Put a `return` in its place."
        return describe(error)

    def _undefined(self, name: str) -> str:
        if name in self._project.tasks:
            return f"This answer calls {name}, which you have not written yet."
        if name == "np":
            return "Add `import numpy as np` at the top."
        for star in self._script.stars:
            module = getattr(star.node, "module", None)
            if module and not self._rules.is_importable(module):
                return f"If it comes from {module}: {self._rules.rule}."
        for statement in self._script.statements:
            if statement.is_unparsed and re.search(rf"\b{re.escape(name)}\b", statement.block.text):
                return self._syntax_problem(statement).message
        return (
            "Check its spelling. If it is a variable of your notebook, use the function's "
            "parameters instead."
        )

    def _definition(self, task: str) -> Statement | None:
        """Return the statement that defines a task, in whichever of the student's files."""
        script, name = self._script, task
        statement = next(reversed(script.definitions(task)), None)
        for _ in range(MAX_DEPTH):
            if not statement or not (origin := script.imported(statement, name)):
                break
            script, name = origin
            statement = next(reversed(script.definitions(name)), statement)
        return statement

    def _syntax_problem(self, statement: Statement) -> Problem:
        assert statement.error
        return Problem("error", describe_syntax(statement.error, self._project.blocks))

    def _absence(self, task: str) -> Problem:
        binders = self._script.binders.get(task, [])
        is_function = bool(self._tasks[task])
        has_stub = any(not is_function or self._script.kind(s, task) is Kind.STUB for s in binders)
        state = f"{task} is still blank." if has_stub else f"{task} was not found."
        if hint := whereabouts(self._source, self._script, task, self._tasks):
            return Problem("missing", f"{state} {hint}")
        if has_stub:
            return Problem("missing", state, blank=True)
        if binders:
            how = "imported" if isinstance(binders[-1].node, Import) else "given a value"
            state = f"{task} is {how} ({binders[-1].place}), but is not a function of your own."
        start = f"def {task}({', '.join(self._tasks[task])}):" if is_function else f"{task} = "
        return Problem("missing", f"{state} Your answer should start with `{start}`.")

    def _literals(self, name: str) -> list[object]:
        for _, value in assignments(self._script, name):
            try:
                return [evaluate(value)]
            except ValueError:
                continue
        return []

    def _data_problem(self, name: str) -> Problem | None:
        if self._literals(name):
            return None
        for statement, _ in assignments(self._script, name):
            if statement.is_unparsed:
                return self._syntax_problem(statement)
            return Problem(
                "missing",
                f"{name} ({statement.place}) is not a plain value, and the code that computes it "
                f"is not run. Print the result and write it in: `{name} = ` and then the value.",
            )
        return self._absence(name)
