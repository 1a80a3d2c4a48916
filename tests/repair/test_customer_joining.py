"""How a stranger becomes a customer, and how customers hear of their orders."""

import asyncio

import pytest

from domain.repair.customers.telling import News
from gateways.wechat import LONGEST_THING
from sandbox.client import Client, Refused, eventually
from sandbox.demo.care.family import bind_wechat, connect_official_account, invite, new_phone
from sandbox.demo.repair import CUSTOMER_TEXTS, PURPOSES, code_for, sign_up
from sandbox.wechatpay.control import WECHAT_USER_AGENT
from tests.care.looking import refusal
from tests.care.test_family_joining import register, tie_of
from tests.repair.shop import QUOTED, SETUP


def test_every_heading_fits_a_wechat_template():
    assert max(len(news.heading) for news in News) <= LONGEST_THING


async def test_a_stranger_signs_up_once_and_only_where_repairs_are_offered(company):
    await company.connect_sms({"SIGN_IN": CUSTOMER_TEXTS["SIGN_IN"]}, receipts=False)
    anyone, phone = company.anonymous, new_phone()

    def ask(number):
        return anyone.post("/api/auth/sign-up-code", {"tenant": company.code, "phone": number})

    def enter(number, code):
        return anyone.signed_in("sign-up", {"tenant": company.code, "phone": number, "code": code, "name": "王女士"})

    assert "还没有开通" in (await refusal(ask(phone))).answer["message"]
    assert "还没有开通" in (await anyone.request("GET", f"/links/repair/{company.code}")).text
    assert (await anyone.request("GET", "/links/repair/no-such-company")).status_code == 410
    signed_out = await anyone.request("GET", "/signin", params={"tenant": company.code, "next": "/h5/repairs"})
    assert "/api/auth/sms-login" in signed_out.text

    await company.admin.post(f"{SETUP}/services", QUOTED)
    await company.configure(repairCustomers={"signUpCodesADay": 1})
    await ask(phone)
    assert "太频繁" in (await refusal(ask(phone))).answer["message"]
    assert "注册人数已满" in (await refusal(ask(new_phone()))).answer["message"]

    code = await code_for(company, phone)
    for number, typed in ((phone, "wrong"), (new_phone(), code)):
        assert (await refusal(enter(number, typed))).answer["details"][0]["field"] == "code"
    both = await asyncio.gather(enter(phone, code), enter(phone, code), return_exceptions=True)
    assert {type(each) for each in both} == {Client, Refused}
    [customer] = [each for each in both if isinstance(each, Client)]
    assert (await customer.get("/api/me"))["roles"] == ["CUSTOMER"]
    assert len(await company.texts()) == 1


async def test_one_number_is_a_relative_and_a_customer_and_no_invitation_opens_their_orders(repair):
    company = repair.company
    await company.connect_sms({"SIGN_IN": CUSTOMER_TEXTS["SIGN_IN"]}, receipts=False)
    desk = await company.hire("reception", "RECEPTIONIST")
    mother, father, daughters, sons, barred = await register(desk), await register(desk), *(new_phone() for _ in "123")

    by_invitation = await invite(desk, mother, daughters)
    daughter = await sign_up(company, daughters)
    assert daughter.id == by_invitation.id
    assert (await refusal(by_invitation.get("/api/me"))).status == 401
    assert (await refusal(desk.post(await tie_of(desk, mother) + "/link"))).status == 403

    son = await repair.new_customer(phone=sons)
    kin = {"name": "李文博", "relation": "儿子", "phone": sons}
    invitation = await desk.post(f"/api/hss/admin/patients/{father}/relatives", kin)
    assert (invitation["id"], invitation["link"]) == (son.id, None)
    assert (await son.get("/api/me"))["roles"] == ["CUSTOMER", "FAMILY"]
    await desk.post(await tie_of(desk, father) + "/remove")
    assert (await son.get("/api/me"))["roles"] == ["CUSTOMER"]

    await company.admin.post(f"/api/users/{(await repair.new_customer(phone=barred)).id}/disable")
    assert "已被停用" in (await refusal(sign_up(company, barred))).answer["message"]


@pytest.mark.slow
async def test_a_customer_hears_by_wechat_or_else_by_sms_and_wechat_signs_them_in(repair):
    company, wechat = repair.company, await repair.company.sandbox.wechatpay.open_merchant()
    await company.connect_sms(CUSTOMER_TEXTS)
    await connect_official_account(company, wechat, PURPOSES)
    phones = {name: new_phone() for name in ("follows", "left", "unbound")}
    for name, phone in phones.items():
        customer = await repair.new_customer(name, phone)
        if name != "unbound":
            await company.sandbox.channels.set_follower(await bind_wechat(customer, wechat, name), name)
        job = await repair.book(customer)
        await repair.desk.post(f"{job.path}/cancel", {"reason": "不在服务范围"})

    async def all_told():
        sent = (await company.admin.get("/api/deliveries", size=100))["items"]
        return sorted(
            (each["recipient"], each["channel"], each["status"]) for each in sent if each["recipient"] in phones
        ) == [
            ("follows", "WECHAT", "SENT"),
            ("left", "SMS", "SENT"),
            ("left", "WECHAT", "FAILED"),
            ("unbound", "SMS", "SENT"),
        ]

    await eventually(all_told, "each to hear once")
    [text] = await company.texts(phones["left"])
    assert "水管维修：订单已取消" in text.text
    assert "服务范围" not in text.text

    for user, status in (("follows", 303), ("stranger", 200)):
        away = await company.anonymous.request(
            "GET", f"/links/repair/{company.code}", headers={"User-Agent": WECHAT_USER_AGENT}
        )
        back = await wechat.sign_in(away.headers["location"], user)
        answer = await company.around.http.get(back, headers={"Cookie": away.headers["set-cookie"].partition(";")[0]})
        assert (answer.status_code, "开始预约" in answer.text) == (status, user == "stranger")
