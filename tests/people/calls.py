import pytest

from sandbox.client import Refused

AS_BROWSER = {"Accept": "text/html"}


async def refusal(call):
    with pytest.raises(Refused) as refused:
        await call
    return refused.value


async def status(call):
    return (await refusal(call)).status


async def field_at_fault(call):
    refused = await refusal(call)
    assert refused.status == 400
    [detail] = refused.answer["details"]
    return detail["field"]


def person(login, *roles, **profile):
    return {"login": login, "name": login, "roles": roles or ["PLANNER"], **profile}
