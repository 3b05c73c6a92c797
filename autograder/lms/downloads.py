"""Finds the submissions in files, folders, zips and the bulk downloads of an LMS."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from fitgrade.autograder.assignment.roster import Roster, Student
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.grading.handins import unpack
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.lms import (
    blackboard,
    brightspace,
    canvas,
    gradescope_download,
    moodle,
    plain,
)
from fitgrade.autograder.lms.archive import Item, decodable, read_items
from fitgrade.autograder.lms.formats import Attempt
from fitgrade.autograder.lms.people import Person, match, members
from fitgrade.autograder.runtime.source import Unreadable
from fitgrade.autograder.runtime.variant import canonical, read_stamp

# Canvas comes last, since its names are the least distinctive.
_SYSTEMS = (gradescope_download, moodle, blackboard, brightspace, canvas)
_MAX_WRAPPERS = 4
_MAX_NAME = 500  # no LMS writes a longer one


def find_submissions(
    paths: Sequence[Path], roster: Roster | None, student: str | None = None, assignment: str = ""
) -> list[Submission]:
    """Every attempt in `paths`, ordered by student, then time.

    With `student`, all of it is that student's one hand-in. `assignment` is the name of the files
    that students were issued: it tells `ada/hw1.py` from a class with one student called hw1.
    """
    roster = roster or Roster([])
    given = [_item(path) for path in dict.fromkeys(paths)]
    if student is not None:
        if not canonical(student):
            raise UserError("the student ID is empty")
        return [plain.submission(student, given, roster)]
    listings = []
    siblings = defaultdict(list)  # hand-ins given one by one, as a shell expands `folder/*`
    for item in given:
        if (listing := _class_inside(item, roster, assignment)) is not None:
            listings.append(listing)
        else:
            siblings[item.path.parent].append(item)
    found, attempts = [], []
    for folder, items in siblings.items():
        if {canonical(plain.stem(item)) for item in items} != {canonical(assignment)}:
            listings.append(items)
        elif len(siblings) > 1:
            found.append(plain.submission(decodable(folder.name), items, roster))
        else:  # the name of the issued file says nothing of whose it is
            owner = next(_stamped_for([[(item.name, item) for item in items]]), assignment)
            found.append(plain.submission(owner, items, roster))
    for listing in listings:
        recognised = _attempts(listing, roster)
        attempts += recognised
        used = {item for attempt in recognised for item in attempt.items}
        found += plain.submissions([item for item in listing if item not in used], roster)
    by_person = defaultdict(list)
    for attempt in attempts:
        for person in attempt.people:
            by_person[person].append(attempt.files)
    students = match(by_person, roster, lambda person: _stamped_for(by_person[person]))
    found += [_submission(attempt, students, roster) for attempt in attempts]
    if not found:
        raise UserError(f"{', '.join(map(str, paths))}: found no hand-ins")
    return sorted(
        found, key=lambda s: (s.students[0], s.submitted.timestamp() if s.submitted else 0)
    )


def _item(path: Path) -> Item:
    if not path.exists():
        raise UserError(f"{path}: no such file or folder")
    name = Path(os.path.abspath(path)).name  # noqa: PTH100 (a link keeps its own name)
    return Item(decodable(name), path.is_dir(), path.resolve())


def _class_inside(given: Item, roster: Roster, assignment: str) -> list[Item] | None:
    """The items of the class that `given` holds, or None if it is itself a hand-in."""
    folder = given.opened()
    if folder is None or (given.is_dir and _attempts([given], roster)):
        return None
    levels = list(_levels(folder))
    for inner, content in levels:
        if roster.find(inner.name):  # a student's own file names speak for nobody else
            break
        if _attempts(items := plain.visible(content), roster):
            return items
    if not given.is_dir and _attempts([given], roster):
        return None
    content = levels[0][1]
    for inner, inside in levels[1:]:  # a lone folder is a wrapper, or the only student
        repeats_name = canonical(inner.name) in (canonical(given.name), canonical(assignment))
        is_wrapper = repeats_name or not given.is_dir or plain.known(inside, roster)
        if plain.known([inner], roster) or not is_wrapper:
            break
        content = inside
    return None if plain.is_project(given, content, roster, assignment) else plain.visible(content)


def _levels(folder: Item) -> Iterator[tuple[Item, list[Item]]]:
    """The folder with its content, then each folder or zip that is all the work in the last."""
    inner: Item | None = folder
    for _ in range(_MAX_WRAPPERS):
        if inner is None:
            return
        content = inner.children()
        yield inner, content
        work = plain.work(content)
        inner = work[0].opened() if len(work) == 1 else None


def _attempts(items: list[Item], roster: Roster) -> list[Attempt]:
    """What the first LMS that recognises these names makes of them."""
    items = [i for i in items if len(i.name) <= _MAX_NAME and not roster.find(plain.stem(i))]
    return next(filter(None, (system.attempts(items, roster) for system in _SYSTEMS)), [])


def _stamped_for(attempts: Sequence[Sequence[tuple[str, Item]]]) -> Iterator[str]:
    for files in attempts:
        with suppress(Unreadable):
            for data in unpack(read_items(files)).values():
                if stamp := read_stamp(data.decode(errors="replace")):
                    yield stamp.student


def _submission(attempt: Attempt, students: dict[Person, Student], roster: Roster) -> Submission:
    names: dict[str, str] = {}  # by student ID, the submitter first
    people = []
    for person in attempt.people:
        student = students.get(person)
        group = members(person, student, roster)
        if student or not group:
            own_id = student.id if student else person.own_id(roster)
            names[own_id] = (student.name if student else "") or person.name
            people.append(
                {
                    "student": own_id,
                    "name": person.name,
                    "number": person.number,
                    "ids": [*person.ids],
                }
            )
        names |= {member.id: member.name for member in group}
    shown = [item.name for _, item in attempt.files] or [item.name for item in attempt.receipts]
    entry = attempt.entry or shown[0]
    origin = {"lms": attempt.people[0].lms, "entry": entry, "feedback": attempt.feedback}
    return Submission(
        students=tuple(names),
        file=", ".join(shown) or entry,
        read=partial(read_items, attempt.files),
        name=next(iter(names.values())),
        submitted=attempt.submitted,
        late=attempt.late,
        origin={**origin, "people": people},
    )
