import asyncio

import pytest
from sqlalchemy import text

from sandbox.client import Client, secret_of
from tests.people.calls import field_at_fault, person, refusal, status


def profile(*roles, **more):
    return {"name": "李明", "roles": roles, **more}


async def test_an_invited_person_signs_in_only_after_choosing_a_password(company):
    invited = await company.admin.post("/api/users", person("Li.Ming", "QUALITY", "PLANNER"))
    assert invited["status"] == "INVITED"
    assert await status(company.sign_in("li.ming")) == 401

    await company.anonymous.post(
        "/api/auth/password", {"token": secret_of(invited["link"]), "password": company.password}
    )

    me = await (await company.sign_in("li.ming")).get("/api/me")
    assert (me["status"], me["roles"]) == ("ACTIVE", ["PLANNER", "QUALITY"])


async def test_a_bad_invitation_names_the_field(company):
    for change in ({"login": "李明"}, {"roles": []}, {"roles": ["SYSTEM"]}, {"roles": ["BOT"]}, {"phone": "none"}):
        assert [await field_at_fault(company.admin.post("/api/users", person("li") | change))] == list(change)

    assert (await refusal(company.admin.post("/api/users", person("ADMIN")))).answer["message"] == "这个登录名已被使用"
    assert (await company.admin.get("/api/users"))["total"] == 1


async def test_a_reset_ends_the_password_and_every_session_for_good(company):
    li = await company.hire("li", "PLANNER")

    link = (await company.admin.post(f"/api/users/{li.id}/reset-password"))["link"]

    assert await status(li.get("/api/me")) == 401
    assert await status(company.sign_in("li")) == 401
    again = await company.anonymous.signed_in("password", {"token": secret_of(link), "password": "another-Passw0rd"})
    assert again.id == li.id
    assert await status(li.get("/api/me")) == 401


async def test_disabling_acts_at_once_and_enabling_brings_back_the_password_but_no_session(company):
    li = await company.hire("li", "PLANNER")

    await company.admin.post(f"/api/users/{li.id}/disable")
    assert await status(li.get("/api/me")) == 401
    assert await status(company.sign_in("li")) == 401

    await company.admin.post(f"/api/users/{li.id}/enable")
    assert await status(li.get("/api/me")) == 401
    assert (await company.sign_in("li")).id == li.id


async def test_a_change_of_roles_applies_to_a_session_already_open(company):
    li = await company.hire("li", "ADMIN")
    assert await li.get("/api/users")

    await company.admin.put(f"/api/users/{li.id}", profile("PLANNER"))

    assert await status(li.get("/api/users")) == 403


async def test_a_revoked_token_stops_at_once_and_cannot_be_brought_back(company):
    bot = await company.bot()
    assert (await bot.get("/api/me"))["roles"] == ["BOT"]

    await company.admin.post(f"/api/tokens/{bot.id}/revoke")

    assert await status(bot.get("/api/me")) == 401
    assert await status(company.admin.post(f"/api/users/{bot.id}/enable")) == 409
    assert await status(company.admin.post(f"/api/users/{bot.id}/reset-password")) == 409


async def test_a_bot_token_gets_no_staff_role_and_an_api_token_needs_one(company):
    issued = await company.admin.post("/api/tokens", {"name": "机器人", "kind": "BOT", "roles": ["ADMIN"]})

    assert (await Client(company.around.http, issued["token"]).get("/api/me"))["roles"] == ["BOT"]
    assert await field_at_fault(company.admin.post("/api/tokens", {"name": "财务", "kind": "API"})) == "roles"


async def test_the_last_administrator_of_the_whole_tenant_stays(company):
    admin, me = company.admin, f"/api/users/{company.admin.id}"
    # None of these could take over.
    await company.hire("branch", "ADMIN", scope="ORG_TREE")
    await admin.post("/api/users", person("invited", "ADMIN", scope="TENANT"))
    await admin.post("/api/tokens", {"name": "脚本", "kind": "API", "roles": ["ADMIN"], "scope": "TENANT"})

    assert await status(admin.post(f"{me}/disable")) == 422
    assert await status(admin.post(f"{me}/reset-password")) == 422
    assert await status(admin.put(me, profile("PLANNER", scope="TENANT"))) == 422
    assert await status(admin.put(me, profile("ADMIN", scope="ORG"))) == 422

    await company.hire("deputy", "ADMIN", scope="TENANT")
    assert (await admin.post(f"{me}/disable"))["status"] == "DISABLED"


async def test_two_administrators_who_disable_each_other_at_once_leave_one(company):
    pair = [company.admin, await company.hire("deputy", "ADMIN", scope="TENANT")]

    await asyncio.gather(*(a.request("POST", f"/api/users/{b.id}/disable") for a, b in (pair, pair[::-1])))

    assert sorted([(await each.request("GET", "/api/me")).status_code for each in pair]) == [200, 401]


@pytest.mark.parametrize(
    ("route", "body", "secret"),
    [("/api/users", person("li"), "link"), ("/api/tokens", {"name": "机器人", "kind": "BOT"}, "token")],
)
async def test_a_repeated_request_gets_the_same_secret(company, route, body, secret):
    first, again = [await company.admin.data("POST", route, json=body, key="once") for _ in range(2)]

    assert first[secret] == again[secret]


async def test_no_secret_is_stored_in_answers_the_audit_trail_or_the_settings(company, services):
    admin = company.admin
    li = await company.hire("li", "PLANNER", name="留痕姓名", phone="13900001111")
    changed = await li.post("/api/me/password", {"current": company.password, "password": "another-Passw0rd"})
    reset = await admin.post(f"/api/users/{li.id}/reset-password")
    bot = await company.bot()
    await admin.patch("/api/settings", {"wecomSecret": company.wecom_secret})

    stored, tenant = {}, {"tenant": (await admin.get("/api/me"))["tenantId"]}
    async with services.database.engine.connect() as connection:
        for table in ("idempotency_keys", "audit_entries", "tenants"):
            query = text(f"SELECT string_agg(t::text, '') FROM {table} t WHERE tenant_id = :tenant")
            stored[table] = await connection.scalar(query, tenant)

    assert bot.id in stored["idempotency_keys"]
    assert "留痕姓名" in stored["audit_entries"]
    tokens = [li.token, changed["token"], secret_of(reset["link"]), bot.token]
    secrets = [company.password, "another-Passw0rd", "$argon2", "13900001111", *(t.rpartition(".")[2] for t in tokens)]
    assert [(table, secret) for table in stored for secret in secrets if secret in stored[table]] == []
