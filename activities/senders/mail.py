from collections.abc import Sequence
from datetime import timedelta
from email.message import EmailMessage

from activities.senders.sender import Sender
from domain.notifications.accounts import smtp_secret
from domain.notifications.tables import TaskCard
from gateways import mail
from gateways.quota import Quota


class MailSender(Sender):
    duplicates_dropped_for = timedelta()
    call_timeout = mail.CALL_TIMEOUT

    _mail: EmailMessage

    async def prepare(self) -> list[str]:
        delivery, smtp = self.delivery, self.tenant.settings.smtp
        quota = Quota("SMTP_RATE_LIMITED", f"每分钟最多发 {smtp.per_minute} 封邮件，正在排队", {60: smtp.per_minute})
        await quota.take(self.services.valkey, str(self.tenant.id), [str(delivery.id)])
        self._mail = mail.compose(
            delivery.id.hex,
            (smtp.from_name or self.tenant.name, smtp.from_address),
            (delivery.recipient, delivery.address),
            delivery.title,
            self.words(self.url),
            [mail.Attachment(file.name, file.content_type, await self.content_of(file)) for file in self.attachments],
        )
        return []

    async def send(self, part: int, media_ids: Sequence[str], card: TaskCard | None) -> None:
        smtp = self.tenant.settings.smtp
        password = self.services.signer.unseal(self.tenant.secrets[smtp_secret(smtp)]) if smtp.login else ""
        await mail.send(mail.MailServer(smtp.host, smtp.port, smtp.security, smtp.login, password), self._mail)
