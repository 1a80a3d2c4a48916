import pytest
from playwright.async_api import expect

from sandbox.channels.sms import SmsAccount
from sandbox.client import Refused, eventually

KEY = {"accessKeyId": "LTAI1", "accessKeySecret": "planted-secret", "signName": "流转"}
MAILBOX = {"host": "127.0.0.1", "port": 465, "login": "a", "password": "planted-secret", "fromAddress": "a@example.com"}


async def failure_of(company, channel, trial):
    delivery_id = (await company.admin.post(f"/api/channels/{channel}/trial", trial))["id"]

    async def failure():
        return (await company.admin.get(f"/api/deliveries/{delivery_id}"))["failure"]

    return await eventually(failure)


async def test_a_channel_that_is_not_set_up_says_so_and_a_password_goes_to_no_other_server(company):
    admin, text, mail = company.admin, {"phone": "13800138000", "purpose": "STATEMENT"}, {"address": "b@example.com"}
    assert "还没有配置短信" in await failure_of(company, "sms", text)
    await admin.put("/api/channels/sms", KEY)
    assert "“对账单”的短信模板" in await failure_of(company, "sms", text)

    await company.connect_smtp()
    await company.connect_smtp(password=None, fromName="财务部")
    await company.configure(smtp={"host": "localhost"})
    assert "还没有配置邮件" in await failure_of(company, "email", mail)

    await admin.put("/api/channels/email", MAILBOX)
    for path in ("/api/settings", "/api/audit", "/console/channels", "/console/channels/email"):
        answer = await admin.request("GET", path)
        assert (answer.status_code, "planted-secret" in answer.text) == (200, False)
    await admin.data("DELETE", "/api/channels/email")
    await admin.data("DELETE", "/api/channels/sms")
    assert (await admin.get("/api/settings"))["settings"]["smtp"]["host"] == ""
    assert not (await admin.get("/api/channels/sms"))["isSetUp"]


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("sms", KEY | {"accessKeySecret": None}, "accessKeySecret"),
        ("sms", KEY | {"accessKeyId": "a b"}, "accessKeyId"),
        ("sms", KEY | {"signName": "【】"}, "signName"),
        ("sms/templates/STATEMENT", {"code": "SMS_1", "text": "您好${customer}"}, "text"),
        ("sms/templates/STATEMENT", {"code": "SMS 1", "text": "您好"}, "code"),
        ("email", MAILBOX | {"password": None}, "password"),
        ("email", MAILBOX | {"password": "密码"}, "password"),
        ("email", MAILBOX | {"login": None}, "login"),
        ("email", MAILBOX | {"host": "smtp://example.com:465"}, "host"),
        ("email", MAILBOX | {"port": 0}, "port"),
        ("email", MAILBOX | {"fromAddress": "a"}, "fromAddress"),
    ],
)
async def test_a_mistake_is_named_beside_its_field(post, path, body, field):
    with pytest.raises(Refused) as refused:
        await post.company.admin.put(f"/api/channels/{path}", body)

    assert [detail["field"] for detail in refused.value.answer["details"]] == [field]


async def test_only_an_administrator_of_the_whole_company_sets_channels_up(post):
    branch = await post.company.admin.post("/api/organisations", {"name": "分站"})
    clerk = await post.company.hire("clerk", "CLERK")
    local = await post.company.hire("local", "ADMIN", orgId=branch["id"], scope="ORG")

    for caller in (clerk, local):
        for method, path, body in [("PUT", "sms", KEY), ("GET", "sms", None), ("DELETE", "sms", None)]:
            assert (await caller.request(method, f"/api/channels/{path}", json=body)).status_code == 403
        assert (await caller.request("PUT", "/api/channels/email", json=MAILBOX)).status_code == 403
    trial = await clerk.request("POST", "/api/channels/email/trial", json={"address": "b@example.com"})
    assert trial.status_code == 403
    assert "/api/callbacks/sms" not in (await local.request("GET", "/console/channels")).text


@pytest.mark.slow
async def test_an_administrator_sets_both_up_in_the_console_and_tries_them(company, open_page):
    await company.configure(notifications={"lookUpSeconds": 0.3})
    page = await open_page(company.admin)
    await page.goto("/console/channels")
    await page.get_by_label("AccessKey ID").fill(company.sms_key_id)
    await page.get_by_label("AccessKey Secret").fill("secret")
    await page.get_by_label("短信签名").fill("【流转】")
    await page.get_by_role("button", name="保存").click()
    await expect(page.get_by_text("还没有短信模板")).to_be_visible()
    await page.get_by_role("button", name="填写").first.click()
    dialog = page.get_by_role("dialog")
    await dialog.get_by_label("模板 CODE").fill("SMS_1")
    await dialog.get_by_role("button", name="带链接").last.click()
    templates = {"SMS_1": await dialog.get_by_label("模板内容").input_value()}
    account = SmsAccount(key_id=company.sms_key_id, secret="secret", sign_name="流转", templates=templates)
    await company.sandbox.channels.register_sms_account(account)
    await dialog.get_by_role("button", name="保存").click()
    await page.get_by_label("手机号").fill("138 0013 8000")
    await page.get_by_role("button", name="发送测试短信").click()
    await expect(page.get_by_text("已发送", exact=True).first).to_be_visible()

    port = await company.sandbox.channels.register_mail_account(company.mail_login, "secret")
    await page.goto("/console/channels/email")
    await page.get_by_label("加密方式").select_option("NONE")
    typed = {"host": "127.0.0.1", "port": str(port), "password": "secret"}
    for name, value in (typed | dict.fromkeys(("login", "fromAddress"), company.mail_login)).items():
        await page.locator(f"[name={name}]").fill(value)
    await page.get_by_role("button", name="保存").click()
    await page.get_by_label("收件地址").fill("me@example.com")
    await page.get_by_role("button", name="发送测试邮件").click()

    [text], [mail] = await company.texts("13800138000"), await eventually(company.mails)
    assert text.text.startswith("【流转】测试客户，您2026-01-01 至 2026-01-31的对账单")
    assert text.text.endswith("/links/s/test")
    assert (mail.address, mail.subject) == ("me@example.com", "测试邮件")
