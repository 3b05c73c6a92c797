"""What was promised to students when their kits went out. It may not change silently."""

from pathlib import Path

from fitgrade.autograder.assignment.store import Stored
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.runtime.variant import Plan

FILE = "issued.json"


class Issued(Stored):
    plan: Plan
    secret_digest: str  # the datasets of data questions come from the secret
    codes: dict[str, str]  # the code of each ID on the roster -> its student's variant code


def check_unchanged(issued: Issued, plan: Plan, secret_digest: str, settings_file: Path) -> None:
    old = issued.plan
    changes = [f"the task '{task}' is new" for task in plan.tasks if task not in old.tasks]
    changes += [
        f"the option '{name}' had the values {old.options[name]}"
        for name, values in plan.options.items()
        if set(values) != set(old.options.get(name, values))
    ]
    changes += [
        f"'{task}' had {old.datasets[task]} datasets"
        for task, count in plan.datasets.items()
        if count != old.datasets.get(task, count)
    ]
    if _pools(plan) != _pools(old):
        changes.append("the pools differ (to leave a task out, list it in `dropped`)")
    if plan.salt != old.salt:
        changes.append(f"the salt was '{old.salt}'")
    if plan.datasets and secret_digest != issued.secret_digest:
        changes.append("the secret differs, and with it the datasets")
    if changes:
        raise UserError(
            f"{settings_file}: this would change the variants that were issued: "
            f"{'; '.join(changes)}. Undo the edit or, if students are to get new kits, run "
            f"`fitgrade build {settings_file.parent} --reissue`."
        )


def _pools(plan: Plan) -> list[tuple[int, list[str]]]:
    return sorted((pick, sorted(tasks)) for pick, tasks in plan.pools)
