"""Stores attempts with their files and results, and reads them back."""

import json
import sqlite3
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

import msgspec

from fitgrade.autograder.assignment.folder import Assignment
from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.basis import Basis
from fitgrade.autograder.gradebook.database import Database
from fitgrade.autograder.gradebook.intake import Parcel, batches
from fitgrade.autograder.gradebook.records import Arrival, Attempt, Settlement
from fitgrade.autograder.grading.identity import owns, shared_stamps
from fitgrade.autograder.grading.record import Result
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.runtime.source import Unreadable
from fitgrade.autograder.runtime.variant import Stamp, canonical

FILE = "gradebook.sqlite"

_SELECT = """
SELECT id, content, submitted, received, arrival, settlement,
       basis, stamp_student, stamp_code, result, replaced
FROM attempts LEFT JOIN results ON attempt = id WHERE {} ORDER BY position
"""
_NEXT = "(SELECT coalesce(max(position), 0) + 1 FROM attempts)"


class AttemptStore:
    """The part of `Gradebook` that holds attempts and results."""

    def __init__(self, assignment: Assignment, path: Path | None = None) -> None:
        self.assignment = assignment
        self._database = Database(path or assignment.folder / FILE)
        self._basis = Basis(assignment)

    def student_id(self, any_id: str) -> str:
        """The one ID under which a student is shown."""
        row = self.assignment.roster and self.assignment.roster.find(any_id)
        return row.id if row else canonical(any_id)

    def add(self, submission: Submission, *, limited: bool = False) -> Attempt:
        """Store an attempt with its files. They are on disk when this returns.

        The same student, files and time are the same attempt. With `limited`, one beyond the
        policy's `max_attempts` raises UserError.
        """
        parcel = Parcel.read(submission)
        with self._database.writing() as db:
            attempt_id = self._put(db, parcel)
            self._make_last(db, attempt_id, submission.students[0])
            attempts = self._load(db, submission.students[0])
            limit = self.assignment.settings.policy.max_attempts
            if limited and limit and _used(attempts) > limit:
                raise UserError(f"No attempts are left: the limit is {limit}.")
            return self._attempts(db, "id = ?", [attempt_id])[0]

    def add_all(self, submissions: Sequence[Submission]) -> list[int]:
        """Like `add`, for a class. Returns the attempts' IDs."""
        ids = []
        for batch in batches(submissions):
            with self._database.writing() as db:
                ids += [self._put(db, parcel) for parcel in batch]
        together = set(ids)
        with self._database.writing() as db:
            for submission, attempt_id in zip(submissions, ids, strict=True):
                self._make_last(db, attempt_id, submission.students[0], together)
        return ids

    def attempts(self, student: str | None = None) -> list[Attempt]:
        """Everyone's attempts, or one student's with those of their groups, by arrival."""
        with self._database.reading() as db:
            return self._load(db, student)

    def attempt(self, attempt_id: int) -> Attempt | None:
        with self._database.reading() as db:
            return next(iter(self._attempts(db, "id = ?", [attempt_id])), None)

    def attempts_left(self, student: str) -> int | None:
        """None if there is no limit. An unreadable hand-in uses up no attempt."""
        limit = self.assignment.settings.policy.max_attempts
        return limit and max(0, limit - _used(self.attempts(student)))

    def pending(self, *, retry: bool = True) -> list[Attempt]:
        """The attempts that lack a current result. It reads the whole gradebook.

        A result with `fault` or `stalled` is never current, so a loop that runs until nothing is
        pending passes `retry=False`, which leaves those out.
        """
        return [each for each in self.attempts() if each.stale or (retry and not each.current)]

    def files(self, attempt: Attempt) -> dict[str, bytes]:
        """As they were handed in. Raises `Unreadable` if they could not be read then."""
        if attempt.arrival.refusal:
            raise Unreadable(attempt.arrival.refusal)
        with self._database.reading() as db:
            query = "SELECT name, data FROM files WHERE content = ? ORDER BY rowid"
            return dict(db.execute(query, [attempt.content]))

    def submission(self, attempt: Attempt) -> Submission:
        """For `grader.grade(book.submission(attempt), shared_stamp=attempt.shared_stamp)`."""
        arrival, read = attempt.arrival, partial(self.files, attempt)
        return Submission(attempt.students, arrival.file, read, arrival.name, attempt.submitted)

    def save(self, attempt: Attempt, result: Result) -> None:
        """Store the result of grading `attempt`, as it was when it was read.

        Without a roster, its stamp may prove to be shared. That makes this attempt or other
        students' stale, so look for `stale` afterwards.
        """
        self.save_all([(attempt, result)])

    def save_all(self, graded: Iterable[tuple[Attempt, Result]]) -> None:
        rows = []
        for attempt, result in graded:
            # Of several copies another may win once the stamp is in doubt. The doubt must stay.
            stamp = attempt.stamp if attempt.shared_stamp else result.stamp
            basis = self._basis.of(attempt.students, stamp, attempt.shared_stamp)
            student, code = (stamp.student, stamp.code) if stamp else (None, None)
            student = student and student.encode(errors="replace").decode()
            rows.append((attempt.id, basis, student, code, encode(result)))
        with self._database.writing() as db:
            db.executemany(
                """INSERT INTO results VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT (attempt) DO UPDATE
                SET basis = excluded.basis, stamp_student = excluded.stamp_student,
                    stamp_code = excluded.stamp_code, result = excluded.result,
                    replaced = nullif(coalesce(replaced, result), excluded.result)""",
                rows,
            )

    def forget_replaced(self, attempts: Iterable[Attempt]) -> None:
        """Say that the instructor has been shown how these attempts' results changed."""
        if ids := [(attempt.id,) for attempt in attempts if attempt.replaced]:
            with self._database.writing() as db:
                db.executemany("UPDATE results SET replaced = NULL WHERE attempt = ?", ids)

    def _settle(self, db: sqlite3.Connection, attempt: Attempt, settlement: Settlement) -> None:
        query = "UPDATE attempts SET settlement = ? WHERE id = ?"
        db.execute(query, [encode(settlement), attempt.id])
        _add_members(db, attempt.id, settlement.given_to.values())

    def _all_ids(self, student: str) -> list[str]:
        """Rows keep the ID they were stored under, though a roster may be added or changed."""
        row = self.assignment.roster and self.assignment.roster.find(student)
        return [row.id, *row.ids] if row else [canonical(student)]

    def _put(self, db: sqlite3.Connection, parcel: Parcel) -> int:
        arrival, entry = parcel.arrival, parcel.arrival.origin.get("entry")
        if known := self._find(db, parcel):
            attempt_id, old = known
            if "lms" not in arrival.origin:  # a loose copy says less than the download did
                return attempt_id
            # These files were once in on time, or the LMS has since granted an extension.
            arrival = replace(arrival, late=arrival.late and (old.late or "lms" not in old.origin))
            if arrival == old:
                return attempt_id
            query = "UPDATE attempts SET arrival = ?, entry = ? WHERE id = ?"
            db.execute(query, [encode(arrival), entry, attempt_id])
        else:
            values = [parcel.content, parcel.submitted, now(), entry, encode(arrival)]
            cursor = db.execute(
                f"INSERT INTO attempts VALUES (NULL, ?, ?, ?, {_NEXT}, ?, ?, '{{}}')", values
            )
            attempt_id = cursor.lastrowid or 0
            files = [(parcel.content, name, data) for name, data in parcel.files.items()]
            db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", files)
        _add_members(db, attempt_id, map(canonical, arrival.students))
        return attempt_id

    def _find(self, db: sqlite3.Connection, parcel: Parcel) -> tuple[int, Arrival] | None:
        """The same attempt: by its student, or by its name in the download, since a corrected
        roster can lead that to another ID.
        """
        ids, entry = self._all_ids(parcel.arrival.students[0]), parcel.arrival.origin.get("entry")
        rows = db.execute(
            f"""SELECT id, arrival FROM attempts WHERE (entry = ? OR {_of_student(ids)})
            AND content = ? AND submitted IS ?""",
            [entry, *ids, parcel.content, parcel.submitted],
        )
        for attempt_id, data in rows.fetchall():
            old = msgspec.json.decode(data, type=Arrival)
            same_entry = entry and "people" in old.origin and old.origin.get("entry") == entry
            if same_entry or canonical(old.students[0]) in ids:
                return attempt_id, old
        return None

    def _make_last(
        self, db: sqlite3.Connection, attempt_id: int, student: str, together: Container[int] = ()
    ) -> None:
        """Where no time is known, handing in A, then B, then A again makes A the last.

        Attempts that come `together` keep their order, so the same download changes nothing.
        """
        ids = self._all_ids(student)
        later = db.execute(
            f"""SELECT id, arrival, settlement FROM attempts WHERE {_of_student(ids)}
            AND +position > (SELECT position FROM attempts WHERE id = ? AND submitted IS NULL)""",
            [*ids, attempt_id],
        ).fetchall()
        if any(each not in together and not _decode(*rest)[1].discarded for each, *rest in later):
            query = f"UPDATE attempts SET position = {_NEXT}, received = ? WHERE id = ?"
            db.execute(query, [now(), attempt_id])

    def _load(self, db: sqlite3.Connection, student: str | None) -> list[Attempt]:
        if student is None:
            return self._attempts(db, "1", [])
        ids = self._all_ids(student)
        return [a for a in self._attempts(db, _of_student(ids), ids) if ids[0] in a.students]

    def _attempts(
        self, db: sqlite3.Connection, where: str, values: Sequence[object]
    ) -> list[Attempt]:
        rows = db.execute(_SELECT.format(where), values).fetchall()
        shared = self._shared_stamps(db, {row["stamp_code"] for row in rows if row["stamp_code"]})
        return [self._attempt(row, shared) for row in rows]

    def _attempt(self, row: sqlite3.Row, shared: set[str]) -> Attempt:
        arrival, settlement = _decode(row["arrival"], row["settlement"])
        students, result = self._students(arrival, settlement), _settled(row["result"], settlement)
        stamp = Stamp(row["stamp_student"], row["stamp_code"]) if row["stamp_code"] else None
        held = bool(stamp and stamp.code in shared and not owns(self.assignment, students, stamp))
        given = datetime.fromisoformat(row["submitted"]) if row["submitted"] else None
        time = settlement.submitted or given
        return Attempt(
            id=row["id"],
            students=students,
            submitted=time and self.assignment.settings.policy.zoned(time),
            received=datetime.fromisoformat(row["received"]),
            content=row["content"],
            arrival=arrival,
            settlement=settlement,
            result=result,
            stale=result is None or row["basis"] != self._basis.of(students, stamp, held),
            stamp=stamp,
            shared_stamp=held,
            replaced=_settled(row["replaced"], settlement),
        )

    def _students(self, arrival: Arrival, settlement: Settlement) -> tuple[str, ...]:
        owners = (settlement.given_to.get(student, student) for student in arrival.students)
        return tuple(dict.fromkeys(map(self.student_id, owners)))

    def _shared_stamps(self, db: sqlite3.Connection, codes: Iterable[str]) -> set[str]:
        """Judged over every stored attempt, so that their order and their runs do not matter."""
        if self.assignment.roster:
            return set()
        query = """SELECT arrival, settlement FROM attempts JOIN results ON attempt = id
            WHERE stamp_code = ?"""
        holders = []
        for code in codes:
            for row in db.execute(query, [code]):
                arrival, settlement = _decode(*row)
                if not settlement.discarded:
                    holders.append((self._students(arrival, settlement), Stamp("", code)))
        return shared_stamps(holders)


