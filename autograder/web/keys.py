"""The tool's two keys: one signs for platforms to check, one seals tokens for the tool itself."""

import secrets
import time
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from fitgrade.autograder.runtime.variant import digest
from fitgrade.autograder.web.state import State

_MESSAGE_SECONDS = 300


class Keys:
    def __init__(self, state: State) -> None:
        self._secret = state.key("seal", secrets.token_bytes)
        private = serialization.load_pem_private_key(state.key("rsa", _new_rsa), None)
        assert isinstance(private, rsa.RSAPrivateKey)
        self._private = private
        public = RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
        self.public = {name: public[name] for name in ("kty", "n", "e")}
        self.public |= {"kid": digest(public["n"])[:16], "alg": "RS256", "use": "sig"}

    def sign(self, claims: dict[str, Any]) -> str:
        now = int(time.time())
        claims = {**claims, "iat": now - 5, "exp": now + _MESSAGE_SECONDS}  # clocks differ a little
        return jwt.encode(claims, self._private, "RS256", {"kid": self.public["kid"]})

    def seal(self, purpose: str, content: dict[str, Any], seconds: float) -> str:
        claims = {"aud": purpose, "exp": int(time.time() + seconds), "content": content}
        return jwt.encode(claims, self._secret, "HS256")

    def unseal(self, purpose: str, token: str) -> dict[str, Any] | None:
        """None if it is forged, has expired or was made for another purpose."""
        try:
            return dict(jwt.decode(token, self._secret, ["HS256"], audience=purpose)["content"])
        except jwt.PyJWTError:
            return None


def _new_rsa() -> bytes:
    return rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
