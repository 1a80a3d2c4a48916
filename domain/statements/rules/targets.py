"""Where a statement can go."""

from domain.core.values import Labelled
from domain.notifications.rules import MASS_SENDS, Channel


class TargetKind(Labelled):
    WECOM_MEMBER = "WECOM_MEMBER", "企业微信成员"
    WECOM_ROBOT = "WECOM_ROBOT", "内部群机器人"
    WECOM_CUSTOMER = "WECOM_CUSTOMER", "微信客户"
    WECOM_GROUP = "WECOM_GROUP", "微信客户群"
    SMS = "SMS", "短信"
    EMAIL = "EMAIL", "邮件"

    @property
    def channel(self) -> Channel:
        return _CHANNELS[self]

    @property
    def is_internal(self) -> bool:
        """It reaches only the company's own people, who pass the statement on."""
        return self.channel in (Channel.WECOM, Channel.ROBOT)

    @property
    def needs_sender(self) -> bool:
        return self.channel in MASS_SENDS


_CHANNELS = {
    TargetKind.WECOM_MEMBER: Channel.WECOM,
    TargetKind.WECOM_ROBOT: Channel.ROBOT,
    TargetKind.WECOM_CUSTOMER: Channel.CUSTOMER,
    TargetKind.WECOM_GROUP: Channel.CUSTOMER_GROUP,
    TargetKind.SMS: Channel.SMS,
    TargetKind.EMAIL: Channel.EMAIL,
}
