"""Are the checks fair and sharp under many secrets?

    python benchmarks/accuracy.py [--secrets 200] [--tasks a,b,c]

For each secret, every task is verified under one choice of options, taking the choices in turn.
Stubs, constants and echoes are graded under every seventh secret. Mutants are graded under the
first secret and every choice, and each survivor again under twenty more.
"""

import argparse
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from fitgrade import exercises
from fitgrade.autograder.assignment.cases import Cases
from fitgrade.autograder.assignment.create import create
from fitgrade.autograder.authoring.probes import Probe
from fitgrade.autograder.cli.common import add_jobs, task_names
from fitgrade.autograder.grading import pool, verify
from fitgrade.autograder.grading.engine import Grader
from fitgrade.exercises.homeworks import Homework

SURVIVOR_SECRETS = 20
EMPTY_EVERY = 7  # shares no factor with any task's number of choices


def regrade(grader, survivor):
    probe = Probe("mutant", survivor.label, survivor.source)
    return verify.try_probe(grader, (survivor.task, survivor.options), probe)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--secrets", type=int, default=200)
    parser.add_argument("--tasks", type=task_names, default=list(exercises.NAMES))
    add_jobs(parser)
    arguments = parser.parse_args()
    tried, failed, problems, survivors = Counter(), Counter(), Counter(), []
    for number in range(arguments.secrets):
        with tempfile.TemporaryDirectory() as folder:
            assignment = create(Path(folder), Homework("accuracy", arguments.tasks))
            cases, versions = Cases(assignment), verify.versions(assignment)
            by_task = [[v for v in versions if v[0] == task] for task in assignment.functions]
            chosen = [own[number % len(own)] for own in by_task]
            empty = number % EMPTY_EVERY == 0
            batches = list(
                verify.check_probes(assignment, cases, chosen, arguments.jobs, empty=empty)
            )
            batches.append(list(verify.check_datasets(assignment, cases)))
            if number == 0:
                batches += verify.check_mutants(assignment, cases, versions, arguments.jobs)
            elif number <= SURVIVOR_SECRETS:
                make_grader = partial(Grader, assignment, cases, trusted=True)
                for position, again in pool.run(make_grader, regrade, survivors, arguments.jobs):
                    if not again.problem:
                        problems[f"{survivors[position]}\nis caught under another secret"] += 1
        print(f"{number + 1} of {arguments.secrets} secrets", file=sys.stderr)
        for finding in (finding for batch in batches for finding in batch):
            tried[finding.kind] += 1
            failed[finding.kind] += bool(finding.problem)
            if finding.problem and finding.kind == "mutant":
                survivors.append(finding)
            elif finding.problem:
                problems[str(finding)] += 1
                print(f"secret {number}: {finding}", file=sys.stderr)
    for survivor in {(s.task, s.problem): s for s in survivors}.values():
        print(survivor)
    for kind, count in tried.items():
        print(f"{kind:>9}: {count - failed[kind]} of {count} as they should be")
    for problem, count in problems.items():
        print(f"FAILED {count} times: {problem}")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
