"""One assignment in one course: its own gradebook, and who is who in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timezone

from fitgrade.autograder.gradebook.book import Gradebook
from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.web.served import Served, own_id
from fitgrade.autograder.web.state import State

FOLDER = "courses"
HERE = "course = ? AND assignment = ?"  # with `Course.key`


@dataclass(frozen=True)
class Member:
    sub: str  # the platform's ID for the person
    student: str  # the gradebook's
    name: str


class Course(Gradebook):
    """It lists only those who have launched here, since a roster may span several courses."""

    def __init__(self, state: State, served: Served, course_id: str) -> None:
        assignment = served.assignment
        super().__init__(assignment, assignment.folder / FOLDER / f"{course_id}.sqlite")
        self.served, self._state, self.key = served, state, (course_id, assignment.name)
        row = state.run(f"SELECT * FROM courses WHERE {HERE}", *self.key)[0]
        self.issuer: str = row["issuer"]
        self.client_id: str = row["client_id"]
        self.title: str = row["title"]
        self._has_closed = bool(row["has_closed"])

    def members(self) -> list[Member]:
        return self._members("1")

    def member(self, sub: str) -> Member | None:
        return next(iter(self._members("sub = ?", sub)), None)

    def enrol(self, sub: str, name: str, ids: Iterable[str] = ()) -> Member:
        """The first launch fixes a person's ID, and with it their variant. They get the roster's
        row if `ids` point to just one, and nobody else has it.
        """
        roster = self.assignment.roster
        assert roster
        rows = [row for row in set(map(roster.find, ids)) if row and row in roster.students]
        with self._state.transaction():
            student = own_id(self.issuer, self.client_id, sub)
            if len(rows) == 1 and not self.members_known_as(rows[0].id):
                student = rows[0].id
            query = """INSERT INTO members VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (course, assignment, sub)
                DO UPDATE SET name = excluded.name WHERE name != excluded.name"""
            self._state.run(query, *self.key, sub, student, name)
            return self._members("sub = ?", sub)[0]

    def standing(self, student: str) -> Standing:
        return _named(super().standing(student), *self.members_known_as(student))

    def standings(self) -> list[Standing]:
        found = {each.student: each for each in super().standings()}
        own = super().standing
        listed = [_named(found.get(m.student) or own(m.student), m) for m in self.members()]
        return sorted(listed, key=lambda each: (each.name.casefold(), each.student))

    def is_closed(self) -> bool:
        closed = self.extended().settings.policy.is_closed(datetime.now(timezone.utc))
        if closed and not self._has_closed:
            self._state.run(f"UPDATE courses SET has_closed = 1 WHERE {HERE}", *self.key)
            self._has_closed = True
        return closed

    def released(self, standing: Standing) -> float | None:
        """The score that the student, and so the LMS, may know now. An extension granted after
        the close takes the data questions' marks from nobody else.
        """
        if standing.score != standing.open_score and (self._has_closed or self.is_closed()):
            close = self.extended().settings.policy.close([standing.student])
            if close and close < datetime.now(timezone.utc):
                return standing.score
        return standing.open_score

    def members_known_as(self, student: str) -> list[Member]:
        ids = self._all_ids(student)
        return self._members(f"student IN ({', '.join('?' * len(ids))})", *ids)

    def _members(self, where: str, *values: str) -> list[Member]:
        query = f"SELECT sub, student, name FROM members WHERE {HERE} AND {where}"
        rows = self._state.run(query, *self.key, *values)
        return [Member(sub, self.student_id(student), name) for sub, student, name in rows]


def _named(standing: Standing, *members: Member) -> Standing:
    name = next((member.name for member in members), "")
    return replace(standing, name=name or standing.name or standing.student)
