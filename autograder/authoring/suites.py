"""Builds a task's cases, expected answers and mistakes for one choice of options."""

import copy
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from fitgrade.autograder.authoring.data import redrawn
from fitgrade.autograder.authoring.signature import Options, Rng, bind, supplied_kind
from fitgrade.autograder.authoring.task import AnyTask, Function, Inputs, KnownMistake
from fitgrade.autograder.runtime.compare import Malformed, conform, standard
from fitgrade.autograder.runtime.recorders import Recorder, supply
from fitgrade.autograder.runtime.suite import Case, Mistake, Suite
from fitgrade.autograder.runtime.variant import digest
from fitgrade.autograder.runtime.wire import Supplied


def build_suite(
    task: AnyTask, options: Options, draws: Sequence[dict[str, Any]], key: str
) -> Suite:
    """The suite that a key determines: the secret for scoring, the public salt for feedback."""
    cases = [build_case(task, options, draw, key, number) for number, draw in enumerate(draws)]
    cases[1:] = sorted(cases[1:], key=lambda case: case.size)
    mistakes = [
        _mistake(task, known, options, cases)
        for known in [*other_conventions(task, options), *task.mistakes_under(options)]
    ]
    samples, distribution = [], None
    if sampling := task.sampling:
        samples = [
            _case(task, options, inputs, (key, "sample", number), sampling.repeats)
            for number, inputs in enumerate(sampling.inputs)
        ]
        distribution = bind(sampling.check, options)
    return Suite(
        task=task.name,
        parameters=list(task.parameters),
        cases=cases,
        seed=int(digest(key, task.name, "globals")[:15], 16),
        accuracy=task.accuracy,
        mistakes=mistakes,
        properties={describe(check): bind(check, options) for check in task.properties},
        judge=bind(task.custom_judge, options) if task.custom_judge else None,
        samples=samples,
        distribution=distribution,
    )


def build_case(
    task: AnyTask, options: Options, draw: dict[str, Any], key: str, number: int
) -> Case:
    assert task.build_inputs is not None
    return _case(task, options, partial(bind(task.build_inputs, options), **draw), (key, number))


def with_supplied(task: AnyTask, inputs: Inputs, seed: int) -> list[Any]:
    """All the arguments: the author's, with `rng` and the callbacks in their places."""
    kinds = [supplied_kind(annotation) for annotation in task.parameters.values()]
    given = list(inputs) if isinstance(inputs, tuple) else [inputs]
    if len(given) != kinds.count(None):
        raise TypeError(f"{kinds.count(None)} arguments are needed, but {len(given)} were built")
    return [Supplied(kind, seed) if kind else _builtin(given.pop(0)) for kind in kinds]


def call(function: Function, arguments: Sequence[Any]) -> Any:
    """Call trusted code on copies of a case's arguments."""
    return function(
        *(
            supply(a.kind, a.seed, Recorder()) if isinstance(a, Supplied) else copy.deepcopy(a)
            for a in arguments
        )
    )


def combinations(values: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    for chosen in itertools.product(*values.values()):
        yield dict(zip(values, chosen, strict=True))


def other_conventions(task: AnyTask, options: Options) -> list[KnownMistake]:
    """The right answers to the task's other variants."""
    mistakes = []
    for differing in departures(task, options):
        wanted = " and ".join(task.options[name].wording[options[name]] for name in differing)
        hint = (
            "Your answer is right for another version of this task, but not for yours. "
            f"Read your own statement again: it asks for {wanted}."
        )
        function = _pinned(task, {**options, **differing})
        mistakes.append(KnownMistake(convention_name(differing), hint, 0.5, function))
    return mistakes


def departures(task: AnyTask, options: Options) -> list[dict[str, Any]]:
    """For each other variant of the task, the options in which it differs."""
    others = combinations({name: option.values for name, option in task.options.items()})
    changes = [{k: v for k, v in other.items() if v != options[k]} for other in others]
    return sorted(filter(None, changes), key=len)


def convention_name(differing: Options) -> str:
    return "follows_" + "_and_".join(f"{name}_{value}" for name, value in differing.items())


def describe(check: Function) -> str:
    return " ".join((inspect.getdoc(check) or check.__name__.replace("_", " ") + ".").split())


def _pinned(task: AnyTask, options: Options) -> Function:
    return lambda *arguments: task(*arguments, **options)


def _case(
    task: AnyTask, options: Options, build: Callable[[Rng], Inputs], key: object, repeats: int = 1
) -> Case:
    key = (key, task.name, task.own(options))
    arguments = with_supplied(task, redrawn(build, key), int(digest(key, "rng")[:12], 16))
    return Case(arguments, standard(call(bind(task.function, options), arguments)), repeats)


def _mistake(task: AnyTask, known: KnownMistake, options: Options, cases: list[Case]) -> Mistake:
    output = _outputs(known, options, cases)
    if not task.sampling:
        return Mistake(known.name, known.hint, known.credit, output)
    # It may raise on one case and have the right shape on all others.
    largest = [number for number in range(-3, 0) if output(number) is not None] or [-1]
    try:
        for number in largest:
            conform(output(number), cases[number].expected)
    except Malformed:  # known by its shape, which alone earns nothing
        return Mistake(known.name, known.hint, 0.0, output)
    return Mistake(known.name, known.hint, known.credit)  # named by the task's judge


def _outputs(mistake: KnownMistake, options: Options, cases: list[Case]) -> Callable[[int], Any]:
    @cache
    def output(number: int) -> Any:
        try:
            with np.errstate(all="ignore"):
                return standard(call(bind(mistake.function, options), cases[number].arguments))
        except Exception:  # a mistake may well raise on some cases
            return None

    return output


def _builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
