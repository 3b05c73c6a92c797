"""Shows results in the terminal."""

import statistics
import textwrap
from collections import Counter
from collections.abc import Sequence

from fitgrade.autograder.cli.common import print_table, printable
from fitgrade.autograder.grading.record import Result

MAX_FAULTS_SHOWN = 3


def print_results(results: Sequence[Result]) -> None:
    """A line for each hand-in, and for a single one its tasks as well."""
    rows = [
        [", ".join([r.student, *r.group]), r.marks.file, r.marks.score, r.marks.max_score, _lost(r)]
        for r in results
    ]
    print_table(["student", "file", "score", "of", "where points were lost"], rows)
    if len(results) == 1 and results[0].status != "unreadable":
        _print_tasks(results[0])
    notes = [f"{r.student}: {note}" for r in results for note in r.notes]
    notes += [f"{r.student}: {r.message}" for r in results if r.status == "unreadable"]
    if notes:
        print("\nFor your attention:")
        print(textwrap.indent(printable("\n".join(notes)), "  "))
    statuses = Counter(result.status for result in results)
    summary = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    scores = [result.marks.score for result in results if result.status == "graded"]
    print(f"\n{summary}." + (f" Mean score {statistics.mean(scores):.1f}." if scores[1:] else ""))


def _lost(result: Result) -> str:
    if result.status != "graded":
        return result.status.upper()
    faults = [
        f"{t.task}: {t.mistake or t.status}" for t in result.marks.tasks if t.status != "passed"
    ]
    more = len(faults) - MAX_FAULTS_SHOWN
    return ", ".join(faults[:MAX_FAULTS_SHOWN]) + (f", and {more} more" if more > 0 else "")


def _print_tasks(result: Result) -> None:
    print()
    tasks = result.marks.tasks
    print_table(
        ["task", "status", "score", "of"], [[t.task, t.status, t.score, t.max_score] for t in tasks]
    )
    for task in tasks:
        if task.message:
            print(printable(f"\n{task.task}: {task.message}"))
