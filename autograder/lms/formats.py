"""What each LMS's module reports about a download and about a grade file."""

from dataclasses import dataclass, field
from datetime import datetime

from fitgrade.autograder.lms.archive import Item
from fitgrade.autograder.lms.people import Person


@dataclass
class Attempt:
    people: list[Person]  # the submitter first
    # The student's own name for each file; "" for a folder whose content is the hand-in.
    files: list[tuple[str, Item]] = field(default_factory=list)
    receipts: list[Item] = field(default_factory=list)  # written by the LMS, not by the student
    submitted: datetime | None = None
    late: bool = False
    feedback: str = ""  # the name under which the LMS takes a feedback page back
    entry: str = ""  # the name to show, where no file or receipt gives one

    @property
    def items(self) -> list[Item]:
        return [item for _, item in self.files] + self.receipts


@dataclass(frozen=True)
class GradeColumn:
    index: int
    title: str
    maximum: float | None  # None if the file does not say


@dataclass(frozen=True)
class Layout:
    lms: str
    columns: list[GradeColumn]
    comments: int | None = None  # the column, whose text the LMS shows as HTML
    comment_format: int | None = None
    locked: frozenset[int] = frozenset()  # rows whose grade the LMS will not change
    notes: tuple[str, ...] = ()
