"""The OpenID login that starts a launch, and the checks that end it.

A login makes a secret, and its digest is the launch's nonce. Only the browser that began the
login can show that secret, so nobody can pass their own launch on to someone else. The browser
keeps it in a partitioned cookie, which works where third-party cookies are blocked; failing that
with the platform, by postMessage; failing that, the tool opens in a window of its own.
"""

import secrets
import time
from functools import cache
from typing import Any
from urllib.parse import urlencode, urlsplit

import jwt
from flask import Blueprint, abort, redirect, request
from werkzeug import Response

from fitgrade.autograder.runtime.variant import digest
from fitgrade.autograder.web.platforms import Platform, origin
from fitgrade.autograder.web.visit import AGAIN, page, require_own_page, tool

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
_LOGIN_SECONDS = 600
_CLOCK_SKEW_SECONDS = 30
_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint", "lti_storage_target")

routes = Blueprint("login", __name__)


@routes.route("/lti/login", methods=["GET", "POST"])
def login() -> Response:
    given = {name: request.values[name] for name in _PARAMETERS if name in request.values}
    platform = _platform(given.get("iss", ""), given.get("client_id") or None)
    if "login_hint" not in given:
        abort(400, "The LMS sent no login_hint.")
    has_cookies = bool(_cookie("probe"))
    if not has_cookies and "probed" not in request.args:  # a login hint may work only once
        again = redirect(f"/lti/login?{urlencode({**given, 'probed': 1})}", 303)
        return _with_cookie(again, "probe", "1")

    secret = secrets.token_urlsafe()
    nonce, frame = digest(secret), "" if has_cookies else given.get("lti_storage_target", "")
    state = {"platform": [platform.issuer, platform.client_id], "nonce": nonce, "frame": frame}
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": f"{tool().url}/lti/launch",
        "state": tool().keys.seal("login", state, _LOGIN_SECONDS),
        "nonce": nonce,
        **{name: value for name, value in given.items() if name.endswith("_hint")},
    }
    onward = platform.auth_url + "?&"[bool(urlsplit(platform.auth_url).query)] + urlencode(query)
    if has_cookies:
        return _with_cookie(redirect(onward), nonce[:16], secret)
    storage = _storage(platform, frame, nonce) | {"value": secret, "onward": onward}
    return page("new_window", fields=given, storage=storage if frame else None)


def verified_launch() -> tuple[Platform, dict[str, Any]]:
    """The claims of the launch in this request, which is hereby used up."""
    state = tool().keys.unseal("login", request.form.get("state", ""))
    if state is None:
        abort(403, f"This launch has expired, or did not begin here. {AGAIN}")
    platform, nonce = _platform(*state["platform"]), state["nonce"]
    claims = _claims(platform, request.form.get("id_token", ""))
    if claims["nonce"] != nonce:
        abort(403, f"This launch belongs to another login. {AGAIN}")
    secret = _cookie(nonce[:16])
    if not secret and state["frame"]:
        if "secret" not in request.form:
            storage = _storage(platform, state["frame"], nonce)
            abort(page("confirm", fields=request.form, storage=storage))
        require_own_page()
        secret = request.form["secret"] if "Origin" in request.headers else ""
    if digest(secret) != nonce:
        abort(403, f"This launch did not begin in this browser. {AGAIN}")
    if not tool().state.spend(nonce, time.time() + 2 * _LOGIN_SECONDS):
        abort(403, f"This launch has been used already. {AGAIN}")
    return platform, claims


def _claims(platform: Platform, token: str) -> dict[str, Any]:
    try:
        claims: dict[str, Any] = jwt.decode(
            token,
            _key_set(platform.keys_url).get_signing_key_from_jwt(token).key,
            ["RS256"],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
    except jwt.PyJWKClientConnectionError:
        abort(502, f"The LMS's keys could not be fetched from {platform.keys_url}.")
    except (jwt.PyJWTError, ValueError) as error:
        abort(403, f"The launch was refused: {str(error)[:200].rstrip('.')}. {AGAIN}")
    alone = claims["aud"] in (platform.client_id, [platform.client_id])
    if claims.get("azp", platform.client_id if alone else None) != platform.client_id:
        abort(403, "The launch was refused: it was issued to another tool.")
    if claims.get(f"{LTI}version") != "1.3.0" or not claims["sub"]:
        abort(400, "The launch was refused: it must be LTI 1.3, and name its user.")
    if (deployment := claims.get(f"{LTI}deployment_id")) not in platform.deployments:
        abort(403, f"The deployment '{deployment}' is not registered with this tool.")
    return claims


@cache
def _key_set(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, headers={"User-Agent": "fitgrade"}, timeout=10)


def _platform(issuer: str, client_id: str | None) -> Platform:
    unknown = f"No LMS is registered with the issuer '{issuer}' and the client ID '{client_id}'."
    return tool().state.platform(issuer, client_id) or abort(403, unknown)


def _storage(platform: Platform, frame: str, nonce: str) -> dict[str, str]:
    return {"frame": frame, "origin": origin(platform.auth_url), "key": f"fitgrade-{nonce}"}


def _cookie(name: str) -> str:
    plain = "" if _is_https() else request.cookies.get(f"fitgrade-{name}", "")
    return request.cookies.get(f"__Host-fitgrade-{name}", plain)


def _with_cookie(response: Response, name: str, value: str) -> Response:
    lasting: dict[str, Any] = {"max_age": _LOGIN_SECONDS, "httponly": True}
    response.set_cookie(
        f"__Host-fitgrade-{name}", value, secure=True, samesite="None", partitioned=True, **lasting
    )
    if not _is_https():  # on loopback, where not every browser keeps a secure cookie
        response.set_cookie(f"fitgrade-{name}", value, **lasting)
    return response


def _is_https() -> bool:
    return tool().url.startswith("https:")
