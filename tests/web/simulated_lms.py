"""An LMS on loopback. lti1p3platform makes its launches and tokens and checks the tool's; its
grade endpoint adds the rules of Canvas and Moodle.
"""

import logging
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cache
from html import escape
from types import SimpleNamespace

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, request
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from werkzeug.serving import make_server

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
LEARNER = "http://purl.imsglobal.org/vocab/lis/v2/membership#Learner"
INSTRUCTOR = "http://purl.imsglobal.org/vocab/lis/v2/membership#Instructor"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"

_STORAGE = """<script>
const kept = {};
addEventListener("message", ({data, origin, source}) => {
  if (data.subject === "lti.put_data") kept[origin + data.key] = data.value;
  source.postMessage({...data, subject: data.subject + ".response", value: kept[origin + data.key]},
                     origin);
});
</script>"""


@dataclass
class Click:
    """Someone opens a link. `claims`, `seconds` and `key` make the launch a faulty one."""

    user: str
    course: str = "stats"
    role: str = LEARNER
    assignment: str = "hw"
    name: str = ""
    email: str | None = None
    picking: bool = False
    storage: bool = False  # whether the LMS offers to keep data by postMessage
    claims: dict = field(default_factory=dict)
    seconds: int = 300
    key: object = None


class _Registration(Registration):
    """Its key is loaded once: the library would read a PEM for each signature."""

    @cache  # noqa: B019
    def get_kid(self):
        return self.get_jwk(self.get_platform_public_key())["kid"]


class _Platform(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        fields = "".join(
            f'<input type="hidden" name="{name}" value="{escape(launch_data[name])}">'
            for name in ("state", "id_token")
        )
        form = f'<form method="post" action="{launch_data["launch_url"]}">{fields}'
        return f"{form}<button>Go</button></form><script>document.forms[0].submit()</script>"


def new_key():
    return rsa.generate_private_key(65537, 2048)


class Lms:
    def __init__(self, tool_url, client_id="client-1"):
        self.tool_url, self.client_id, self.key = tool_url, client_id, new_key()
        self.grades, self.posts, self.violations, self.picked = {}, [], [], []
        self.down = False  # the token and grade services
        self.lose_replies = 0  # so many scores are stored, then answered with an error
        self.unpublished = set()  # courses
        self._clicks, self._stamps, self._learners = {}, {}, set()
        app = Flask(__name__)
        app.get("/keys", endpoint="keys")(lambda: self._platform().get_jwks())
        app.get("/course/<hint>")(self._course_page)
        app.get("/auth")(self._authorise)
        app.post("/picked")(self._take_pick)
        app.post("/token")(self._token)
        app.post("/items/<course>/<assignment>/scores")(self._score)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = make_server("127.0.0.1", 0, app, threaded=True)
        self.url = f"http://localhost:{self._server.port}"  # another site than the tool's
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self._server.shutdown()

    def registration(self):
        """The arguments of `fitgrade register`."""
        return [
            *(self.url, "--client-id", self.client_id, "--deployment", "1", "--issuer", self.url),
            *("--auth-url", f"{self.url}/auth", "--token-url", f"{self.url}/token"),
            *("--keys-url", f"{self.url}/keys"),
        ]

    def course_url(self, click):
        """A page that shows the tool in a frame."""
        return f"{self.url}/course/{self._hint(click)}"

    def login_url(self, click):
        login = _Login(None, self._platform())
        login.set_lti_message_hint(self._hint(click))
        return login.initiate_login(click.user) + "&lti_storage_target=_parent" * click.storage

    def grade(self, user, course="stats", assignment="hw"):
        return self.grades.get((course, assignment, user))

    def _hint(self, click):
        self._clicks[hint := secrets.token_hex(8)] = click
        return hint

    def _platform(self, key=None):
        public = self.key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        registration = (
            _Registration()
            .set_iss(self.url)
            .set_client_id(self.client_id)
            .set_deployment_id("1")
            .set_oidc_login_url(f"{self.tool_url}/lti/login")
            .set_launch_url(f"{self.tool_url}/lti/launch")
            .set_deeplink_launch_url(f"{self.tool_url}/lti/launch")
            .set_tool_key_set_url(f"{self.tool_url}/.well-known/jwks.json")
            .set_platform_public_key(public.decode())
            .set_platform_private_key(key or self.key)
        )
        return _Platform(registration=registration)

    def _course_page(self, hint):
        source = escape(self.login_url(self._clicks[hint]))
        style = "position:fixed;inset:0;width:100%;height:100%;border:0"
        return f'{_STORAGE}<iframe name="tool" src="{source}" style="{style}"></iframe>'

    def _authorise(self):
        click = self._clicks.pop(request.args["lti_message_hint"])  # it works once, as in Moodle
        assert request.args["redirect_uri"] == f"{self.tool_url}/lti/launch"
        launch = _Launch(SimpleNamespace(get_data=request.args), self._platform(click.key))
        launch.set_user_data(click.user, [click.role], click.name or click.user, click.email)
        launch.set_launch_context_claim(click.course, context_title=click.course.title())
        launch.set_id_token_expiration(click.seconds)
        if click.picking:
            launch.set_dl(f"{self.url}/picked", extra_data={"echo": "this"})
        else:
            item = f"{self.url}/items/{click.course}/{click.assignment}"
            launch.set_resource_link_claim(f"{click.course}-{click.assignment}")
            launch.set_custom_parameters_claim({"assignment": click.assignment})
            launch.set_ags(f"{self.url}/items", f"{item}?type_id=1")
        launch.set_extra_claims(click.claims)
        if click.role == LEARNER:
            self._learners.add((click.course, click.user))
        return launch.lti_launch()

    def _take_pick(self):
        platform = self._platform()
        claims = platform.tool_validate_and_decode(request.form["JWT"])
        assert (claims["iss"], claims["aud"]) == (self.client_id, self.url)
        assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == {"echo": "this"}
        self.picked += platform.validate_deeplinking_resp(request.form)
        return "The link is added."

    def _token(self):
        if self.down:
            abort(503)
        platform = self._platform()
        claims = platform.tool_validate_and_decode(request.form["client_assertion"])
        assert (claims["sub"], claims["aud"]) == (self.client_id, f"{self.url}/token")
        return platform.get_access_token(request.form)

    def _score(self, course, assignment):
        if self.down:
            abort(503)
        token = request.headers["Authorization"].removeprefix("Bearer ")
        assert self._platform().validate_token(token, [SCORE_SCOPE])
        if course in self.unpublished:
            return "This assignment is still unpublished", 422
        score = request.get_json()
        key, stamp = (
            (course, assignment, score["userId"]),
            datetime.fromisoformat(score["timestamp"]),
        )
        rules = {
            "the media type": request.mimetype == "application/vnd.ims.lis.v1.score+json",
            "/scores goes before the query": request.args.to_dict() == {"type_id": "1"},
            "only students have grades": (course, score["userId"]) in self._learners,
            "anything less clears the grade": score["gradingProgress"] == "FullyGraded",
            "a score with its maximum": 0 <= score.get("scoreGiven", -1) <= score["scoreMaximum"],
            "a later second each time": int(stamp.timestamp()) > self._stamps.get(key, 0),
            "not far ahead": (stamp - datetime.now(timezone.utc)).total_seconds() < 60,
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            self.violations.append((broken, score))
            return {"errors": broken}, 422
        self._stamps[key], self.grades[key] = int(stamp.timestamp()), score["scoreGiven"]
        self.posts.append(score)
        if self.lose_replies:
            self.lose_replies -= 1
            abort(504)
        return {}
