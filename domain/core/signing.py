"""Tokens, links and sealed secrets, all from the installation's one key."""

import base64
import hashlib
import hmac
from datetime import datetime
from typing import Any

import jwt
from cryptography.fernet import Fernet

from domain.core.errors import Unauthenticated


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

    def digest(self, data: bytes) -> str:
        """A hash that is safe to store: without the key, a password inside the data cannot be guessed from it."""
        return hmac.new(self._key("digests"), data, hashlib.sha256).hexdigest()

    def seal(self, secret: str) -> str:
        return self._fernet.encrypt(secret.encode()).decode()

    def unseal(self, sealed: str) -> str:
        return self._fernet.decrypt(sealed).decode()

    def _key(self, purpose: str) -> bytes:
        return hmac.digest(self._secret, purpose.encode(), "sha256")
