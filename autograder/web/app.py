"""The Flask application: its routes, its limits, and the headers of every answer."""

import secrets

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web import instructor, launch, login, preview, student
from fitgrade.autograder.web.tool import Tool
from fitgrade.autograder.web.visit import AGAIN, page

MAX_REQUEST_BYTES = (student.MAX_UPLOAD_MB + 1) * 10**6

_MESSAGES = {
    405: AGAIN,
    413: f"Nothing was handed in: the limit is {student.MAX_UPLOAD_MB} MB. A notebook gets smaller "
    "if you clear its outputs.",
    500: "Something went wrong on the server. Look at your page before you try again.",
}


def create_app(tool: Tool) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.extensions["fitgrade"] = tool

    @app.before_request
    def make_nonce() -> None:
        g.nonce = secrets.token_urlsafe(16)

    doors = [preview] if tool.preview else [login, launch]
    for module in (*doors, student, instructor):
        app.register_blueprint(module.routes)
    if not tool.preview:
        app.add_url_rule("/", "home", _resume)
    app.add_url_rule("/resume", "resume", _resume)

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        status = error.code or 500
        return page("message", status, problem=_MESSAGES.get(status, error.description))

    @app.errorhandler(UserError)
    def fail(error: UserError) -> Response:
        app.logger.error("%s: %s", request.path, error)  # it may name a file of the server's
        return page("message", 500, problem=_MESSAGES[500])

    @app.after_request
    def protect(response: Response) -> Response:
        sites = sorted({site for platform in tool.state.platforms() for site in platform.sites})
        policy = {
            "default-src": "'none'",
            "script-src": f"'nonce-{g.nonce}'",
            "style-src": f"'nonce-{g.nonce}'",
            "style-src-attr": "'unsafe-inline'",  # plots colour their own marks
            "img-src": "data:",
            "connect-src": "'self'",
            "base-uri": "'none'",
            "frame-ancestors": " ".join(sites) or "'none'",
        }
        # A browser applies this to redirects too, and an LMS may redirect to any of its hosts.
        if not g.get("posts_away") and request.endpoint != "login.login":
            policy["form-action"] = "'self'"
        response.headers.update(
            {
                "Content-Security-Policy": "; ".join(map(" ".join, policy.items())),
                "Cache-Control": "no-store",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
            }
        )
        return response

    return app


def _resume() -> Response:
    """What a reload leads to. The page's script takes the session from the tab's history."""
    return page("resume")
