"""What the tests of a restore share."""

import asyncio
import json

from temporalio.api.sdk.v1 import WorkflowMetadata
from typer.testing import CliRunner

from cli.main import app
from domain.core.actor import Role
from domain.notifications.actions import notify_role
from domain.notifications.rules import Message
from sandbox.client import eventually


async def run(*arguments, exit_code):
    """The command, in this process: a new one would spend seconds on its imports."""
    done = await asyncio.to_thread(CliRunner().invoke, app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return done


async def lines_of(*arguments, exit_code=0):
    return [json.loads(line) for line in (await run(*arguments, exit_code=exit_code)).stdout.splitlines()]


async def refusal_of(*arguments):
    return (await run(*arguments, exit_code=1)).stderr


async def tell(desk, title):
    async with desk.begin() as tx:
        await notify_role(tx, Role.QUALITY, Message(title, title), await tx.tenant())


async def heard(company, member, words):
    return [message for message in await company.sandbox.messages(company.corp_id, member) if words in repr(message)]


async def unsent_messages(company):
    """Their workflows' ids."""
    messages = (await company.admin.get("/api/deliveries", size=100))["items"]
    return [f"delivery/{each['id']}" for each in messages if each["status"] in ("PENDING", "SENDING")]


async def until_held(company, *workflow_ids):
    async def are_held():
        for workflow_id in workflow_ids:
            if await company.workflow_status(workflow_id) is None:
                return False
            handle = company.around.temporal.get_workflow_handle(workflow_id)
            metadata = await handle.query("__temporal_workflow_metadata", result_type=WorkflowMetadata)
            if "after a restore" not in metadata.current_details:
                return False
        return True

    assert workflow_ids
    await eventually(are_held, f"{workflow_ids} to be held")
