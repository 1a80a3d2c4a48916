"""What WeCom sends to an application: signed with its token, and encrypted with its key."""

import base64
import hashlib
import hmac
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7
from defusedxml.ElementTree import fromstring

FRESH_FOR = timedelta(minutes=5)
"""WeCom gives up on a callback within seconds. The rest allows for a clock that is wrong."""

_TAPS = ("template_card_event", "template_card_menu_event")


class NotFromWeCom(Exception):
    """The text says why, for the log."""


class Seal(NamedTuple):
    """A callback's query."""

    signature: str
    timestamp: str
    nonce: str

    def is_made_with(self, token: str, encrypted: str = "") -> bool:
        signed = "".join(sorted((token, self.timestamp, self.nonce, encrypted)))
        return hmac.compare_digest(hashlib.sha1(signed.encode()).hexdigest().encode(), self.signature.encode())


@dataclass(frozen=True)
class Tap:
    """A member pressed a card's button, or chose from its menu."""

    member: str
    at: str
    card_id: str
    key: str
    response_code: str

    @property
    def identity(self) -> str:
        """The same when WeCom repeats the callback. An event has no id of its own."""
        return f"{self.member}/{self.at}/{self.card_id}/{self.key}"


@dataclass(frozen=True)
class Callbacks:
    corp_id: str
    token: str = field(repr=False)
    aes_key: str = field(repr=False)

    def open(self, seal: Seal, encrypted: str, now: datetime) -> str:
        """Nothing is decrypted until the signature holds."""
        if not seal.is_made_with(self.token, encrypted):
            raise NotFromWeCom("wrong signature")
        try:
            age = now.timestamp() - int(seal.timestamp)
            message, receiver = self._decrypt(encrypted)
        except ValueError:
            raise NotFromWeCom("wrong key") from None
        if abs(age) > FRESH_FOR.total_seconds():
            raise NotFromWeCom("too old, or a clock is wrong")
        if receiver != self.corp_id:
            raise NotFromWeCom("for another company")
        return message

    def event_in(self, seal: Seal, body: bytes, now: datetime) -> dict[str, str]:
        return _fields(self.open(seal, _fields(body).get("Encrypt", ""), now))

    def tap_in(self, seal: Seal, body: bytes, now: datetime) -> Tap | None:
        """None for anything else that WeCom reports, such as a member's own message."""
        event = self.event_in(seal, body, now)
        if event.get("Event") not in _TAPS:
            return None
        names = ("FromUserName", "CreateTime", "TaskId", "EventKey", "ResponseCode")
        return Tap(*(event.get(name, "") for name in names))

    def _decrypt(self, encrypted: str) -> tuple[str, str]:
        key = base64.b64decode(f"{self.aes_key}=")
        cipher = Cipher(algorithms.AES(key), modes.CBC(key[:16])).decryptor()
        # Padded to the key's 32 bytes, not to AES's block of 16.
        padding = PKCS7(256).unpadder()
        plain = padding.update(cipher.update(base64.b64decode(encrypted)) + cipher.finalize()) + padding.finalize()
        # 16 random bytes, the message's length, the message, and whom it is for.
        end = 20 + int.from_bytes(plain[16:20], "big")
        return plain[20:end].decode(), plain[end:].decode()


def _fields(xml: str | bytes) -> dict[str, str]:
    try:
        return {child.tag: child.text or "" for child in fromstring(xml, forbid_dtd=True)}
    except (ParseError, ValueError, LookupError):
        raise NotFromWeCom("not XML") from None
