"""Proves an assignment's checks, by grading hand-ins whose grades are known in advance."""

import ast
import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import msgspec

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring import Question, probes
from fitgrade.autograder.authoring.bundle import bundle
from fitgrade.autograder.authoring.mutants import mutants
from fitgrade.autograder.authoring.probes import Probe
from fitgrade.autograder.authoring.signature import bind
from fitgrade.autograder.authoring.suites import call, combinations
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading import pool
from fitgrade.autograder.grading.engine import Grader
from fitgrade.autograder.runtime.compare import Malformed, standard
from fitgrade.autograder.runtime.session import Call
from fitgrade.autograder.runtime.source import Source
from fitgrade.autograder.runtime.variant import Variant

MUTANT_SECONDS = 1.0  # many mutants loop for ever

T = TypeVar("T")
Version = tuple[str, dict[str, Any]]  # a task, and a value for each of its options


@dataclass(frozen=True)
class Finding:
    task: str
    options: dict[str, Any]
    kind: str  # that of a probe, or "property" or "dataset"
    label: str
    problem: str = ""  # empty if all is well; for a mutant that survived, its diff
    source: str = ""

    def __str__(self) -> str:
        options = ", ".join(f"{name}={value}" for name, value in self.options.items())
        return f"{self.task}{f' ({options})' if options else ''}: {self.label} {self.problem}"


def versions(assignment: Assignment) -> list[Version]:
    """Each task under every choice of options that a student can get."""
    return [
        (name, options)
        for name, task in assignment.functions.items()
        if name not in assignment.settings.dropped
        for options in combinations({key: assignment.plan.options[key] for key in task.options})
    ]


def require_sound(
    assignment: Assignment, cases: Cases, also: Callable[[Version], Any] = lambda _: None
) -> list[Any]:
    """The quick part: valid solutions pass, no work earns nothing, mistakes show in the data.

    Returns `also` of each version, computed in the process that has just built its cases.
    """

    def check(grader: Grader, version: Version) -> tuple[list[Finding], Any]:
        return _check_quickly(grader, version), also(version)

    done = list(_each(assignment, cases, check, versions(assignment), None))
    found = [*check_datasets(assignment, cases), *(f for findings, _ in done for f in findings)]
    if problems := [str(finding) for finding in found if finding.problem]:
        lines = "".join(f"\n  {problem}" for problem in problems[:10])
        raise UserError(f"{assignment.folder}: the checks are not sound.{lines}")
    return [extra for _, extra in done]


def check_probes(
    assignment: Assignment,
    cases: Cases,
    chosen: Sequence[Version],
    jobs: int | None = None,
    *,
    empty: bool = True,
) -> Iterator[list[Finding]]:
    """The findings of each version, as it is done. `empty` includes answers that show no work."""
    return _each(assignment, cases, partial(_check_fully, empty=empty), chosen, jobs)


def check_mutants(
    assignment: Assignment, cases: Cases, chosen: Sequence[Version], jobs: int | None = None
) -> Iterator[list[Finding]]:
    limits = msgspec.structs.replace(assignment.settings.limits, call_seconds=MUTANT_SECONDS)
    hasty = replace(
        assignment, settings=msgspec.structs.replace(assignment.settings, limits=limits)
    )
    return _each(hasty, cases, _check_mutants, chosen, jobs)


def check_datasets(assignment: Assignment, cases: Cases) -> Iterator[Finding]:
    for name, task in assignment.tasks.items():
        if isinstance(task, Question):
            try:
                datasets = (cases.dataset(name, number) for number in range(task.datasets))
                answers = {task.form.read(dataset.answer) for dataset in datasets}
                problem = "" if len(answers) > 1 else "all have the same answer"
            except Malformed:
                problem = f"have an answer that is not {task.form}"
            yield Finding(name, {}, "dataset", "the datasets", problem)


def try_probe(grader: Grader, version: Version, probe: Probe) -> Finding:
    name, options = version
    source = Source(f"{name}.py", [{"kind": "script", "text": probe.source}])
    variant = Variant("verify", options, [name], {})
    marking = grader.mark(source, variant, feedback=probe.kind == "valid")
    verdict, (result,) = marking.verdicts.get(name), marking.results
    credit, named = verdict.credit if verdict else 0.0, result.mistake or "nothing"
    problem = ""
    if probe.kind == "valid" and credit < 1:
        problem = f"is valid, but was rejected ({result.status}): {result.message}"
    elif probe.kind == "empty" and credit > 0:
        problem = f"shows no work, but earns {credit:.0%} (as {named})"
    elif probe.kind in ("mistake", "mutant") and credit == 1:
        problem = "is wrong, but earns full marks"
    # Under some options a mistake is the right answer to another variant, and is named so.
    elif probe.kind == "mistake" and named != probe.label and not named.startswith("follows_"):
        problem = f"loses points, but was recognised as {named} ({result.status})"
    return Finding(name, options, probe.kind, probe.label, problem, probe.source if problem else "")


def _each(
    assignment: Assignment,
    cases: Cases,
    check: Callable[[Grader, Version], T],
    chosen: Sequence[Version],
    jobs: int | None,
) -> Iterator[T]:
    make_grader = partial(Grader, assignment, cases, trusted=True)
    return (findings for _, findings in pool.run(make_grader, check, chosen, jobs))


def _check_quickly(grader: Grader, version: Version) -> list[Finding]:
    task, options = grader.assignment.functions[version[0]], version[1]
    chosen = [*probes.valid(task, options), *islice(probes.empty(task, options), 2)]
    return [*(try_probe(grader, version, probe) for probe in chosen), *_exposure(grader, version)]


def _check_fully(grader: Grader, version: Version, empty: bool) -> list[Finding]:
    task, options = grader.assignment.functions[version[0]], version[1]
    makers = [probes.valid, probes.mistaken, *[probes.empty] * empty]
    found = [try_probe(grader, version, p) for make in makers for p in make(task, options)]
    return [*found, *_exposure(grader, version), *_properties(grader, version)]


def _check_mutants(grader: Grader, version: Version) -> list[Finding]:
    name, options = version
    model = ast.unparse(ast.parse(bundle({name: grader.assignment.functions[name].model}, options)))
    found = []
    for mutant in mutants(model):
        finding = try_probe(grader, version, Probe("mutant", "a mutant", mutant))
        if finding.problem:
            diff = difflib.unified_diff(model.splitlines(), mutant.splitlines(), n=0, lineterm="")
            finding = replace(finding, problem="\n".join(["survived:", *list(diff)[3:]]))
        found.append(finding)
    return found


def _exposure(grader: Grader, version: Version) -> Iterator[Finding]:
    """The mistakes that the hidden or the public cases fail to show."""
    for which, build in (("hidden", grader.cases.hidden), ("public", grader.cases.public)):
        suite = build(*version)
        for mistake in suite.mistakes:
            if (output := mistake.output) and not any(
                output(number) is None or suite.fault(case, Call(output(number)))
                for number, case in enumerate(suite.cases)
            ):
                yield Finding(*version, "mistake", mistake.name, f"passes every {which} case")


def _properties(grader: Grader, version: Version) -> Iterator[Finding]:
    """Properties only explain a failure, so each must hold for the right answer."""
    suite = grader.cases.public(*version)
    function = bind(grader.assignment.functions[version[0]].function, version[1])
    for description, check in suite.properties.items():
        problem = ""
        try:
            for case in suite.cases:
                check(lambda *arguments: standard(call(function, arguments)), *case.arguments)
        except Exception as error:
            problem = f"does not hold for the task's own answer: {error!r}"
        yield Finding(*version, "property", f"the property '{description}'", problem)
