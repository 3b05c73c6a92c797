"""Who is asking, and how a page is made for them.

A session is a sealed token in a hidden field of each form, so every page is a POST. It needs no
cookie, appears in no address or log, and no other site can make a browser send it. The course
and the person come from that token alone.
"""

import re
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal, cast

from flask import Response, abort, current_app, g, request

from fitgrade.autograder.gradebook.pages import remarks
from fitgrade.autograder.gradebook.records import Attempt, Standing
from fitgrade.autograder.grading.feedback_page import feedback_page
from fitgrade.autograder.web.courses import Course
from fitgrade.autograder.web.tool import Tool
from fitgrade.templates import render

SESSION_HOURS = 12
REQUESTS_A_MINUTE = 300
AGAIN = "Open the assignment from your course again."

Role = Literal["student", "instructor"]


@dataclass(frozen=True)
class Visit:
    course: Course
    sub: str
    role: Role
    token: str


class Rate:
    """Refuses a person who has done something too often."""

    def __init__(self, what: str, limit: int, seconds: int, period: str) -> None:
        self._limit, self._seconds = limit, seconds
        self._message = f"This was refused: the limit is {limit} {what} {period}. Try again later."
        self._times: dict[object, deque[float]] = defaultdict(lambda: deque(maxlen=limit))
        self._lock = threading.Lock()

    def spend(self, visit: Visit) -> None:
        with self._lock:
            times, now = self._times[visit.course, visit.sub], time.monotonic()
            if len(times) == self._limit and now - times[0] < self._seconds:
                abort(429, self._message)
            times.append(now)


_requests = Rate("requests", REQUESTS_A_MINUTE, 60, "a minute")


def tool() -> Tool:
    return cast(Tool, current_app.extensions["fitgrade"])


def begin(course: Course, sub: str, role: Role) -> Visit:
    content = {"course": course.key, "sub": sub, "role": role}
    g.visit = Visit(course, sub, role, tool().keys.seal("session", content, SESSION_HOURS * 3600))
    return cast(Visit, g.visit)


def visitor(*roles: Role) -> Visit:
    require_own_page()
    token = request.form.get("session", "")
    session = tool().keys.unseal("session", token)
    if session is None:
        abort(403, f"Your session has ended. {AGAIN}")
    if session["course"][1] not in tool().served:
        abort(404, "This assignment is no longer served.")
    course = tool().course(*session["course"])
    if not (tool().preview or tool().state.platform(course.issuer, course.client_id)):
        abort(403, "Your LMS is no longer registered with this tool.")
    visit = g.visit = Visit(course, session["sub"], session["role"], token)
    if visit.role not in roles:
        abort(403, f"This page is for the course's {roles[0]}s.")
    _requests.spend(visit)
    return visit


def require_own_page() -> None:
    """Browsers say where a post comes from, in one of these two ways."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if (site != "same-origin") if site else (origin not in (None, tool().url)):
        abort(403, "This request came from another site, so it was refused.")


def page(template: str, status: int = 200, **values: object) -> Response:
    visit = g.get("visit")

    def when(moment: datetime) -> str:
        due = visit.course.assignment.settings.policy.deadline()
        moment = moment.astimezone(due.tzinfo if due else None)
        return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M %Z}"

    common = {"visit": visit, "preview": tool().preview, "nonce": g.nonce, "when": when}
    html = render(f"web/{template}.html.j2", **{"said": "", "problem": "", **common, **values})
    return Response(html.encode(errors="replace"), status)


def attachment(name: str, data: bytes) -> Response:
    response = Response(data, mimetype="application/octet-stream")
    response.headers.set("Content-Disposition", "attachment", filename=_plain(name))
    return response


def inner(document: str) -> dict[str, str]:
    """The style and the body of one of our self-contained pages, to show inside another."""
    head, _, body = document.partition("<main")
    style = head.partition("<style>")[2].rpartition("</style>")[0]
    return {"style": style, "body": body.partition(">")[2].rpartition("</main>")[0]}


def chosen_attempt(standing: Standing) -> Attempt | None:
    """The attempt that the form names, if it is this student's, or else their last."""
    if "attempt" not in request.form:
        return standing.attempts[-1] if standing.attempts else None
    own = {str(attempt.id): attempt for attempt in standing.attempts}
    return own.get(request.form["attempt"]) or abort(404, "There is no such attempt.")


def attempts_view(course: Course, standing: Standing, attempt: Attempt | None) -> dict[str, object]:
    """The attempts and one's feedback, with no more than the student may see."""
    assignment, now = course.extended(), datetime.now(timezone.utc)
    shown = {
        each.id: each.result.for_student(assignment, now)
        for each in standing.attempts
        if each.result and not each.stale
    }
    feedback = ""
    if attempt and attempt.result and not attempt.stale:
        feedback = inner(feedback_page(assignment, attempt.result, now))["body"]
    policy = assignment.settings.policy
    return {
        "standing": standing,
        "attempt": attempt,
        "shown": shown,
        "feedback": feedback,
        "remarks": remarks(standing),
        "due": policy.deadline([standing.student]),
        "close": policy.close([standing.student]),
    }


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)
