"""An LMS that may launch the tool, and the addresses that it may have."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fitgrade.autograder.errors import UserError

# The issuer and the three addresses. A path lies under the LMS's own site.
PRESETS = {
    "canvas": {
        "issuer": "https://canvas.instructure.com",
        "auth_url": "https://sso.canvaslms.com/api/lti/authorize_redirect",
        "token_url": "https://sso.canvaslms.com/login/oauth2/token",
        "keys_url": "https://sso.canvaslms.com/api/lti/security/jwks",
    },
    "moodle": {
        "issuer": "{site}",
        "auth_url": "{site}/mod/lti/auth.php",
        "token_url": "{site}/mod/lti/token.php",
        "keys_url": "{site}/mod/lti/certs.php",
    },
}


@dataclass(frozen=True)
class Platform:
    """Hosted Canvas sites share an issuer, so a platform is an issuer with a client ID."""

    issuer: str
    client_id: str
    deployments: tuple[str, ...]
    sites: tuple[str, ...]  # the origins that may frame the tool
    auth_url: str
    token_url: str
    keys_url: str
    token_audience: str


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def origin(url: str) -> str:
    """As a browser writes it, and safe in a header. Refuses plain HTTP beyond this machine."""
    with suppress(ValueError):
        parts = urlsplit(url)
        host, usual = parts.hostname or "", {"https": 443, "http": 80}.get(parts.scheme)
        secure = parts.scheme == "https" or (usual and is_loopback(host))
        if secure and re.fullmatch(r"[a-z0-9._:-]+", host):
            port = "" if parts.port in (None, usual) else f":{parts.port}"
            return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"
    raise UserError(f"'{url}' is not an address that starts with https://")
