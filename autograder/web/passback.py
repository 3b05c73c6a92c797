"""Keeps each LMS's grades in step with the gradebooks.

Nothing but a student's name is queued. Their grade is read just before it is sent, so an old
score or a review cannot go out, and after a crash it is enough to look at everyone again.
"""

import heapq
import itertools
import logging
import math
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from fitgrade.autograder.gradebook.records import Standing
from fitgrade.autograder.web.courses import HERE, Course, Member
from fitgrade.autograder.web.keys import Keys
from fitgrade.autograder.web.scores import Refused, ScoreService, Unreachable, score_message
from fitgrade.autograder.web.state import State

_MAX_PAUSE_SECONDS = 30  # for a platform that is down
_MAX_DELAY_SECONDS = 900  # for a score that it refuses
_ROW = "course = ? AND sub = ? AND link = ?"

_Key = tuple[Course, str]  # with a student

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Unsent:
    standing: Standing
    sent: str | None
    cause: str


class Passback:
    def __init__(self, state: State, keys: Keys) -> None:
        self._state, self._keys = state, keys
        self._couriers: dict[tuple[str, str], _Courier] = {}
        self._lock = threading.Lock()

    def link(self, course: Course, link: str, line_item: str, member: Member | None) -> None:
        """Note where the grades of a link go, and that `member` has opened it."""
        run, (course_id, name) = self._state.run, course.key
        here, of_link = (course_id, link), "WHERE course = ? AND link = ?"
        with self._state.transaction():
            run(f"DELETE FROM outbox {of_link} AND assignment != ?", *here, name)
            moved = f"{of_link} AND ? NOT IN ('', line_item)"
            subs = {row[0] for row in run(f"SELECT sub FROM outbox {moved}", *here, line_item)}
            move = f"UPDATE outbox SET line_item = ?, sent = NULL {moved}"
            run(move, line_item, *here, line_item)
            if member:
                query = "INSERT OR IGNORE INTO outbox (course, link, sub, assignment, line_item)"
                run(f"{query} VALUES (?, ?, ?, ?, ?)", *here, member.sub, name, line_item)
                subs.add(member.sub)
        self.check(course, [found.student for sub in subs if (found := course.member(sub))])

    def check(self, course: Course, students: Iterable[str]) -> None:
        """Have these students' grades sent soon, where the LMS does not hold them."""
        with self._lock:
            platform = course.issuer, course.client_id
            if platform not in self._couriers:
                self._couriers[platform] = _Courier(self._state, ScoreService(self._keys))
        self._couriers[platform].add(course, students)

    def unsent(self, course: Course, standings: Iterable[Standing]) -> list[Unsent]:
        """Where the LMS differs from the gradebook."""
        by_student = {each.student: each for each in standings}
        by_sub = {member.sub: by_student.get(member.student) for member in course.members()}
        courier = self._couriers.get((course.issuer, course.client_id))
        found = []
        for row in self._state.run(f"SELECT * FROM outbox WHERE {HERE}", *course.key):
            standing = by_sub.get(row["sub"])
            if standing is None or standing.status == "pending":
                continue
            wanted = _text(course.released(standing), standing)
            if (wanted == row["sent"]) if wanted else not row["accepted"]:
                continue
            cause = row["error"] or (courier and courier.trouble) or "It is on its way."
            if standing.score is None:
                cause = "There is no grade now, and the LMS keeps the last one that it got."
            elif not row["line_item"]:
                cause = "The LMS gave this link no grade column. Turn grading on for it there."
            found.append(Unsent(standing, row["sent"], cause))
        return found


class _Courier:
    """One for each platform, so that one which is down delays no other."""

    def __init__(self, state: State, service: ScoreService) -> None:
        self._state, self._service = state, service
        self._due: dict[_Key, float] = {}  # other entries of the key in the heap are void
        self._heap: list[tuple[float, int, _Key, float]] = []  # the last is the delay so far
        self._order = itertools.count()
        self._changed = threading.Condition()
        self.trouble = ""
        threading.Thread(target=self._run, daemon=True).start()

    def add(self, course: Course, students: Iterable[str]) -> None:
        with self._changed:
            for student in students:
                self._schedule((course, student), 0)

    def _schedule(self, key: _Key, delay: float) -> None:
        when = time.monotonic() + delay
        if when < self._due.get(key, math.inf):
            self._due[key] = when
            heapq.heappush(self._heap, (when, next(self._order), key, delay))
            self._changed.notify()

    def _run(self) -> None:
        pause = 0.5
        while True:
            key, delay = self._take()
            try:
                if self._deliver(*key):
                    continue
                delay = min(2 * delay + 1, _MAX_DELAY_SECONDS)
            except Exception as error:
                if str(error) != self.trouble:
                    unforeseen = not isinstance(error, Unreachable)
                    log.warning("Grades are waiting: %s", error, exc_info=unforeseen)
                self.trouble = str(error)
                time.sleep(pause)
            finally:
                pause = min(2 * pause, _MAX_PAUSE_SECONDS) if self.trouble else 0.5
            with self._changed:
                self._schedule(key, delay)

    def _take(self) -> tuple[_Key, float]:
        with self._changed:
            while True:
                if not self._heap or self._heap[0][0] > time.monotonic():
                    self._changed.wait(self._heap[0][0] - time.monotonic() if self._heap else None)
                    continue
                when, _, key, delay = heapq.heappop(self._heap)
                if self._due.get(key) == when:
                    del self._due[key]
                    return key, delay

    def _deliver(self, course: Course, student: str) -> bool:
        """Whether nothing is left to try again."""
        query = f"SELECT * FROM outbox WHERE {HERE} AND sub = ? AND line_item != ''"
        subs = [member.sub for member in course.members_known_as(student)]
        rows = [row for sub in subs for row in self._state.run(query, *course.key, sub)]
        outcomes = [self._send(course, course.standing(student), row) for row in rows]
        return all(outcomes)

    def _send(self, course: Course, standing: Standing, row: Any) -> bool:
        score = course.released(standing)
        if score is None or _text(score, standing) == row["sent"]:
            return True
        platform = self._state.platform(course.issuer, course.client_id)
        if platform is None:
            raise Unreachable("The LMS is no longer registered.")

        def note(changes: str, *values: object) -> None:
            where = row["course"], row["sub"], row["link"]
            self._state.run(f"UPDATE outbox SET {changes} WHERE {_ROW}", *values, *where)

        # Moodle wants a later second. Both are stored first: a post may land and not be answered.
        stamp = max(time.time(), math.floor(row["stamp"]) + 1)
        note("stamp = ?, sent = NULL", stamp)
        submitted = standing.counted.submitted if standing.counted else None
        message = score_message(
            row["sub"], score, standing.max_score, stamp, submitted, first=not row["accepted"]
        )
        try:
            self._service.post(platform, row["line_item"], message)
        except Refused as error:
            self.trouble = ""
            note("error = ?", str(error))
            return False
        self.trouble = ""
        changes = "sent = CASE line_item WHEN ? THEN ? END, accepted = 1, error = ''"
        note(changes, row["line_item"], _text(score, standing))
        return True


def _text(score: float | None, standing: Standing) -> str | None:
    return None if score is None else f"{score:.10g} of {standing.max_score:.10g}"
