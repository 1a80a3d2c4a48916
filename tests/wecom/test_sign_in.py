"""Signing in from WeCom, and the console's page of members."""

from contextlib import asynccontextmanager

import httpx
import pytest
from playwright.async_api import expect

from api.gate import SESSION_COOKIE
from sandbox.client import Refused, eventually
from sandbox.wecom.sign_in import MEMBER_COOKIE
from tests.pages.acting import button, dialog, fill, press_and_load
from tests.support.browser import PHONE

IN_WECOM = "Mozilla/5.0 (iPhone) Mobile/15E148 wxwork/4.1.30 MicroMessenger/7.0.1"


@asynccontextmanager
async def phone_of(member, company, agent=IN_WECOM):
    headers, base_url = {"User-Agent": agent, "Accept": "text/html"}, company.around.http.base_url
    async with httpx.AsyncClient(
        base_url=base_url, headers=headers, cookies={MEMBER_COOKIE: member}, trust_env=False, timeout=60
    ) as http:
        yield http


async def way_back(phone, company, wanted="/h5/me"):
    """The address to which WeCom sends this phone, with its code and state."""
    to_wecom = await phone.get("/signin", params={"tenant": company.code, "next": wanted})
    return (await phone.get(to_wecom.headers["location"])).headers["location"]


async def test_a_cards_link_signs_its_member_in_and_opens_the_task(team, open_page, stand_ins):
    task = await team.office.review_task()
    await team.card("lin", task)
    page = await open_page(base_url=stand_ins.url, device=PHONE, user_agent=IN_WECOM)
    await page.goto(f"/wecom/?corp_id={team.company.corp_id}&member=lin")

    await page.locator(f"a[href*='{task['id']}']").click()

    await expect(button(page, "确认并继续")).to_be_visible()
    assert httpx.URL(page.url).path == f"/h5/tasks/{task['id']}"
    assert await page.evaluate("fetch('/api/me').then(r => r.json()).then(r => r.data.id)") == team.lin.id


async def test_another_browser_and_one_who_signed_out_get_the_password_form(team):
    company = team.company
    async with phone_of("lin", company, "Mozilla/5.0 Safari") as safari, phone_of("lin", company) as wecom:
        outside = await safari.get(f"/h5/tasks?tenant={company.code}", follow_redirects=True)
        signed_out = await wecom.get(f"/signin?tenant={company.code}")

    assert (outside.url.path, f'value="{company.code}"' in outside.text) == ("/signin", True)
    assert ("用企业微信登录" in outside.text, "用企业微信登录" in signed_out.text) == (False, True)


async def test_a_code_works_once_and_only_in_the_browser_that_asked_for_it(team):
    async with phone_of("lin", team.company) as lins, phone_of("wu", team.company) as wus:
        back = await way_back(lins, team.company)
        assert (await wus.get(back)).status_code == 401
        own = httpx.URL(await way_back(wus, team.company))
        assert (await wus.get(back)).status_code == 401

        assert (await lins.get(back)).headers["location"] == "/h5/me"
        used = await wus.get(own.copy_set_param("code", httpx.URL(back).params["code"]))
        assert (used.status_code, "已经用过" in used.text, SESSION_COOKIE in wus.cookies) == (401, True, False)


@pytest.mark.parametrize("wanted", ["//127.0.0.1:1/", "/\\127.0.0.1:1", "/\t/127.0.0.1:1", "http://127.0.0.1:1/"])
async def test_signing_in_never_leads_to_another_site(team, wanted):
    async with phone_of("lin", team.company) as phone:
        assert (await phone.get(await way_back(phone, team.company, wanted))).headers["location"] == "/h5"


async def test_whoever_is_not_let_in_is_told_why(own_team):
    company = own_team.company
    await company.admin.post(f"/api/users/{own_team.wu.id}/disable")
    await company.admin.post(f"/api/users/{own_team.office.ops.id}/reset-password")

    async def told(member):
        async with phone_of(member, company) as phone:
            page = await phone.get(await way_back(phone, company))
        assert (page.status_code, SESSION_COOKIE in phone.cookies, 'name="password"' in page.text) == (401, False, True)
        return page.text

    assert "不是本单位企业微信的成员" in await told("visitor")
    assert "“stranger”还没有对应的用户" in await told("stranger")
    assert "已停用" in await told("wu")
    assert "还没有激活" in await told("gao")
    async with own_team.fault("getuserinfo", errcode=-1):
        assert "企业微信系统繁忙" in await told("lin")


async def test_a_member_is_one_user_and_loses_the_session_with_the_mapping(own_team):
    admin, lin = own_team.company.admin, own_team.lin
    for attempt in (
        admin.put(f"/api/users/{own_team.wu.id}/wecom-member", {"wecomMember": "LIN"}),
        admin.put(f"/api/users/{own_team.wu.id}", {"name": "吴迪", "roles": ["OPS"], "wecomMember": "lin"}),
        admin.post("/api/users", {"login": "new", "name": "新人", "roles": ["OPS"], "wecomMember": "lin"}),
    ):
        with pytest.raises(Refused, match="另一位用户"):
            await attempt
    for method, action in (("PUT", "wecom-member"), ("POST", "wecom-trial")):
        mine = await lin.request(method, f"/api/users/{lin.id}/{action}", json={"wecomMember": "stranger"})
        assert mine.status_code == 403

    async with phone_of("lin", own_team.company) as phone:
        await phone.get(await way_back(phone, own_team.company))
        assert (await phone.get("/api/me")).status_code == 200
        await admin.put(f"/api/users/{lin.id}/wecom-member", {"wecomMember": "stranger"})
        assert (await phone.get("/api/me")).status_code == 401
    assert (await lin.get("/api/me"))["wecomMember"] == "stranger"


async def test_the_callback_secrets_are_checked_and_never_shown(team):
    admin, receiver = team.company.admin, team.company.wecom_receiver
    for wrong in ({"wecomToken": "不是字母"}, {"wecomAesKey": "short"}):
        with pytest.raises(Refused, match="字母或数字"):
            await admin.patch("/api/settings", wrong)
    with pytest.raises(httpx.HTTPStatusError):
        await team.company.sandbox.register_receiver(receiver.model_copy(update={"token": "other"}))

    for place in ("/api/settings", "/api/audit", "/console/settings?section=wecom", "/console/wecom"):
        shown = (await admin.request("GET", place)).raise_for_status().text
        assert (receiver.token in shown, receiver.aes_key in shown) == (False, False)


@pytest.mark.slow
async def test_an_administrator_maps_a_member_and_tries_it(own_team, open_page):
    company = own_team.company
    await company.hire("buyer", "PURCHASING", name="郑采")
    page = await open_page(company.admin)
    await page.goto("/console/wecom")
    purchasing = page.get_by_role("row").filter(has=page.locator("td:first-child", has_text="采购"))
    buyer = page.get_by_role("row").filter(has_text="buyer")
    await expect(purchasing).to_contain_text("无人能收到")
    await expect(page.locator("main")).to_contain_text(company.wecom_receiver.url)

    await button(buyer, "填写").click()
    await fill(dialog(page), {"企业微信账号": "stranger"})
    await press_and_load(page, button(dialog(page), "保存"))
    await expect(purchasing).to_contain_text("郑采")
    await press_and_load(page, button(buyer, "发测试消息"))

    [trial] = await eventually(lambda: company.sandbox.messages(company.corp_id, "stranger"))
    assert trial.text.startswith("测试消息")
