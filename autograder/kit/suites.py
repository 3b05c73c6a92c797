"""Freezes each public suite, with the code that judges it and none that solves it."""

from fitgrade import exercises
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring.bundle import bundle, copied_with
from fitgrade.autograder.authoring.suites import describe
from fitgrade.autograder.authoring.task import AnyTask, Function
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.verify import Version, require_sound
from fitgrade.autograder.runtime.source import KIT_SUPPORT
from fitgrade.autograder.runtime.student import frozen
from fitgrade.autograder.runtime.student.kit import suite_file

_SOLVERS = {"inv", "lstsq", "pinv", "polyfit", "solve"}


def frozen_suites(assignment: Assignment, cases: Cases) -> dict[str, bytes]:
    """The file of each version of each task. Raises UserError unless the checks are sound."""
    code = {name: _checking_code(assignment, task) for name, task in assignment.functions.items()}

    def file(version: Version) -> tuple[str, bytes]:
        name, options = version
        functions, properties = code[name]
        source = bundle(functions, options, runtime=f"{KIT_SUPPORT}.runtime")
        return suite_file(*version), frozen.freeze(cases.public(*version), source, properties)

    return dict(require_sound(assignment, cases, file))


def _checking_code(assignment: Assignment, task: AnyTask) -> tuple[dict[str, Function], list[str]]:
    """The functions to ship by name, and the descriptions of the properties among them."""
    judges = {
        frozen.JUDGE: task.custom_judge,
        frozen.DISTRIBUTION: task.sampling.check if task.sampling else None,
    }
    functions = {name: judge for name, judge in judges.items() if judge}
    for judge in functions.values():
        if answer := _answer_in(assignment, judge):
            raise UserError(
                f"{judge.__code__.co_filename}: {judge.__name__}, which judges '{task.name}', "
                f"calls {answer.__name__}. Judges ship in the kit, so students would get that "
                "solution. Use the judge's `expected` argument instead."
            )
    # A property only explains a failure, so the kit can do without one that needs a solution.
    properties = [p for p in task.properties if not (_answer_in(assignment, p) or _fits(p))]
    functions |= {frozen.property_name(n): check for n, check in enumerate(properties)}
    return functions, list(map(describe, properties))


def _answer_in(assignment: Assignment, function: Function) -> Function | None:
    """A solution or a known mistake that would be copied along with the function."""
    answers = {
        answer
        for task in assignment.functions.values()
        for answer in (task.function, *task.solutions, *(m.function for m in task.mistakes))
    }
    for copied in copied_with(function):
        built_in = copied.__module__.startswith(("fitgrade.reference", "fitgrade.exercises"))
        if copied in answers or (built_in and copied.__name__ in exercises.NAMES):
            return copied
    return None


def _fits(function: Function) -> bool:
    """Whether it solves for weights, which in this course is most of some task's answer."""
    return any(_SOLVERS.intersection(copied.__code__.co_names) for copied in copied_with(function))
