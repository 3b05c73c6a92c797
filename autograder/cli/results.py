"""Shows results and standings, in the terminal or as JSON."""

import statistics
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.cli.common import print_table
from fitgrade.autograder.gradebook.pages import FOLDER
from fitgrade.autograder.gradebook.records import Attempt, Standing, Status
from fitgrade.autograder.gradebook.regrade import Change
from fitgrade.autograder.grading.record import FORMAT, Result
from fitgrade.autograder.lms.hosted import varies
from fitgrade.autograder.runtime.present import printable

MAX_FAULTS_SHOWN = 3
MAX_NAMES_SHOWN = 5  # of those who handed in nothing, when one file was graded

_NO_GRADE: dict[Status, str] = {
    "missing": "No hand-in",
    "pending": "Not graded yet (`fitgrade regrade`)",
    "review": "Held for review (`fitgrade settle`)",
    "unreadable": "Unreadable (`fitgrade override` sets a score)",
    "late": "After the close (`policy.extensions` lets it count)",
    "undated": "Late by an unknown time (`fitgrade settle --time`)",
    "unmarked": "Written answers to mark (`fitgrade written`)",
}


@dataclass(frozen=True)
class Graded:
    """One run's hand-ins, and where the whole class stands after it."""

    assignment: Assignment
    attempts: list[Attempt]
    standings: dict[str, Standing]

    @property
    def results(self) -> list[tuple[Attempt, Result]]:
        return [(attempt, attempt.result) for attempt in self.attempts if attempt.result]

    def shown(self, *students: str) -> str:
        return ", ".join(self.standings[s].shown if s in self.standings else s for s in students)

    def counted_for(self, student: str, attempt: Attempt) -> Standing | None:
        standing = self.standings.get(student)
        return (
            standing
            if standing and standing.counted and standing.counted.id == attempt.id
            else None
        )


def print_json(graded: Graded) -> None:
    entries = [
        entry
        | _final_fields(graded, entry["student"], attempt)
        | {"student": graded.shown(entry["student"]), "group": [*map(graded.shown, entry["group"])]}
        for attempt, result in graded.results
        for entry in result.as_json(graded.assignment)
    ]
    missing = [each.shown for each in graded.standings.values() if each.status == "missing"]
    document = {"format": FORMAT, "submissions": entries, "missing": missing}
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
    print_notes(_assumptions(graded.assignment, list(graded.standings.values())), stderr=True)


def print_results(graded: Graded) -> None:
    """A line for each hand-in, and for a single one its tasks as well."""
    results = [result for _, result in graded.results]
    rows: list[list[object]] = [
        [
            graded.shown(r.student, *r.group),
            r.marks.file,
            r.marks.score,
            r.marks.max_score,
            _lost(r),
        ]
        for r in results
    ]
    headers = ["student", "file", "score", "of", "where points were lost"]
    if any(finals := [_final(graded, attempt, result) for attempt, result in graded.results]):
        headers.insert(4, "final")
        for row, final in zip(rows, finals, strict=True):
            row.insert(4, final)
    print_table(headers, rows)
    if len(results) == 1 and results[0].status != "unreadable":
        _print_tasks(results[0])
    present = {student for attempt in graded.attempts for student in attempt.students}
    shown = [s for s in graded.standings.values() if s.student in present or s.status == "missing"]
    kept = [result for attempt, result in graded.results if not attempt.settlement.discarded]
    limit = MAX_NAMES_SHOWN if len(results) == 1 else None
    print_notes(attention(graded.assignment, shown, kept, limit))
    statuses = Counter(result.status for result in results)
    summary = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    counted = [r for attempt, r in graded.results if graded.counted_for(r.student, attempt)]
    scores = [result.marks.score for result in counted if result.status == "graded"]
    print(f"\n{summary}." + (f" Mean score {statistics.mean(scores):.1f}." if scores[1:] else ""))
    print(f"Feedback pages are in {graded.assignment.folder / FOLDER}")


def print_changes(changes: Sequence[Change]) -> None:
    if changes:
        print(f"Regrading changed the result of {count(len(changes), 'student')}:\n")
        rows = [
            [c.after.shown, outcome(c.before), outcome(c.after), "; ".join(c.reasons)]
            for c in changes
        ]
        print_table(["student", "was", "now", "why"], rows)
        print()


def print_notes(notes: Sequence[str], *, stderr: bool = False) -> None:
    if notes:
        text = textwrap.indent(printable("\n".join(notes)), "  ")
        print(f"\nFor your attention:\n{text}", file=sys.stderr if stderr else sys.stdout)


