"""What must exist before the first process starts. All of it is safe to do again."""

import asyncio
from datetime import timedelta

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest, ListSearchAttributesRequest
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from activities.services import open_services
from config.settings import Settings, SettingsError
from domain import migrations
from domain.people.tenants import all_tenants, setup_token
from gateways import temporal
from workers import secret_key

HISTORY_RETENTION = timedelta(days=90)
# How a shared or hosted cluster answers what only its administrator may ask.
_NOT_OURS_TO_DO = (RPCStatusCode.PERMISSION_DENIED, RPCStatusCode.UNIMPLEMENTED)


async def prepare(settings: Settings) -> None:
    async with open_services(settings) as services:
        async with services.database.engine.begin() as connection:
            await connection.run_sync(migrations.upgrade)
            await connection.run_sync(secret_key.establish, services.signer)
        if not await services.store.has_bucket():
            await services.store.make_bucket()
    client = await temporal.connect(settings)
    await _register_namespace(client)
    await _register_search_attributes(client)


async def first_setup_link(settings: Settings) -> str | None:
    """The link that creates the first tenant, while there is none."""
    async with open_services(settings) as services, services.database.session() as session:
        if await all_tenants(session):
            return None
        return f"{settings.base_url}/links/setup/{setup_token(services.signer, first=True)}"


async def _register_namespace(client: Client) -> None:
    request = RegisterNamespaceRequest(namespace=client.namespace)
    request.workflow_execution_retention_period.FromTimedelta(HISTORY_RETENTION)
    try:
        await client.workflow_service.register_namespace(request)
    except RPCError as error:
        if error.status in _NOT_OURS_TO_DO:
            await _require_namespace(client)
        elif error.status is not RPCStatusCode.ALREADY_EXISTS:
            raise


async def _require_namespace(client: Client) -> None:
    try:
        await temporal.require_namespace(client)
    except RPCError as error:
        if error.status not in (RPCStatusCode.NOT_FOUND, RPCStatusCode.PERMISSION_DENIED):
            raise
        raise SettingsError(
            f"Temporal lets us neither create nor open the namespace {client.namespace}. "
            "Ask its administrator for it, and for the right to write in it."
        ) from None


async def _register_search_attributes(client: Client) -> None:
    """A new namespace takes some seconds to reach all of Temporal's services."""
    async with asyncio.timeout(60):
        while True:
            try:
                known = await client.operator_service.list_search_attributes(
                    ListSearchAttributesRequest(namespace=client.namespace)
                )
                missing = [key.name for key in temporal.SEARCH_ATTRIBUTES if key.name not in known.custom_attributes]
                if not missing:
                    return
                keywords = dict.fromkeys(missing, IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD)
                await client.operator_service.add_search_attributes(
                    AddSearchAttributesRequest(namespace=client.namespace, search_attributes=keywords)
                )
            except RPCError as error:
                if error.status in _NOT_OURS_TO_DO:
                    await _require_search_attributes(client)
                    return
                if error.status not in (RPCStatusCode.NOT_FOUND, RPCStatusCode.UNAVAILABLE):
                    raise
            await asyncio.sleep(0.1)


async def _require_search_attributes(client: Client) -> None:
    """Without the right to list them, a search by each shows whether it exists."""
    missing = []
    for key in temporal.SEARCH_ATTRIBUTES:
        try:
            await client.count_workflows(f"{key.name} = 'none'")
        except RPCError as error:
            if error.status is not RPCStatusCode.INVALID_ARGUMENT:
                raise
            missing.append(key.name)
    if missing:
        raise SettingsError(
            f"Temporal does not let us add search attributes. Ask its administrator to add these to the namespace "
            f"{client.namespace}, with the type Keyword: {', '.join(missing)}."
        )
