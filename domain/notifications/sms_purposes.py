"""An SMS has no free text: each purpose has a template, which the vendor approves in advance."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from domain.core.values import Labelled

LONGEST_VALUE = 35
# The last part of the delivery's path, added as it is sent. The vendor wants the rest of the address in the template.
LINK = "link"
_VARIABLE = re.compile(r"\$\{([^}]*)\}")


class SmsPurpose(Labelled):
    STATEMENT = "STATEMENT", "对账单"
    STATEMENT_REMINDER = "STATEMENT_REMINDER", "对账单确认提醒"


class Variable(NamedTuple):
    meaning: str
    sample: str


class Offer(NamedTuple):
    """What a purpose's template may use, and words to apply to the vendor with."""

    variables: Mapping[str, Variable]
    wording: str
    # The words before a short link, which the template may end with.
    invitation: str


_OF_A_STATEMENT = {
    "name": Variable("客户名称", "测试客户"),
    "period": Variable("对账期间", "2026-01-01 至 2026-01-31"),
    "amount": Variable("期末应收，单位为元", "1234.50"),
    "number": Variable("对账单号", "DZ20260201-0001"),
    LINK: Variable("链接末尾的一段", "test"),
}

OFFERS = {
    SmsPurpose.STATEMENT: Offer(
        _OF_A_STATEMENT, "${name}，您${period}的对账单已出，期末应收${amount}元，如有疑问请联系我们。", "查看并确认："
    ),
    SmsPurpose.STATEMENT_REMINDER: Offer(
        _OF_A_STATEMENT, "${name}，您${period}的对账单尚未确认，期末应收${amount}元，请及时核对。", "查看并确认："
    ),
}


def variables_in(template: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(template)))


def filled(template: str, values: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda variable: values.get(variable[1], variable[0]), template)


def fitted(value: str) -> str:
    """The vendor refuses a longer value. Only a name can be that long, and it is still known by its start."""
    return value if len(value) <= LONGEST_VALUE else f"{value[: LONGEST_VALUE - 1]}…"
