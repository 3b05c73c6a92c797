"""A task: one function that a student writes, with all that checks it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeAlias, TypeVar

from fitgrade.autograder.authoring import signature
from fitgrade.autograder.authoring.signature import Option, Options
from fitgrade.autograder.errors import unknown
from fitgrade.autograder.runtime.compare import ACCURACY

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Function: TypeAlias = Callable[..., Any]
Inputs: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True)
class KnownMistake:
    name: str
    hint: str
    credit: float
    function: Function
    when: Mapping[str, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Distribution:
    inputs: Sequence[Function]
    repeats: int
    check: Function


@dataclass(eq=False)
class Task(Generic[P, R]):
    """Made by `@task`. Each function attached to it asks for the options that it needs, as
    keyword-only parameters.
    """

    function: Callable[P, R]
    points: float
    uses: Sequence[Task[..., Any]]
    example: Inputs | None
    accuracy: float
    build_inputs: Function | None = None
    strategies: dict[str, SearchStrategy[Any]] = field(default_factory=dict)
    properties: list[Function] = field(default_factory=list)
    solutions: list[Function] = field(default_factory=list)
    mistakes: list[KnownMistake] = field(default_factory=list)
    custom_judge: Function | None = None
    sampling: Distribution | None = None

    def __call__(self, *arguments: P.args, **options: P.kwargs) -> R:
        return self.function(*arguments, **options)

    @builtins.property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return signature.positional(self.function)

    @cached_property
    def options(self) -> dict[str, Option]:
        return signature.declared_options(self.function)

    @builtins.property
    def model(self) -> Function:
        """The solution that instructors print, and that `verify` mutates."""
        return self.solutions[0] if self.solutions else self.function

    @cached_property
    def helpers(self) -> list[Task[..., Any]]:
        """The tasks that this one uses, directly or through another."""
        return list(dict.fromkeys(t for used in self.uses for t in (used, *used.helpers)))

    def own(self, options: Options) -> dict[str, Any]:
        """Those of a student's options that matter here."""
        return {name: options[name] for name in self.options}

    def mistakes_under(self, options: Options) -> list[KnownMistake]:
        return [m for m in self.mistakes if all(options[k] in v for k, v in m.when.items())]

    def check_complete(self) -> None:
        """Raise ValueError for what an author has left out."""
        if self.build_inputs is None:
            raise ValueError(f"'{self.name}' has no data: add an @{self.name}.inputs function")
        if not self.function.__doc__:
            raise ValueError(f"'{self.name}' has no statement: give it a docstring")
        if any(map(signature.supplied_kind, self.parameters.values())) and not (
            self.custom_judge and self.sampling
        ):
            raise ValueError(f"'{self.name}' is random, so it needs a judge and a distribution")
        mistakes = [mistake.function for mistake in self.mistakes]
        functions = [self.build_inputs, *self.solutions, *self.properties, *mistakes]
        asked = [name for function in functions for name in signature.option_names(function)]
        for name in [*asked, *(name for mistake in self.mistakes for name in mistake.when)]:
            if name not in self.options:
                raise ValueError(f"'{self.name}': {unknown('option', name, self.options)}")

    def inputs(self, **strategies: SearchStrategy[Any]) -> Callable[[F], F]:
        """Build one case's arguments from `rng` and from what Hypothesis drew.

        Draw a few small integers and choices. The simplest of each must make a valid case.
        """

        def register(function: F) -> F:
            self.build_inputs, self.strategies = function, strategies
            return function

        return register

    def property(self, function: F) -> F:
        """Assert a fact about any right answer `f`. Feedback quotes the docstring or the name."""
        self.properties.append(function)
        return function

    def solution(self, function: F) -> F:
        """A valid solution, which `verify` proves to earn full marks. The first is the model."""
        self.solutions.append(function)
        return function

    def mistake(
        self, hint: str, *, credit: float = 0.5, name: str = "", **when: Sequence[Any]
    ) -> Callable[[F], F]:
        """A wrong solution. Answers that behave like it get its name, hint and credit.

        Several forms of one mistake may share a `name`. One that exists only under some values
        of an option lists them, as in `loss=["mean", "half_mean"]`.
        """

        def register(function: F) -> F:
            label = name or function.__name__
            self.mistakes.append(KnownMistake(label, hint, credit, function, when))
            return function

        return register

    def judge(self, function: F) -> F:
        """Replace the comparison of values with `function(got, expected, *arguments)`.

        `got` is finite and has the shape of `expected`. Raise Wrong to reject it. There is no
        `rng` argument, and a callback is replaced by the stacked arrays that it was given.
        """
        self.custom_judge = function
        return function

    def distribution(self, *inputs: Function, repeats: int = 1) -> Callable[[F], F]:
        """Test a random task once, by `function(results, *arguments)`, raising Wrong.

        The answer is called `repeats` times on each `inputs(rng)`, with one advancing generator.
        """

        def register(function: F) -> F:
            self.sampling = Distribution(inputs, repeats, function)
            return function

        return register


AnyTask: TypeAlias = Task[..., Any]


def task(
    *,
    points: float,
    uses: Sequence[AnyTask] = (),
    example: Inputs | None = None,
    accuracy: float = ACCURACY,
) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Declare a task. The body gives the expected answers, and the docstring is the statement.

    `uses` lists the tasks that an answer may call as helpers. `example` holds the arguments of
    the statement's worked example.
    """
    return lambda function: Task(function, points, uses, example, accuracy)
