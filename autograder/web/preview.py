"""Stands in for the LMS under --preview: anyone at this machine may take either role."""

from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, request

from fitgrade.autograder.web import instructor, student
from fitgrade.autograder.web.platforms import is_loopback
from fitgrade.autograder.web.visit import begin, page, require_own_page, tool

routes = Blueprint("preview", __name__)


@routes.before_app_request
def stay_on_this_machine() -> None:
    proxied = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For", "Via"))
    if proxied or not is_loopback(urlsplit(request.host_url).hostname or ""):
        abort(403, "A preview is only for the machine that it runs on.")


@routes.get("/")
def home() -> Response:
    return page("preview", served=tool().served)


@routes.post("/preview")
def enter() -> Response:
    require_own_page()
    if request.form["assignment"] not in tool().served:
        abort(404)
    course = tool().open("preview", request.form["assignment"], "preview", "", "Preview course")
    if request.form["role"] == "instructor":
        return instructor.show(begin(course, "instructor", "instructor"))
    course.enrol("student", "Preview Student")
    return student.show(begin(course, "student", "student"))
