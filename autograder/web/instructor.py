"""The instructor's pages. Each reaches only the gradebook of the course that launched it."""

from collections.abc import Callable
from datetime import datetime, timezone

from flask import Blueprint, Response, abort, request

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.gradebook.export import plain_csv
from fitgrade.autograder.gradebook.records import Standing, answer_id
from fitgrade.autograder.gradebook.report import report_page
from fitgrade.autograder.gradebook.standing import task_maxima
from fitgrade.autograder.runtime.present import printable
from fitgrade.autograder.web.courses import Course
from fitgrade.autograder.web.student import handed_in
from fitgrade.autograder.web.visit import (
    Visit,
    attachment,
    attempts_view,
    chosen_attempt,
    inner,
    page,
    tool,
    visitor,
)

routes = Blueprint("instructor", __name__, url_prefix="/instructor")


@routes.post("")
def home() -> Response:
    return show(visitor("instructor"))


@routes.post("/report")
def report() -> Response:
    document = report_page(visitor("instructor").course, datetime.now(timezone.utc))
    return page("document", heading="Class report", document=inner(document))


@routes.post("/gradebook")
def gradebook() -> Response:
    course = visitor("instructor").course
    table = plain_csv(course.extended(), course.standings())
    return attachment(f"{course.assignment.name}-grades.csv", table.encode("utf-8-sig"))


@routes.post("/regrade")
def regrade() -> Response:
    visit = visitor("instructor")
    tool().lanes.add(visit.course, visit.course.attempts(), backlog=True)
    return show(visit, said="Every attempt is being graded again. Any change goes to the LMS.")


@routes.post("/resend")
def resend() -> Response:
    visit = visitor("instructor")
    tool().send_all(visit.course)
    return show(visit, said="The waiting grades are being sent again.")


@routes.post("/student")
def student() -> Response:
    return _show_student(visitor("instructor").course)


@routes.post("/files")
def files() -> Response:
    course = visitor("instructor").course
    return handed_in(course, _standing(course))


@routes.post("/decide/<any(override, settle, extend, mark):decision>")
def decide(decision: str) -> Response:
    course = visitor("instructor").course
    standing = _standing(course)
    try:
        said = _DECISIONS[decision](course, standing)
    except UserError as error:
        return _show_student(course, 400, problem=f"Nothing was changed. {error}")
    tool().passback.check(course, [standing.student])
    return _show_student(course, said=said)


def show(visit: Visit, said: str = "") -> Response:
    course = visit.course
    standings, assignment = course.standings(), course.extended()
    return page(
        "instructor",
        said=said,
        standings=standings,
        to_review=[each for each in standings if each.status in ("review", "unmarked")],
        unsent=tool().passback.unsent(course, standings),
        grading=tool().lanes.waiting(course),
        due=assignment.settings.policy.deadline(),
        sealed=bool(assignment.data_questions) and not course.is_closed(),
        edited=course.served.was_edited(),
    )


def _standing(course: Course) -> Standing:
    members = course.members_known_as(request.form["student"])
    if not members:
        abort(404, "There is no such student in this course.")
    return course.standing(members[0].student)


def _show_student(course: Course, status: int = 200, **messages: str) -> Response:
    standing = _standing(course)
    stamp = standing.result.stamp if standing.result else None
    return page(
        "one_student",
        status,
        **attempts_view(course, standing, chosen_attempt(standing)),
        **messages,
        maxima=task_maxima(course.assignment, standing.student, standing.result),
        answer_id=answer_id,
        stamp_owners=course.members_known_as(stamp.student) if stamp else [],
    )


def _override(course: Course, standing: Standing) -> str:
    form = request.form
    if "remove" in form:
        course.remove_override(standing.student, form["remove"])
        return "The override is removed."
    course.set_override(standing.student, _score(), _text("reason"), form.get("task", ""))
    return "The override is set."


def _settle(course: Course, standing: Standing) -> str:
    if not standing.counted or str(standing.counted.id) != request.form["counted"]:
        raise UserError("Another attempt counts now. Look at it first.")
    match request.form["choice"]:
        case "submitter":
            course.settle(standing.student, variant="submitter")
        case "stamp":
            course.settle(standing.student, variant="stamp")
        case "discard":
            course.settle(standing.student, discard=True)
        case _:
            abort(400)
    return "The hand-in is settled."


def _extend(course: Course, standing: Standing) -> str:
    typed = request.form["until"]
    try:
        until = course.assignment.settings.policy.read_time(typed) if typed else None
    except ValueError as error:
        raise UserError(f"For the extension, {error}.") from None
    course.set_extension(standing.student, until)
    return "The extension is set." if until else "The extension is removed."


def _mark(course: Course, standing: Standing) -> str:
    for mark in standing.written:
        answer = mark.question, answer_id(mark.answer)
        if answer == (request.form["question"], request.form["answer"]):
            if not 0 <= (score := _score()) <= mark.max_score:
                raise UserError(f"The mark must be from 0 to {mark.max_score:g}.")
            course.set_written([(standing.student, *answer, score, _text("comment"))])
            return "The mark is stored."
    raise UserError("The student has since handed in another answer.")


def _score() -> float:
    try:
        return float(request.form["score"].replace(",", "."))
    except ValueError:
        raise UserError("The score must be a number.") from None


def _text(field: str) -> str:
    return printable(" ".join(request.form.get(field, "").split()))[:2000]


_DECISIONS: dict[str, Callable[[Course, Standing], str]] = {
    "override": _override,
    "settle": _settle,
    "extend": _extend,
    "mark": _mark,
}
