"""A student's model solution, as one self-contained file."""

from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.authoring.bundle import bundle
from fitgrade.autograder.runtime.variant import Variant


def model_solution(assignment: Assignment, variant: Variant, cases: Cases) -> str:
    models = {n: assignment.functions[n].model for n in variant.tasks if n not in variant.datasets}
    answers = [
        f"\n{name} = {cases.dataset(name, variant.datasets[name]).answer!r}\n"
        for name in variant.tasks
        if name in variant.datasets
    ]
    return bundle(models, variant.options) + "\n" * bool(answers) + "".join(answers)
