"""Matches the people that a download names to the rows of a roster or grade file."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fitgrade.autograder.assignment.roster import Roster, Student
from fitgrade.autograder.runtime.variant import canonical
from fitgrade.autograder.table import heading, words


@dataclass(frozen=True)
class Person:
    """A student or a group, as an LMS tells of them."""

    lms: str
    name: str = ""
    number: str = ""  # internal to the LMS: elsewhere it may be somebody's student number
    ids: tuple[str, ...] = ()  # login, student number or email, the best first

    def own_id(self, roster: Roster) -> str:
        """An ID for someone whom the roster lacks, which leads to nobody's row."""
        given = canonical(self.ids[0] if self.ids else self.number or self.name)
        return f"{self.lms}-{given}" if roster.find(given) else given


def match(
    people: Iterable[Person],
    roster: Roster,
    stamped_for: Callable[[Person], Iterable[str]] = lambda _: (),
) -> dict[Person, Student]:
    """Those who can be told for certain: by an ID, or by a name that only one person has.

    Among namesakes, the IDs stamped on the person's files decide.
    """
    unique = list(dict.fromkeys(people))
    found = {person: student for person in unique if (student := _by_id(person, roster))}
    taken = set(found.values())
    # A roster that has this LMS's IDs, and not this person's, lists a namesake at most.
    # Brightspace exports no such IDs, so there an instructor adds them only for namesakes.
    has_ids = ({person.lms for person in found} | ({roster.lms} & {"canvas"})) - {"brightspace", ""}
    guesses = {}
    for person in unique:
        if person not in found and person.lms not in has_ids:
            named = [student for student in _named(person, roster) if student not in taken]
            if len(named) > 1:
                owners = {roster.find(student_id) for student_id in stamped_for(person)}
                named = [student for student in named if student in owners]
            if len(named) == 1:
                guesses[person] = named[0]
    claims = Counter(guesses.values())
    return found | {person: student for person, student in guesses.items() if claims[student] == 1}


def members(person: Person, submitter: Student | None, roster: Roster) -> list[Student]:
    """The roster's members of the group that this name stands for, if it stands for one."""
    group = roster.members(person.name.split(" - ")[0])
    if submitter is None:
        return [] if person.lms == "canvas" else group
    return group if submitter in group and submitter not in _named(person, roster) else []


def _by_id(person: Person, roster: Roster) -> Student | None:
    if person.number and person.lms == roster.lms == "canvas":
        return roster.find_lms_id(person.number)
    for given in person.ids:
        student = roster.find(given)
        sure = student and ("@" in given or (given == person.ids[0] and given != student.lms_id))
        if student and (sure or _agree(person, student, roster)):
            return student
    for mailbox in (given.partition("@")[0] for given in person.ids if "@" in given):
        if (student := roster.find(mailbox)) and _agree(person, student, roster):
            return student
    student = roster.find_lms_id(person.number) or roster.find(person.number)
    if student and (group := roster.members(person.name)):  # only Canvas gives a member's number
        return student if person.lms == "canvas" and student in group else None
    if student and (person.name or roster.lms == person.lms) and _agree(person, student, roster):
        return student
    login, _, name = person.name.partition(" ")  # some sites give "mquill Mara Quill"
    student = roster.find(login)
    return student if student in roster.named(name) else None


def _agree(person: Person, student: Student, roster: Roster) -> bool:
    """Whether the names bear out an ID that could match by chance. Part of the name is enough."""
    if named := _named(person, roster):
        return student in named
    if not person.name or not student.name:
        return True
    parts = [heading(student.name), *(word for word in words(student.name) if len(word) > 2)]
    return any(part in heading(person.name) for part in parts)


def _named(person: Person, roster: Roster) -> list[Student]:
    return roster.named(person.name.split(" - ")[-1])  # Brightspace may put a group's name first
