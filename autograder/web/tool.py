"""What the pages work with: the assignments, their courses, grading and passback."""

import logging
import threading
import time
from collections.abc import Mapping

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web.courses import Course
from fitgrade.autograder.web.keys import Keys
from fitgrade.autograder.web.lanes import Lanes
from fitgrade.autograder.web.passback import Passback
from fitgrade.autograder.web.served import Served
from fitgrade.autograder.web.state import State

_WATCH_SECONDS = 3

log = logging.getLogger(__name__)


class Tool:
    def __init__(
        self, served: Mapping[str, Served], lanes: Lanes, state: State, url: str, *, preview: bool
    ) -> None:
        self.served, self.lanes, self.state = served, lanes, state
        self.url, self.preview = url, preview
        self.keys = Keys(state)
        self.passback = Passback(state, self.keys)
        self._courses: dict[tuple[str, str], Course] = {}
        self._lock = threading.Lock()

    def start(self) -> None:
        """Take up whatever an earlier run left undone, or an edit has made stale."""
        self.lanes.start(lambda course, student: self.passback.check(course, [student]))
        for course_id, name in self.state.run("SELECT course, assignment FROM courses"):
            if name in self.served:
                course = self.course(course_id, name)
                self.lanes.add(course, course.pending(), backlog=True)
        threading.Thread(target=self._watch_closes, daemon=True).start()

    def course(self, course_id: str, name: str) -> Course:
        with self._lock:
            if (course_id, name) not in self._courses:
                self._courses[course_id, name] = Course(self.state, self.served[name], course_id)
            return self._courses[course_id, name]

    def open(self, course_id: str, name: str, issuer: str, client_id: str, title: str) -> Course:
        row = course_id, name, issuer, client_id, title
        self.state.run("INSERT OR IGNORE INTO courses VALUES (?, ?, ?, ?, ?, 0)", *row)
        course = self.course(course_id, name)
        course.title = title or course.title
        return course

    def send_all(self, course: Course) -> None:
        self.passback.check(course, [member.student for member in course.members()])

    def _watch_closes(self) -> None:
        """Check every grade at start-up, and again at the close, which releases sealed marks."""
        seen: dict[Course, bool] = {}
        while True:
            for course in list(self._courses.values()):
                try:
                    if (closed := course.is_closed()) != seen.get(course):
                        self.send_all(course)
                        seen[course] = closed
                except Exception as error:
                    log.warning("%s", error, exc_info=not isinstance(error, UserError))
            time.sleep(_WATCH_SECONDS)