def now() -> str:
    return datetime.now(timezone.utc).isoformat()


def encode(record: object) -> bytes:
    """Not by msgspec, which refuses the half characters that a student's text can hold."""
    return json.dumps(msgspec.to_builtins(record), ensure_ascii=False).encode(errors="replace")


def _decode(arrival: bytes, settlement: bytes) -> tuple[Arrival, Settlement]:
    decode = msgspec.json.decode
    return decode(arrival, type=Arrival), decode(settlement, type=Settlement)


def _of_student(ids: Sequence[str]) -> str:
    return f"id IN (SELECT attempt FROM members WHERE student IN ({', '.join('?' * len(ids))}))"


def _add_members(db: sqlite3.Connection, attempt_id: int, students: Iterable[str]) -> None:
    rows = [(student, attempt_id) for student in students]
    db.executemany("INSERT OR IGNORE INTO members VALUES (?, ?)", rows)


def _used(attempts: Iterable[Attempt]) -> int:
    kept = (attempt for attempt in attempts if not attempt.settlement.discarded)
    return sum(not a.result or a.result.status != "unreadable" for a in kept)


def _settled(data: bytes | None, settlement: Settlement) -> Result | None:
    try:
        result = msgspec.json.decode(data or b"", type=Result)
    except msgspec.DecodeError:  # none yet, or one by a build that had other fields
        return None
    if result.status != "review" or result.fault or not settlement.variant:
        return result
    marks = (settlement.variant == "stamp" and result.as_stamped) or result.marks
    return replace(result, status="graded", marks=marks, message="", notes=[], as_stamped=None)
