"""Handing an email to a company's own SMTP server."""

import asyncio
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from typing import Literal, NamedTuple

import aiosmtplib
from aiosmtplib import SMTPAuthenticationError, SMTPRecipientRefused, SMTPResponseException, SMTPSenderRefused

from gateways.errors import GatewayError, OutcomeUnknown, Rejected, Unavailable

CALL_TIMEOUT = timedelta(seconds=60)
_COMMAND_SECONDS = 20
_REFUSALS: dict[type[Exception], str] = {
    SMTPAuthenticationError: "邮件服务器不接受这个账号或密码。多数邮箱要填授权码，而不是登录密码",
    SMTPSenderRefused: "邮件服务器不允许用这个发件地址发信，或要求先登录",
    SMTPRecipientRefused: "邮件服务器不接受这个收件地址",
}


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    security: Literal["SSL", "STARTTLS", "NONE"]
    login: str
    password: str = field(repr=False)


class Attachment(NamedTuple):
    name: str
    content_type: str
    content: bytes


def compose(
    serial: str, author: tuple[str, str], to: tuple[str, str], subject: str, text: str, files: Sequence[Attachment]
) -> EmailMessage:
    """`author` and `to` are a name and an address."""
    mail = EmailMessage(SMTP.clone(cte_type="7bit"))
    sender = Address(_one_line(author[0]), addr_spec=author[1])
    mail["From"], mail["To"] = sender, Address(_one_line(to[0]), addr_spec=to[1])
    mail["Subject"] = _one_line(subject)
    mail["Date"] = datetime.now(UTC)
    mail["Message-ID"] = f"<{serial}@{sender.domain}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(text)
    for file in files:
        kind, _, subtype = file.content_type.partition("/")
        mail.add_attachment(file.content, maintype=kind, subtype=subtype, filename=_one_line(file.name))
    return mail


async def send(server: MailServer, mail: EmailMessage) -> None:
    """The server has taken the mail when this returns. Only a break during its content leaves that unknown."""
    author, recipient = mail["From"].addresses[0], mail["To"].addresses[0]
    client = aiosmtplib.SMTP(
        hostname=server.host,
        port=server.port,
        use_tls=server.security == "SSL",
        start_tls=server.security == "STARTTLS",
        local_hostname=author.domain,
        timeout=_COMMAND_SECONDS,
    )
    handing_over = False
    with closing(client):
        try:
            async with asyncio.timeout(CALL_TIMEOUT.total_seconds()):
                await client.connect()
                if server.login:
                    await client.login(server.login, server.password)
                await client.mail(author.addr_spec)
                await client.rcpt(recipient.addr_spec)
                handing_over = True
                await client.data(mail.as_bytes(), timeout=None)
        except (aiosmtplib.SMTPException, OSError) as error:
            # The server's own words may quote an address.
            raise _failure(error, handing_over) from None
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=2)


def _failure(error: Exception, handing_over: bool) -> GatewayError:
    if isinstance(error, SMTPResponseException) and 400 <= error.code < 500:
        return Unavailable(f"SMTP_{error.code}", f"邮件服务器暂时不收信（{error.code}）")
    if isinstance(error, SMTPResponseException) and 500 <= error.code < 600:
        return Rejected(f"SMTP_{error.code}", f"{_REFUSALS.get(type(error), '邮件服务器拒收')}（{error.code}）")
    if handing_over:
        return OutcomeUnknown("SMTP_NO_ANSWER", "邮件已交出，但没有收到邮件服务器的答复")
    if isinstance(error, ssl.SSLCertVerificationError) or isinstance(error.__cause__, ssl.SSLCertVerificationError):
        return Rejected("SMTP_CERTIFICATE", "邮件服务器的证书不可信，或与服务器地址不符")
    if isinstance(error, OSError):
        return Unavailable("SMTP_UNREACHABLE", "无法连接邮件服务器，请检查地址、端口和加密方式")
    return Rejected("SMTP_UNSUPPORTED", "邮件服务器不支持所选的加密方式，或不支持这样登录")


def _one_line(text: str) -> str:
    """A line break would start another header, and `=?` an encoded word that may hold one."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split()).replace("=?", "=？")
