"""What WeCom sends to an application: the check of its address, and each tap on a card."""

import base64
import hashlib
import secrets
import struct
import time
from contextlib import suppress

import httpx
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from sandbox.books import Books
from sandbox.client import connection
from sandbox.records import Callback, Message, Receiver
from sandbox.wecom.cards import Cards

ATTEMPTS = 3
# WeCom allows 5 s. A busy machine must not look like a fault.
_PATIENCE_SECONDS = 20


class Callbacks:
    def __init__(self, books: Books, cards: Cards) -> None:
        self._books = books
        self._cards = cards

    async def register(self, receiver: Receiver) -> bool:
        """As the admin console does, save an address only once it has decrypted a challenge."""
        challenge = str(secrets.randbits(60))
        query, encrypted = sealed(receiver, challenge, int(time.time()))
        async with connection(_PATIENCE_SECONDS) as http:
            answer = await http.get(receiver.url, params=query | {"echostr": encrypted})
        if answer.text == challenge:
            self._books.put("callbacks", **receiver.model_dump())
        return answer.text == challenge

    def of_tap(self, message: Message, key: str, at: int) -> Callback:
        """The request that a tap makes. Each tap brings a new response code."""
        [row] = self._books.find("callbacks", corp_id=message.corp_id)
        [card] = self._books.find("cards", msgid=message.msgid, member=message.member)
        receiver = Receiver(**dict(row))
        event = as_xml(
            ToUserName=message.corp_id,
            FromUserName=message.member,
            CreateTime=at,
            MsgType="event",
            Event="template_card_menu_event" if "action_menu" in message.card else "template_card_event",
            EventKey=key,
            TaskId=card["task_id"],
            CardType=message.card["card_type"],
            ResponseCode=self._cards.new_code(message.corp_id, message.msgid),
            AgentID=message.agent_id,
        )
        query, encrypted = sealed(receiver, event, at)
        body = as_xml(ToUserName=message.corp_id, AgentID=message.agent_id, Encrypt=encrypted)
        return Callback(url=receiver.url, query=query, body=body)

    async def send(self, callback: Callback) -> None:
        async with connection(_PATIENCE_SECONDS) as http:
            for _ in range(ATTEMPTS):
                with suppress(httpx.HTTPError):
                    (await http.post(callback.url, params=callback.query, content=callback.body)).raise_for_status()
                    return


def sealed(receiver: Receiver, text: str, at: int, prefix: bytes | None = None) -> tuple[dict[str, str], str]:
    """A callback's query, and its encrypted text."""
    key, content = base64.b64decode(receiver.aes_key + "="), text.encode()
    plain = (prefix or secrets.token_bytes(16)) + struct.pack("!I", len(content)) + content + receiver.corp_id.encode()
    missing = 32 - len(plain) % 32
    encryptor = Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor()
    encrypted = base64.b64encode(encryptor.update(plain + bytes([missing]) * missing)).decode()
    query = {"timestamp": str(at), "nonce": str(secrets.randbits(30))}
    signature = hashlib.sha1("".join(sorted([receiver.token, encrypted, *query.values()])).encode()).hexdigest()
    return query | {"msg_signature": signature}, encrypted


def as_xml(**fields: str | int) -> str:
    values = {name: value if isinstance(value, int) else f"<![CDATA[{value}]]>" for name, value in fields.items()}
    return "<xml>" + "".join(f"<{name}>{value}</{name}>" for name, value in values.items()) + "</xml>"
