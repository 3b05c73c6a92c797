"""The gradebook: attempts and results, the instructor's decisions, and the grades."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

from msgspec import structs

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.errors import UserError, unknown
from fitgrade.autograder.gradebook.attempts import AttemptStore, now
from fitgrade.autograder.gradebook.records import Attempt, Override, Standing
from fitgrade.autograder.gradebook.standing import Decisions, standing, task_maxima


class Gradebook(AttemptStore):
    """`Gradebook(assignment, path=None)` opens or creates DIR/gradebook.sqlite, or `path`.

    Any number of threads, forks and processes may use one at once, and there is nothing to close.
    A student may be named by any of their IDs. After assignment.toml or the roster is edited,
    load the assignment and open the gradebook again. Bad input raises UserError. For example:

        attempt = book.add(Submission((student,), name, lambda: files, submitted=now))
        result = grader.grade(book.submission(attempt), shared_stamp=attempt.shared_stamp)
        book.save(attempt, result)
        book.standing(student).score
    """

    def standing(self, student: str) -> Standing:
        """It reads this student's rows alone."""
        return self._standings(student)[0]

    def standings(self) -> list[Standing]:
        """By ID: everyone on the roster, or with an attempt or an override.

        Those whose results are stale are `pending` and have no score, so call
        `regrade.grade_pending` first.
        """
        return self._standings(None)

    def standings_before_regrade(self) -> list[Standing]:
        """As they would be with each attempt's `replaced` result."""
        return self._standings(None, replaced=True)

    def extended(self) -> Assignment:
        """The assignment, with the extensions of `set_extension` added to its policy.

        Use this one for deadlines and for all that students see, as in `Result.for_student`.
        """
        with self._database.reading() as db:
            return self._extended(db)

    def set_extension(self, student: str, until: datetime | None) -> None:
        """It takes the place of the student's extension in assignment.toml. None removes it."""
        policy, student = self.assignment.settings.policy, self.known(student)
        if until and not policy.due:
            raise UserError("An extension needs `policy.due` in assignment.toml.")
        with self._database.writing() as db:
            db.executemany("DELETE FROM extensions WHERE student = ?", zip(self._all_ids(student)))
            if until:
                row = student, policy.zoned(until).isoformat()
                db.execute("INSERT INTO extensions VALUES (?, ?)", row)

    def set_override(self, student: str, score: float, reason: str, task: str = "") -> None:
        """Set one task's score, before any late penalty, or without `task` the final score.

        The final score needs no hand-in, and holds whatever else is in the way of a grade.
        """
        student = self.known(student)
        maxima = task_maxima(self.assignment, student, self.standing(student).result)
        if task not in maxima:
            raise UserError(f"For {student}: {unknown('task', task, filter(None, maxima))}")
        if not 0 <= score <= maxima[task]:
            raise UserError(f"The score must be from 0 to {maxima[task]:g}, not {score:g}.")
        if not reason.strip():
            raise UserError("An override needs a reason.")
        with self._database.writing() as db:
            self._delete_override(db, student, task)
            row = student, task, score, maxima[task], reason.strip(), now()
            db.execute("INSERT INTO overrides VALUES (?, ?, ?, ?, ?, ?)", row)

    def remove_override(self, student: str, task: str = "") -> None:
        student = self.known(student)
        with self._database.writing() as db:
            if not self._delete_override(db, student, task):
                what = f"the task '{task}'" if task else "the final score"
                raise UserError(f"{student} has no override of {what}.")

    def set_written(self, marks: Iterable[tuple[str, str, str, float | None, str]]) -> None:
        """Each is (student, question, `answer_id`, score, comment)."""
        with self._database.writing() as db:
            db.executemany("INSERT OR REPLACE INTO written VALUES (?, ?, ?, ?, ?)", marks)

    def settle(
        self,
        student: str,
        *,
        variant: Literal["submitter", "stamp"] | None = None,
        to: str | None = None,
        submitted: datetime | None = None,
        discard: bool = False,
    ) -> list[Attempt]:
        """Decide about the attempt that the student's standing rests on. Returns those changed.

        `variant` accepts a review under that variant, and `to` gives the attempt to another
        student, which makes it stale. Both also cover the student's other attempts that are
        in review with the same stamp. `submitted` sets its time. `discard` stops it counting,
        and any later decision brings it back.
        """
        own = self.standing(self.known(student))
        if not own.attempts:
            raise UserError(f"{own.student} has handed in nothing.")
        counted = own.counted or own.attempts[-1]
        if variant:
            _check_variant(counted, variant, moving=bool(to))
        owner = to and self.known(to, new=True)
        settled = []
        with self._database.writing() as db:
            for attempt in self._load(db, own.student):
                alike = _in_review(attempt) and attempt.stamp == counted.stamp
                if attempt.id != counted.id and not (alike and (variant or to)):
                    continue
                old = attempt.settlement
                new = replace(old, variant=variant or (None if to else old.variant))
                if owner:
                    new = replace(new, given_to=self._given(attempt, own.student, owner))
                if attempt.id == counted.id:
                    new = replace(new, submitted=submitted or old.submitted, discarded=discard)
                self._settle(db, attempt, new)
                settled.append(attempt)
        return settled

    def mark_revealed(self) -> None:
        """Say that students can now see their marks for data questions."""
        with self._database.writing() as db:
            db.execute("INSERT OR IGNORE INTO events VALUES ('revealed', ?)", [now()])

    def known(self, any_id: str, *, new: bool = False) -> str:
        """The ID of a student on the roster or, unless `new`, of one who has handed in."""
        roster, student = self.assignment.roster, self.student_id(any_id)
        if roster.find(student) if roster else new:
            return student
        ids = [each for row in roster.students for each in row.ids] if roster else []
        if not new:
            if self.attempts(student):
                return student
            ids += {each for attempt in self.attempts() for each in attempt.students}
        raise UserError(unknown("student", any_id, ids))

    def _given(self, attempt: Attempt, student: str, owner: str) -> dict[str, str]:
        given = attempt.settlement.given_to
        arrived = attempt.arrival.students
        return given | {s: owner for s in arrived if self.student_id(given.get(s, s)) == student}

    def _delete_override(self, db: sqlite3.Connection, student: str, task: str) -> int:
        rows = [(each, task) for each in self._all_ids(student)]
        return db.executemany("DELETE FROM overrides WHERE student = ? AND task = ?", rows).rowcount

    def _extended(self, db: sqlite3.Connection) -> Assignment:
        rows = db.execute("SELECT student, until FROM extensions")
        granted = {self.student_id(s): datetime.fromisoformat(until) for s, until in rows}
        if not granted:
            return self.assignment
        settings = self.assignment.settings
        settings = structs.replace(settings, policy=settings.policy.extended(granted))
        return replace(self.assignment, settings=settings)

    def _standings(self, student: str | None, *, replaced: bool = False) -> list[Standing]:
        with self._database.reading() as db:
            assignment, attempts = self._extended(db), self._load(db, student)
            decisions = self._decisions(db, student)
            event = db.execute("SELECT time FROM events WHERE name = 'revealed'").fetchone()
        revealed = datetime.fromisoformat(event[0]) if event else None
        by_student = defaultdict(list)
        for attempt in attempts:
            if replaced and attempt.replaced:
                attempt = replace(attempt, result=attempt.replaced)
            for member in attempt.students:
                by_student[member].append(attempt)
        if student is None:
            listed = {row.id for row in assignment.roster.students} if assignment.roster else set()
            listed |= {s for a in attempts if not a.settlement.discarded for s in a.students}
            students = sorted(listed | {s for s, own in decisions.items() if own.overrides})
        else:
            students = [self.student_id(student)]
        return [standing(assignment, s, by_student[s], decisions[s], revealed) for s in students]

    def _decisions(self, db: sqlite3.Connection, student: str | None) -> dict[str, Decisions]:
        def rows(table: str) -> list[Any]:
            if student is None:
                return db.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()
            ids = self._all_ids(student)
            query = f"SELECT * FROM {table} WHERE student IN ({', '.join('?' * len(ids))})"
            return db.execute(f"{query} ORDER BY rowid", ids).fetchall()

        decisions: dict[str, Decisions] = defaultdict(Decisions)
        for who, task, score, maximum, reason, made in rows("overrides"):
            override = Override(task, score, maximum, reason, datetime.fromisoformat(made))
            decisions[self.student_id(who)].overrides[task] = override
        for who, question, answer, score, comment in rows("written"):
            decisions[self.student_id(who)].marks[question, answer] = score, comment
        return decisions


def _in_review(attempt: Attempt) -> bool:
    """Now, or until the instructor chose a variant."""
    held = attempt.result and attempt.result.status == "review"
    return bool(held or attempt.settlement.variant)


def _check_variant(attempt: Attempt, variant: str, *, moving: bool) -> None:
    whose = f"The hand-in of {attempt.students[0]}"
    if attempt.result and attempt.result.fault:
        raise UserError(f"{whose} made the grader fail. Regrade it, or set an override.")
    if not moving and not _in_review(attempt):
        raise UserError(f"{whose} is not held for review.")
    if variant == "stamp" and not attempt.stamp:
        raise UserError(f"{whose} has no stamp.")