def print_standing(assignment: Assignment, standing: Standing) -> None:
    print(printable(f"{standing.shown}: {outcome(standing)}"))
    print_notes(attention(assignment, [standing]))


def attention(
    assignment: Assignment,
    standings: Sequence[Standing],
    results: Sequence[Result] | None = None,
    limit: int | None = None,
) -> list[str]:
    """What the instructor should know of these students and `results`, by default those that
    count. Each list of who has no grade is cut to `limit` names.
    """
    if results is None:
        results = [each.result for each in standings if each.result]
    notes = [f"{r.student}: {note}" for r in results for note in r.notes]
    notes += [f"{r.student}: {r.message}" for r in results if r.status == "unreadable"]
    notes += [f"{each.shown}: {note}" for each in standings for note in each.notes]
    ungraded = defaultdict(list)
    for each in standings:
        ungraded[each.status].append(each.shown)
    for status, cause in _NO_GRADE.items():
        if names := ungraded.get(status):
            more = len(names) - len(names[:limit])
            notes.append(f"{cause}: {', '.join(names[:limit])}" + f", and {more} more" * bool(more))
    return list(
        dict.fromkeys(
            notes + _namesakes(assignment, standings) + _assumptions(assignment, standings)
        )
    )


def outcome(standing: Standing) -> str:
    if standing.score is None:
        return standing.status
    return f"{standing.score:g} of {standing.max_score:g}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _namesakes(assignment: Assignment, standings: Sequence[Standing]) -> list[str]:
    roster = assignment.roster
    return [
        f"{each.shown}: {each.name} may be {' or '.join(row.id for row in rows)}. "
        "`fitgrade settle --to` says who."
        for each in standings
        if roster and each.status == "review" and not roster.find(each.student)
        if (rows := roster.named(each.name))
    ]


def _assumptions(assignment: Assignment, standings: Sequence[Standing]) -> list[str]:
    return _untimed(assignment, standings) + _unstamped(assignment, standings)


def _unstamped(assignment: Assignment, standings: Sequence[Standing]) -> list[str]:
    """Without a roster or a stamp, the LMS's ID is all there is to tell the variant by."""
    if assignment.roster or not varies(assignment):
        return []
    students = [
        each.shown
        for each in standings
        if each.counted and "lms" in each.counted.arrival.origin and not each.counted.stamp
        if each.result and any(task.status == "failed" for task in each.result.marks.tasks)
    ]
    note = (
        f"No stamp, and points lost under the variant of the LMS's ID: {', '.join(students)}. If "
        "they started the kit with another ID, set `roster` in assignment.toml and grade again."
    )
    return [note] if students else []


def _untimed(assignment: Assignment, standings: Iterable[Standing]) -> list[str]:
    """Canvas gives no time either, but it flags those that are late."""
    policy = assignment.settings.policy
    untimed = [
        attempt
        for each in standings
        if (attempt := each.counted) and each.status in ("graded", "unmarked")
        if not attempt.submitted and attempt.arrival.origin.get("lms") != "canvas"
        if policy.lateness(attempt.received, attempt.students).days
    ]
    note = (
        f"No time is known for the work of {count(len(untimed), 'student')}, so it counts as on "
        "time. `fitgrade settle --time` gives a late one its time."
    )
    return [note] if untimed else []


def _final_fields(graded: Graded, student: str, attempt: Attempt) -> dict[str, Any]:
    fields = {
        "submitted": attempt.submitted,
        "counted": bool(graded.counted_for(student, attempt)),
        "final": None,
    }
    if standing := graded.standings.get(student):
        final = {
            "status": standing.status,
            "score": standing.score,
            "max_score": standing.max_score,
            "days_late": standing.lateness.days,
            "penalty": standing.lateness.penalty,
            "notes": standing.notes,
        }
        return fields | {"final": final}
    return fields


def _final(graded: Graded, attempt: Attempt, result: Result) -> str:
    """The final grade, where it is not just the attempt's own."""
    standing = graded.counted_for(attempt.students[0], attempt)
    if standing is None:
        return "not counted"
    if standing.overrides:
        return f"{outcome(standing)} (override)"
    if standing.status == "graded" and standing.lateness.days:
        return f"{outcome(standing)} ({count(standing.lateness.days, 'day')} late)"
    return "" if standing.status == result.status and not standing.written else outcome(standing)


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
