"""Decides which variant a hand-in answers, from its submitter, its stamp and the roster."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.runtime.variant import Stamp


@dataclass(frozen=True)
class Identity:
    codes: list[str]  # the variants that may serve; the best counts
    doubt: str = ""  # why the instructor must look at it
    stamped: str | None = None  # in doubt: the other variant, whose score is shown too


def identify(
    assignment: Assignment, students: Sequence[str], stamp: Stamp | None, shared_stamp: bool
) -> Identity:
    roster = assignment.roster
    issued = list(dict.fromkeys(assignment.codes(student)[0] for student in students))
    unlisted = roster is not None and roster.find(students[0]) is None
    doubt = f"'{students[0]}' is not on the roster." if unlisted else ""
    if stamp is None:
        return Identity(issued, doubt)
    if owns(assignment, students, stamp):
        return Identity([stamp.code], doubt)
    if stamp.code not in assignment.codes(stamp.student):
        doubt = "The file's stamp was edited, or is from another assignment."
    elif roster is not None:
        whom = "" if roster.find(stamp.student) else ", who is not on the roster"
        doubt = f"{doubt} The file is stamped for '{stamp.student}'{whom}.".strip()
    elif shared_stamp:
        doubt = f"The file is stamped for '{stamp.student}', and so is another hand-in."
    else:
        return Identity([stamp.code])  # the LMS may know the student by another ID
    return Identity(issued, doubt, stamp.code)


def owns(assignment: Assignment, students: Sequence[str], stamp: Stamp) -> bool:
    return any(stamp.code in assignment.codes(student) for student in students)


def shared_stamps(stamps: Iterable[tuple[Sequence[str], Stamp | None]]) -> set[str]:
    """The codes that are stamped on the hand-ins of several submitters or groups."""
    holders: dict[str, list[set[str]]] = defaultdict(list)
    for students, stamp in stamps:
        if stamp:
            holders[stamp.code].append(set(students))
    return {code for code, groups in holders.items() if not set.intersection(*groups)}
