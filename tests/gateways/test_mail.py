import asyncio
import email
import ssl
from dataclasses import replace
from email.policy import default
from uuid import uuid4

import pytest
import trustme
from aiosmtpd.smtp import SMTP

from gateways.errors import OutcomeUnknown, Rejected, Unavailable
from gateways.mail import Attachment, MailServer, compose, send
from sandbox.control import Fault

PDF = Attachment("对账单 2026年1月.pdf", "application/pdf", b"%PDF-\x00\xff\r\n.\r\n")


@pytest.fixture
async def server(control):
    login = f"{uuid4().hex}@example.com"
    return MailServer("127.0.0.1", await control.channels.register_mail_account(login, "pw"), "NONE", login, "pw")


def letter(server, to="buyer@example.com", author=None):
    return compose("1", ("华东站", author or server.login), ("王会计", to), "对账单", "请核对\n.\n谢谢", [PDF])


async def test_words_and_files_arrive_as_they_were(server, control):
    await send(server, letter(server))

    [mail] = await control.channels.parcels("email", server.login)
    assert (mail.origin, mail.subject, mail.text) == (f"华东站 <{server.login}>", "对账单", "请核对\n.\n谢谢")
    assert [(file.name, file.content) for file in mail.files] == [(PDF.name, PDF.content)]


@pytest.mark.parametrize(
    "name", ["甲\r\nBcc: x@example.com", '乙" <x@example.com>, "', "=?utf-8?q?=0D=0ABcc:_x@example.com?=", "丙, " * 30]
)
def test_a_name_adds_no_header_and_no_recipient(name):
    mail = compose("1", (name, "a@example.com"), (name, "b@example.com"), name, "", [PDF._replace(name=name)])

    read = email.message_from_bytes(mail.as_bytes(), policy=default)

    assert "Bcc" not in read
    assert [each.addr_spec for each in (*read["From"].addresses, *read["To"].addresses)] == [
        "a@example.com",
        "b@example.com",
    ]


async def test_a_refusal_names_its_cause_and_no_address(server, unused_socket):
    for tried, mail, error, words in [
        (replace(server, password="wrong"), letter(server), Rejected, "授权码"),
        (replace(server, login=""), letter(server), Rejected, "要求先登录"),
        (server, letter(server, author="other@example.com"), Rejected, "发件地址"),
        (server, letter(server, to="nobody@example.com"), Rejected, "收件地址"),
        (replace(server, security="STARTTLS"), letter(server), Rejected, "加密方式"),
        (replace(server, security="SSL"), letter(server), Unavailable, "加密方式"),
        (replace(server, port=unused_socket.getsockname()[1]), letter(server), Unavailable, "无法连接"),
    ]:
        with pytest.raises(error, match=words) as raised:
            await send(tried, mail)
        assert "@" not in str(raised.value)


@pytest.mark.parametrize(
    ("effect", "error"), [({"status": 451}, Unavailable), ({"status": 554}, Rejected), ({"drop": True}, OutcomeUnknown)]
)
async def test_only_a_break_during_the_content_is_unknown(server, control, effect, error):
    async with control.fault(Fault(system="smtp", operation="send", corp_id=server.login, **effect)):
        with pytest.raises(error):
            await send(server, letter(server))

    assert len(await control.channels.parcels("email", server.login)) == (error is OutcomeUnknown)


@pytest.mark.parametrize("security", ["SSL", "STARTTLS"])
async def test_mail_goes_only_to_a_server_whose_certificate_is_trusted(security, monkeypatch, tmp_path):
    class Inbox(list):
        async def handle_DATA(self, connection, session, envelope):
            self.append(bool(connection.transport.get_extra_info("ssl_object")))
            return "250 OK"

    authority, tls, inbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Inbox()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    at_once, later = (tls, None) if security == "SSL" else (None, tls)
    listening = await asyncio.get_running_loop().create_server(
        lambda: SMTP(inbox, hostname="test", tls_context=later), "127.0.0.1", 0, ssl=at_once
    )
    async with listening:
        server = MailServer("127.0.0.1", listening.sockets[0].getsockname()[1], security, "", "")
        with pytest.raises(Rejected, match="证书"):
            await send(server, letter(server, author="a@example.com"))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        await send(server, letter(server, author="a@example.com"))

    assert inbox == [True]
