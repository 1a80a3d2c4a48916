import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from cli.accounts import setup_link
from domain.people.identity import credential
from domain.people.tenants import setup_token
from sandbox.client import Client, secret_of
from tests.people.calls import AS_BROWSER, field_at_fault, person, status


def founding(token, password, **changes):
    names = {"tenantName": "新单位", "tenantCode": f"n{uuid4().hex[:12]}", "name": "管理员", "login": "boss"}
    return {"token": token, "password": password, **names, **changes}


async def visit(company, link):
    return await company.anonymous.request("GET", link, headers=AS_BROWSER)


async def assert_dead(company, link):
    page = await visit(company, link)
    assert page.status_code == 410
    assert "链接已失效" in page.text


async def at_once(company, route, bodies):
    answers = await asyncio.gather(*(company.anonymous.request("POST", route, json=body) for body in bodies))
    return [answer.status_code for answer in answers]


async def test_a_setup_link_survives_previews_and_founds_one_tenant_for_two_callers_at_once(company, services):
    link = await setup_link(services)
    assert [(await visit(company, link)).status_code for _ in range(2)] == [200, 200]

    statuses = await at_once(company, "/api/auth/setup", [founding(secret_of(link), company.password) for _ in "ab"])

    assert sorted(statuses) == [200, 401]
    await assert_dead(company, link)


async def test_the_first_runs_link_is_dead_once_any_tenant_exists(company, services):
    token = setup_token(services.signer, first=True)

    assert await status(company.anonymous.post("/api/auth/setup", founding(token, company.password))) == 401
    await assert_dead(company, f"/links/setup/{token}")


async def test_a_refused_form_does_not_use_up_a_setup_link(company, services):
    token = secret_of(await setup_link(services))

    def found(**changes):
        return company.anonymous.post("/api/auth/setup", founding(token, company.password) | changes)

    assert await status(found(tenantCode=company.code.upper())) == 409
    assert await field_at_fault(found(tenantCode="../up")) == "tenantCode"
    assert await field_at_fault(found(password="short")) == "password"
    assert await field_at_fault(found(password="1212121212")) == "password"
    assert await found()


async def test_an_invitation_survives_previews_and_only_one_of_two_callers_sets_the_password(company):
    link = (await company.admin.post("/api/users", person("li")))["link"]
    assert [(await visit(company, link)).status_code for _ in range(2)] == [200, 200]
    passwords = ["first-Passw0rd", "second-Passw0rd"]

    statuses = await at_once(
        company, "/api/auth/password", [{"token": secret_of(link), "password": p} for p in passwords]
    )

    assert sorted(statuses) in ([200, 401], [200, 409])
    signing_in = [{"tenant": company.code, "login": "li", "password": password} for password in passwords]
    assert await at_once(company, "/api/auth/login", signing_in) == [200 if s == 200 else 401 for s in statuses]
    await assert_dead(company, link)


@pytest.mark.parametrize("ending", ["reset-password", "disable"])
async def test_an_invitation_dies_when_replaced_or_withdrawn(company, ending):
    invited = await company.admin.post("/api/users", person("li"))

    await company.admin.post(f"/api/users/{invited['id']}/{ending}")

    choice = {"token": secret_of(invited["link"]), "password": company.password}
    assert await status(company.anonymous.post("/api/auth/password", choice)) == 401
    await assert_dead(company, invited["link"])


async def test_an_expired_or_cut_short_link_says_so(company, services):
    invited = await company.admin.post("/api/users", person("li"))
    expired = credential(services.signer, "password", invited["id"], 1, datetime.now(UTC) - timedelta(seconds=1))

    for link in (f"/links/password/{expired}", invited["link"][:-9], "/links/entry/x", "/links/setup/x"):
        await assert_dead(company, link)


async def test_a_link_is_good_for_its_own_purpose_alone(company):
    token = secret_of((await company.admin.post("/api/users", person("li")))["link"])

    assert await status(Client(company.around.http, token).get("/api/me")) == 401
    assert await status(company.anonymous.post("/api/auth/enter", {"token": token})) == 401
    assert await status(company.anonymous.post("/api/auth/enter", {"token": company.admin.token})) == 401
