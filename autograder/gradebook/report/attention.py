"""What the instructor still has to do, each with the command that does it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.runtime.present import printable


@dataclass(frozen=True)
class Item:
    student: str
    detail: str = ""
    commands: Sequence[str] = ()  # alternatives, to be run in the assignment's folder


@dataclass(frozen=True)
class Concern:
    title: str
    advice: str
    commands: Sequence[str] = ()  # those that serve for all of its items
    items: list[Item] = field(default_factory=list)


_KINDS: dict[str, tuple[str, str, Sequence[str]]] = {
    "pending": (
        "Awaiting grading",
        "These are new, or something that their result depends on has changed.",
        ["fitgrade regrade ."],
    ),
    "fault": (
        "The grader failed",
        "This is not the student's fault. Grade again, or set a score.",
        ["fitgrade regrade ."],
    ),
    "review": ("Held for review", "No grade is exported until you choose a variant.", []),
    "unlisted": (
        "Not on the roster",
        "Add them to the roster, give the hand-in to its owner, or discard it.",
        [],
    ),
    "unreadable": ("Unreadable", "Grade a readable copy, or set a score.", []),
    "undated": ("Late by an unknown time", "The grade depends on when it came.", []),
    "late": (
        "After the close",
        "Add an extension to `policy.extensions` in assignment.toml, or set a score.",
        [],
    ),
    "unmarked": (
        "Written answers to mark",
        "Write the sheet, fill in its marks, and merge it.",
        ["fitgrade written . --out marks.csv", "fitgrade written . --marks marks.csv"],
    ),
    "missing": (
        "No hand-in",
        "Their grade stays blank until they hand in, or you set one.",
        ['fitgrade override . STUDENT 0 --reason "No hand-in"'],
    ),
    "copies": ("Second copies", "The better copy counts. To count another, grade it alone.", []),
    "notes": ("Worth a look", "None of these holds back a grade.", []),
}


def concerns(assignment: Assignment, standings: Sequence[Standing]) -> list[Concern]:
    """The most pressing first."""
    found = {kind: Concern(*texts) for kind, texts in _KINDS.items()}
    for standing in standings:
        for kind, notes in _causes(assignment, standing):
            detail = printable("\n".join(notes))
            found[kind].items.append(Item(standing.student, detail, _commands(kind, standing)))
    return [concern for concern in found.values() if concern.items]


def _causes(assignment: Assignment, standing: Standing) -> Iterator[tuple[str, list[str]]]:
    result, status = standing.result, standing.status
    notes = list(standing.notes)
    if standing.counted and standing.counted.stale:
        yield "pending", []
    if result and result.status == "graded":
        if result.notes:  # all that the engine notes of a graded hand-in
            yield "copies", [f"{result.marks.file} scores {result.marks.score:g}.", *result.notes]
    elif result and status != "graded":
        notes = (result.notes or [result.message] * bool(result.message)) + notes

    if result and status == "review":
        unlisted = assignment.roster and not assignment.roster.find(standing.student)
        yield "fault" if result.fault else "unlisted" if unlisted else "review", notes
    elif status in ("unreadable", "undated", "late"):
        yield status, notes
    else:
        if status in ("unmarked", "missing"):
            yield status, []
        if notes:
            yield "notes", notes


def _commands(kind: str, standing: Standing) -> list[str]:
    student = standing.student

    def command(name: str, options: str, *more: str) -> str:
        words = shlex.join([".", student, *more])
        if student.startswith("-"):  # or it would be read as an option
            return f"fitgrade {name} {options} -- {words}"
        return f"fitgrade {name} {words} {options}"

    override = command("override", "--reason TEXT", "SCORE")
    grade = f"fitgrade grade . FILE --student={shlex.quote(student)}"
    stamped = standing.result and standing.result.as_stamped
    variants = ["submitter", "stamp"] if stamped else ["submitter"]
    return {
        "fault": [override],
        "review": [command("settle", f"--variant {variant}") for variant in variants],
        "unlisted": [command("settle", "--to ID"), command("settle", "--discard")],
        "unreadable": [grade, override],
        "undated": [command("settle", '--time "YYYY-MM-DD HH:MM"')],
        "late": [override],
        "copies": [grade],
    }.get(kind, [])
