"""Whether this process has the installation's key. With another, it would seal and sign what no other can read."""

from contextlib import suppress

from cryptography.fernet import InvalidToken
from sqlalchemy import Connection, func, insert, inspect, select, union_all
from sqlmodel import col

from config.settings import ENV_PREFIX, SettingsError
from domain.core.signing import Signer
from domain.core.tables import Tenant
from domain.operations.tables import KeyCheck
from domain.payments.tables.merchants import Merchant
from domain.people.federation import Issuer
from domain.procurement.platforms.tables import Platform
from domain.statements.tables.targets import Target

_SEALED_COLUMNS = (Merchant.api_v3_key, Issuer.sealed_key, Platform.sealed_secret, Target.sealed_key)


def check(connection: Connection, signer: Signer) -> bool:
    """Refuses another key. False while the database has not been prepared, and so cannot tell."""
    if not inspect(connection).has_table(str(KeyCheck.__tablename__)):
        return False
    sealed = list(connection.scalars(select(col(KeyCheck.sealed))))
    _require_to_open_one(signer, sealed)
    return bool(sealed)


def establish(connection: Connection, signer: Signer) -> None:
    """In the migrations' transaction: their lock admits one first key, and a refusal undoes them."""
    if not check(connection, signer):
        # A database that is older than the check has a key already, which its secrets show.
        tenants = select(func.jsonb_each_text(Tenant.secrets).table_valued("value", joins_implicitly=True).c.value)
        others = (select(col(column)).where(col(column).is_not(None)) for column in _SEALED_COLUMNS)
        _require_to_open_one(signer, list(connection.scalars(union_all(tenants.select_from(Tenant), *others))))
        connection.execute(insert(KeyCheck).values(sealed=signer.seal("liuzhuan")))


def _require_to_open_one(signer: Signer, sealed: list[str]) -> None:
    for each in sealed:
        with suppress(InvalidToken):
            signer.unseal(each)
            return
    if sealed:
        raise SettingsError(
            f"The secret key is not the one that this database was set up with. Set {ENV_PREFIX}SECRET_KEY to that "
            "one: it is in the first machine's settings or credentials.json, and in a backup's secret-key file."
        )
