"""A station's letterhead. It is never edited: saving makes a new one, so that statements keep theirs."""

from typing import Annotated
from uuid import UUID

from pydantic import BeforeValidator, Field, StringConstraints

from domain.core.actor import Role
from domain.core.lifecycle import NEW, Lifecycle, Move, Standing
from domain.core.values import Input, Name

KEEPERS = frozenset({Role.CLERK, Role.ADMIN})

LETTERHEAD = Lifecycle(
    "letterhead",
    "对账单抬头",
    [
        Move("create", "保存", NEW, Standing.ACTIVE, KEEPERS),
        Move("replace", "换用新抬头", (Standing.ACTIVE,), Standing.DISABLED, KEEPERS),
    ],
    final=(Standing.DISABLED,),
)


def _one_line(given: object) -> object:
    return " ".join(given.split()) if isinstance(given, str) else "" if given is None else given


_Part = Annotated[str, StringConstraints(max_length=100), BeforeValidator(_one_line)]
_Account = Annotated[str, StringConstraints(max_length=40), BeforeValidator(_one_line)]
_Footer = Annotated[str, StringConstraints(max_length=300), BeforeValidator(_one_line)]


class Wording(Input):
    name: Name
    address: _Part = ""
    phone: _Part = ""
    account_name: _Part = ""
    bank: _Part = ""
    account_number: _Account = ""
    footer: _Footer = ""


class NewLetterhead(Wording):
    logo_file_id: UUID | None = Field(default=None, description="An upload whose purpose is `logo`.")
    remove_logo: bool = Field(default=False, description="With neither this nor an upload, the logo stays.")
