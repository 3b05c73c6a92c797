"""Posts a score to a platform's grade service, with the access token that it needs."""

import secrets
import time
from datetime import datetime, timezone
from typing import Any
from urllib.parse import urlsplit

import requests

from fitgrade.autograder.errors import UserError
from fitgrade.autograder.web.keys import Keys
from fitgrade.autograder.web.platforms import Platform, origin

SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
_CANVAS = "https://canvas.instructure.com/lti/submission"
_TIMEOUT_SECONDS = 20


class Refused(Exception):
    """The platform will not take this score. It may take others."""


class Unreachable(Exception):
    """The platform takes no score at present."""


def score_message(
    sub: str, score: float, maximum: float, stamp: float, submitted: datetime | None, *, first: bool
) -> dict[str, Any]:
    """Always a full grade: anything less makes Canvas clear the one that it has."""
    message: dict[str, Any] = {
        "userId": sub,
        "scoreGiven": score,
        "scoreMaximum": maximum,
        "timestamp": _iso(datetime.fromtimestamp(stamp, timezone.utc)),
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",
        _CANVAS: {"new_submission": first},  # or each post would use up one of Canvas's attempts
    }
    if submitted:
        message["submission"] = {"submittedAt": _iso(submitted)}
        message[_CANVAS]["submitted_at"] = _iso(submitted)
    return message


class ScoreService:
    """For one platform and one thread."""

    def __init__(self, keys: Keys) -> None:
        self._keys, self._http = keys, requests.Session()
        self._token, self._expires = "", 0.0

    def post(self, platform: Platform, line_item: str, message: dict[str, Any]) -> None:
        try:
            origin(line_item)
        except UserError as error:
            raise Refused(f"The LMS's grade column: {error}") from None
        parts = urlsplit(line_item)
        headers = {
            "Authorization": f"Bearer {self._access_token(platform)}",
            "Content-Type": "application/vnd.ims.lis.v1.score+json",
        }
        url = parts._replace(path=f"{parts.path.rstrip('/')}/scores").geturl()
        reply = self._post(url, json=message, headers=headers)
        if reply.status_code == 401:
            self._expires = 0
        if reply.status_code in (429, 502, 503, 504):
            raise Unreachable(_describe(reply))
        if reply.status_code >= 300:
            raise Refused(_describe(reply))

    def _access_token(self, platform: Platform) -> str:
        if time.time() > self._expires:
            client, audience = platform.client_id, platform.token_audience
            claims = {"iss": client, "sub": client, "aud": audience, "jti": secrets.token_hex()}
            form = {
                "grant_type": "client_credentials",
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": self._keys.sign(claims),
                "scope": SCOPE,
            }
            reply = self._post(platform.token_url, data=form)
            try:
                self._token = reply.json()["access_token"]
                self._expires = time.time() + 0.9 * float(reply.json().get("expires_in", 3600))
            except (ValueError, KeyError, TypeError):
                raise Unreachable(f"No access token. {_describe(reply)}") from None
        return self._token

    def _post(self, url: str, **content: Any) -> requests.Response:
        try:
            return self._http.post(url, timeout=_TIMEOUT_SECONDS, allow_redirects=False, **content)
        except requests.RequestException as error:
            raise Unreachable(f"{origin(url)} did not answer ({type(error).__name__}).") from None


def _describe(reply: requests.Response) -> str:
    return f"The LMS answered {reply.status_code}: {' '.join(reply.text[:300].split())}"


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")
