"""Plain folders of hand-ins, in which each file or folder is named after its student."""

import re
from collections import defaultdict
from functools import partial

from fitgrade.autograder.assignment.roster import Roster, Student
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.lms.archive import Item, read_items
from fitgrade.autograder.runtime.source import KIT_SUPPORT
from fitgrade.autograder.runtime.variant import canonical

_CODE = r"\.(?:py|ipynb|zip)"
_DOCUMENT = r"\.(?:txt|json|pdf|html?|md|docx?|odt|rtf|r|rmd|qmd|rar|7z|tgz|tar(?:\.gz)?)"
_DATA = r"\.(?:csv|tsv|xlsx?|npy|npz|png|jpe?g|svg|toml|ya?ml)"
_COPY = r"(?: ?\(\d+\)|(?: -)? copy(?: \d+)?|-copy\d+)"
# Only known endings go, since an ID may hold dots.
_ENDING = re.compile(rf"(?<=.)(?:{_COPY}|{_CODE}){{0,6}}(?:{_DOCUMENT}|{_DATA})?$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"\.(?!\.$).*|~\$.*|__macosx|__pycache__|thumbs\.db|desktop\.ini", re.IGNORECASE
)
_PAPERWORK = re.compile(rf"(readme|index|requirements){_DOCUMENT}|.*{_DATA}", re.IGNORECASE)
_PROJECT_MARKS = {"check.py", KIT_SUPPORT, ".OTTER_LOG", "__zip_filename__"}
_MAX_MODULES = 8  # in one student's project


def submissions(items: list[Item], roster: Roster) -> list[Submission]:
    """One for each student, from all the items that bear any of their IDs."""
    by_student = defaultdict(list)
    for item in items:
        student = _student(item, roster)
        by_student[student.id if student else canonical(stem(item))].append(item)
    return [
        submission(student if roster.find(student) else stem(own[0]), own, roster)
        for student, own in by_student.items()
        if roster.find(student) or not all(map(_is_paperwork, own))
    ]


def submission(student_id: str, items: list[Item], roster: Roster) -> Submission:
    student = roster.find(student_id)
    files = [("" if item.is_dir and len(items) == 1 else item.name, item) for item in items]
    return Submission(
        students=(student.id if student else canonical(student_id),),
        file=", ".join(item.name for item in items),
        read=partial(read_items, files),
        name=student.name if student else "",
        origin={} if student or student_id == canonical(student_id) else {"written": student_id},
    )


def stem(item: Item) -> str:
    """`ada (1).ipynb` and `ada.py.txt` give `ada`."""
    return _ENDING.sub("", item.name, count=1).strip() or item.name


def visible(items: list[Item]) -> list[Item]:
    return [item for item in items if not _CLUTTER.fullmatch(item.name)]


def work(items: list[Item]) -> list[Item]:
    """The items that could be hand-ins: no README, roster or data file."""
    return [item for item in visible(items) if not _is_paperwork(item)]


def known(items: list[Item], roster: Roster) -> set[Student]:
    return {student for item in items if (student := _student(item, roster))}


def is_project(given: Item, content: list[Item], roster: Roster, assignment: str) -> bool:
    """Whether a folder or zip with this content is one student's own, rather than a class."""
    items = work(content)
    students = known(items, roster)
    if len(students) > 1:
        return False
    if any(item.name in _PROJECT_MARKS or item.name.endswith(".otter") for item in content):
        return True
    if students:
        return False
    if _student(given, roster):
        return True
    stems = {canonical(stem(item)) for item in items}
    if len(stems) <= 1:  # a class of one is likely in a folder, but not in a zip
        return not given.is_dir or stems == {canonical(assignment)}
    if len(stems) > _MAX_MODULES:
        return False
    code = "\n".join(item.preview() for item in items if re.search(r"\.(py|ipynb)$", item.name))
    imported = set(re.findall(r'(?m)^[ "]*(?:import|from) +(\w+)', code.casefold()))
    return len(stems - imported) == 1


def _student(item: Item, roster: Roster) -> Student | None:
    name = stem(item)
    named = roster.named(name) if re.search(r"[ _,]", name) else []
    return roster.find(name) or (named[0] if len(named) == 1 else None)


def _is_paperwork(item: Item) -> bool:
    return not item.is_dir and bool(_PAPERWORK.fullmatch(item.name))
