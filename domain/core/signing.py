"""Tokens, links and sealed secrets, all from the installation's one key."""

import base64
import hashlib
import hmac
import secrets
from datetime import datetime
from typing import Any

import jwt
from cryptography.fernet import Fernet

from domain.core.errors import Unauthenticated

# A short link's token is a stored key, then its signature: 24 lower-case letters and digits, which fit into an SMS.
SHORT_LINKS = "/links/s/"
_KEY_LENGTH, _SIGNATURE_LENGTH = 10, 14


def new_link_key() -> str:
    return _spelt(secrets.token_bytes(_KEY_LENGTH), _KEY_LENGTH)


def _spelt(data: bytes, length: int) -> str:
    return base64.b32encode(data).decode().lower()[:length]


class Signer:
    def __init__(self, secret_key: str) -> None:
        self._secret = secret_key.encode()
        self._fernet = Fernet(base64.urlsafe_b64encode(self._key("sealed secrets")))

    def sign(self, purpose: str, expires_at: datetime | None, **claims: object) -> str:
        """A JWT that is good for one purpose only. The same claims always give the same token."""
        payload: dict[str, object] = {name: str(value) for name, value in claims.items()}
        if expires_at:
            payload["exp"] = expires_at
        return jwt.encode(payload, self._key(purpose), "HS256")

    def read(self, purpose: str, token: str) -> dict[str, Any]:
        try:
            return jwt.decode(token, self._key(purpose), ["HS256"])
        except jwt.ExpiredSignatureError:
            raise Unauthenticated("登录或链接已过期") from None
        except (jwt.InvalidTokenError, UnicodeError):
            raise Unauthenticated("登录或链接无效") from None

    def complete(self, path: str) -> str:
        """A stored path as it is given out. A short link gets its signature; any other path needs none."""
        return path + self._signature(path.removeprefix(SHORT_LINKS)) if path.startswith(SHORT_LINKS) else path

    def link_key(self, token: str) -> str | None:
        """The key in a short link's token, if the signature is right."""
        key, signature = token[:_KEY_LENGTH], token[_KEY_LENGTH:]
        return key if token.isascii() and hmac.compare_digest(signature, self._signature(key)) else None

    def digest(self, data: bytes) -> str:
        """A hash that is safe to store: without the key, a password inside the data cannot be guessed from it."""
        return hmac.new(self._key("digests"), data, hashlib.sha256).hexdigest()

    def seal(self, secret: str) -> str:
        return self._fernet.encrypt(secret.encode()).decode()

    def unseal(self, sealed: str) -> str:
        return self._fernet.decrypt(sealed).decode()

    def _signature(self, key: str) -> str:
        return _spelt(hmac.digest(self._key("short links"), key.encode(), "sha256"), _SIGNATURE_LENGTH)

    def _key(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")
