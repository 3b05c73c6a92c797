"""The student's pages."""

import threading
from datetime import datetime, timezone

from flask import Blueprint, Response, abort, request

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.records import Attempt, Standing
from fitgrade.autograder.grading.submission import Submission
from fitgrade.autograder.kit.contents import zipped
from fitgrade.autograder.runtime.present import printable
from fitgrade.autograder.web.courses import Course
from fitgrade.autograder.web.visit import (
    AGAIN,
    Rate,
    Visit,
    attachment,
    attempts_view,
    chosen_attempt,
    inner,
    page,
    tool,
    visitor,
)

MAX_UPLOAD_MB = 20
MAX_FILES = 20
_POLL_SECONDS = 1.0  # how long a poll waits for the result
_MAX_POLLS = 8  # that wait at once, so that threads are left for uploads

routes = Blueprint("student", __name__, url_prefix="/student")

_uploads = [Rate("uploads", 10, 60, "a minute"), Rate("uploads", 200, 86_400, "a day")]
_downloads = Rate("downloads", 10, 60, "a minute")
_polls = threading.Semaphore(_MAX_POLLS)
_storing = threading.Lock()  # or a double click could be stored twice


@routes.post("")
def home() -> Response:
    return show(visitor("student"))


@routes.post("/statement")
def statement() -> Response:
    visit = visitor("student")
    handout = visit.course.served.handout(_student(visit))
    return page("document", heading="Statement", document=inner(handout))


@routes.post("/download")
def download() -> Response:
    visit = visitor("student")
    _downloads.spend(visit)
    served = visit.course.served
    return attachment(f"{served.stem}.zip", served.download(_student(visit)))


@routes.post("/upload")
def upload() -> Response:
    now, visit = datetime.now(timezone.utc), visitor("student")
    for rate in _uploads:
        rate.spend(visit)
    try:
        is_new = _store(visit.course, _student(visit), _uploaded(), now)
    except UserError as error:
        return show(visit, 400, problem=f"Nothing was handed in. {error}")
    same = "That is the same as your last attempt, which is stored already."
    return show(visit, said="Your work is handed in." if is_new else same)


@routes.post("/progress")
def progress() -> dict[str, bool]:
    visit = visitor("student")
    course, attempt = visit.course, _attempt(visit.course.standing(_student(visit)))
    if attempt.stale and _polls.acquire(blocking=False):
        try:
            tool().lanes.wait_for(course, attempt, _POLL_SECONDS)
        finally:
            _polls.release()
        attempt = course.attempt(attempt.id) or attempt
    return {"graded": not attempt.stale, "slow": tool().lanes.is_slow(course, attempt)}


@routes.post("/files")
def files() -> Response:
    visit = visitor("student")
    _downloads.spend(visit)
    return handed_in(visit.course, visit.course.standing(_student(visit)))


def handed_in(course: Course, standing: Standing) -> Response:
    attempt = _attempt(standing)
    stored = course.files(attempt)
    if len(stored) == 1:
        return attachment(*stored.popitem())
    return attachment(f"attempt-{attempt.id}.zip", zipped(stored))


def show(visit: Visit, status: int = 200, **messages: str) -> Response:
    course, student = visit.course, _student(visit)
    standing = course.standing(student)
    policy = course.extended().settings.policy
    return page(
        "student",
        status,
        **attempts_view(course, standing, chosen_attempt(standing)),
        **messages,
        score=course.released(standing),
        policy=policy,
        lateness=policy.lateness(datetime.now(timezone.utc), [student]),
        left=course.attempts_left(student),
        max_mb=MAX_UPLOAD_MB,
    )


def _student(visit: Visit) -> str:
    member = visit.course.member(visit.sub)
    return member.student if member else abort(403, AGAIN)


def _attempt(standing: Standing) -> Attempt:
    return chosen_attempt(standing) or abort(404, "Nothing has been handed in.")


def _uploaded() -> dict[str, bytes]:
    parts = [part for part in request.files.getlist("work") if part.filename]
    names = [printable(str(p.filename).replace("\\", "/").rpartition("/")[2])[-200:] for p in parts]
    found = {name: part.read() for name, part in zip(names, parts, strict=True)}
    if not any(found.values()):
        raise UserError("That file is empty." if found else "Choose a file first.")
    if len(parts) > MAX_FILES or len(found) < len(parts):
        raise UserError(f"Choose at most {MAX_FILES} files, with different names, or one zip.")
    if sum(map(len, found.values())) > MAX_UPLOAD_MB * 10**6:
        abort(413)
    return found


def _store(course: Course, student: str, work: dict[str, bytes], now: datetime) -> bool:
    """Whether it is new. Either way it is on disk when this returns."""
    if not course.extended().settings.policy.lateness(now, [student]).accepted:
        raise UserError("The assignment has closed. Ask your instructor for an extension.")
    with _storing:
        last = course.attempts(student)[-1:]
        if last and not last[0].settlement.discarded and course.files(last[0]) == work:
            return False
        submission = Submission((student,), ", ".join(work), work.copy, submitted=now)
        attempt = course.add(submission, limited=True)
    tool().lanes.add(course, [attempt])
    return True
