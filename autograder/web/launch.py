"""Where a verified launch leads: to a student's page, an instructor's, or the picker."""

import secrets
from typing import Any

import msgspec
from flask import Blueprint, Response, abort, g, request

from fitgrade.autograder.gradebook.standing import task_maxima
from fitgrade.autograder.runtime.variant import digest
from fitgrade.autograder.web import instructor, student
from fitgrade.autograder.web.login import LTI, verified_launch
from fitgrade.autograder.web.platforms import Platform, origin
from fitgrade.autograder.web.visit import begin, page, require_own_page, tool

_DEEP = "https://purl.imsglobal.org/spec/lti-dl/claim/"
_MEMBERSHIP = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_PICK_SECONDS = 3600
_CLAIMS = {
    **{name: LTI + name for name in ("message_type", "deployment_id", "roles", "custom", "lis")},
    **{name: LTI + name for name in ("context", "resource_link")},
    "grades": "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint",
    "picking": f"{_DEEP}deep_linking_settings",
}

routes = Blueprint("launch", __name__)


class _Place(msgspec.Struct):
    id: str | int
    title: str | None = None


class _Launch(msgspec.Struct, rename=_CLAIMS):
    sub: str
    message_type: str
    deployment_id: str
    roles: list[str]
    name: str | None = None
    email: str | None = None
    context: _Place | None = None
    resource_link: _Place | None = None
    custom: Any = None  # these four are objects, but PHP writes an empty one as a list
    lis: Any = None
    grades: Any = None
    picking: Any = None

    def has_role(self, *names: str) -> bool:
        """In this course. A role in the institution, as a teacher elsewhere, is of no account."""
        held = {
            role.removeprefix(_MEMBERSHIP).lstrip("#/").partition("#")[0]
            for role in self.roles
            if role.startswith(_MEMBERSHIP) or role.isalpha()
        }
        return bool(held.intersection(names))


@routes.get("/.well-known/jwks.json")
def public_keys() -> dict[str, Any]:
    return {"keys": [tool().keys.public]}


@routes.post("/lti/launch")
def launch() -> Response:
    platform, claims = verified_launch()
    try:
        message = msgspec.convert(claims, _Launch)
    except msgspec.ValidationError as error:
        abort(400, f"The LMS sent a launch that cannot be read: {error}")
    if message.message_type == "LtiDeepLinkingRequest":
        return _picker(platform, message)
    if message.message_type != "LtiResourceLinkRequest" or message.resource_link is None:
        abort(400, "The LMS sent a kind of launch that this tool does not take.")
    teaches = message.has_role("Instructor", "Administrator")
    if not teaches and not message.has_role("Learner"):
        abort(403, "This assignment is for the course's students and instructors.")
    name = _text(message.custom, "assignment")
    if name not in tool().served:
        what = f"'{name}' is not served here" if name else "This link names no assignment"
        abort(404, f"{what}. The instructor can pick one in the link's settings.")

    link, context = str(message.resource_link.id), message.context
    place = ("context", str(context.id)) if context else ("link", link)
    who = platform.issuer, platform.client_id
    course_id = digest(*who, message.deployment_id, place)[:24]
    course = tool().open(course_id, name, *who, (context.title or "") if context else "")
    line_item = _text(message.grades, "lineitem")
    if teaches:
        tool().passback.link(course, link, line_item, None)
        return instructor.show(begin(course, message.sub, "instructor"))
    ids = [each for each in (message.email, _text(message.lis, "person_sourcedid")) if each]
    member = course.enrol(message.sub, message.name or message.email or "", ids)
    tool().passback.link(course, link, line_item, member)
    return student.show(begin(course, message.sub, "student"))


@routes.post("/lti/pick")
def pick() -> Response:
    require_own_page()
    picking = tool().keys.unseal("pick", request.form.get("picking", ""))
    served = tool().served.get(request.form.get("assignment", ""))
    if picking is None or served is None:
        abort(403, "This choice has expired. Close it, and begin again in the LMS.")
    assignment = served.assignment
    maximum = task_maxima(assignment, "anyone", None)[""]
    item = {
        "type": "ltiResourceLink",
        "title": assignment.title,
        "url": f"{tool().url}/lti/launch",
        "custom": {"assignment": assignment.name},
        "lineItem": {
            "scoreMaximum": maximum,
            "label": assignment.title,
            "resourceId": assignment.name,
        },
    }
    reply = {**picking["reply"], "nonce": secrets.token_hex(), f"{_DEEP}content_items": [item]}
    g.posts_away = True
    return page("picked", back=picking["back"], token=tool().keys.sign(reply))


def _picker(platform: Platform, message: _Launch) -> Response:
    if not message.has_role("Instructor", "Administrator", "ContentDeveloper"):
        abort(403, "Only the course's staff can add an assignment.")
    back = _text(message.picking, "deep_link_return_url")
    origin(back)  # refuses anything but HTTPS
    reply = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        f"{LTI}deployment_id": message.deployment_id,
        f"{LTI}message_type": "LtiDeepLinkingResponse",
        f"{LTI}version": "1.3.0",
    }
    if "data" in message.picking:
        reply[f"{_DEEP}data"] = message.picking["data"]
    picking = tool().keys.seal("pick", {"reply": reply, "back": back}, _PICK_SECONDS)
    return page("pick", picking=picking, served=tool().served)


def _text(claim: Any, name: str) -> str:
    return str(claim.get(name) or "") if isinstance(claim, dict) else ""
