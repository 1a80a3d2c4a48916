"""The mapping tables' versions, and contracts that they cannot answer."""

import asyncio
import io
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from sandbox.client import Refused
from sandbox.demo.procurement import CLEAR, MAPPING, drop, review_of, set_mapping
from scripts import draw_demo_scans as drawing
from tests.support.browser import PHONE
from tests.support.procurement import actions_on, task_about

SUPPLIERS = "/api/mapping/tables/suppliers"


def doubted(task):
    return {field["name"]: field for field in task["form"]["fields"] if field["doubts"]}


async def rows_of(person, table="suppliers", **query):
    return (await person.get(f"/api/mapping/tables/{table}/rows", **query))["items"]


async def refusal(call):
    with pytest.raises(Refused) as refused:
        await call
    return refused.value.status, [detail["field"] for detail in refused.value.answer["details"]]


async def test_a_payment_term_that_nothing_explains_goes_to_the_planner_once_if_the_answer_is_kept(office, company):
    task = await office.review_task()
    unclear = {"paymentTermText": "按老规矩", "settlementText": "网银"}
    assert await refusal(office.confirm(task, **unclear)) == (400, ["fields.settlementCode", "fields.paymentMode"])

    await office.confirm(task, **unclear, settlementCode="WY", paymentMode="MONTH_END", paymentN="45", keep=True)

    later = await office.job_for_bots(**unclear)
    inputs = {work["jobId"]: work["input"] for work in (await office.claimed(), await office.claimed())}
    for job_id in (task["caseId"], later):
        names = ("settlementCode", "paymentMode", "paymentN", "paymentUnit", "paymentCode")
        assert [inputs[job_id][name] for name in names] == ["WY", "MONTH_END", 45, "day", "MONTH_END"]
    kept = (await office.planner.get("/api/mapping/versions"))["items"][0]
    assert (kept["number"], kept["author"], kept["summary"]) == (
        2,
        "planner",
        "结算方式：新增 1 行；承付模式：新增 1 行",
    )


@pytest.mark.slow
async def test_a_clear_scan_whose_payment_term_is_in_no_dictionary_goes_on_once_the_planner_names_it(office, open_page):
    values = drawing.true_values(drawing.CONTRACTS[0] | {"payment_term_text": "月结"})
    drawn = io.BytesIO()
    drawing.draw(values).save(drawn, "JPEG", quality=90)
    task = await office.review_task(name=CLEAR.name.replace(".pdf", ".jpg"), content=drawn.getvalue())
    assert list(doubted(task)) == ["paymentMode", "paymentN", "paymentUnit"]
    assert await office.claim() is None

    page = await open_page(office.planner, PHONE)
    await page.goto(f"/h5/tasks/{task['id']}")
    await page.get_by_label("承付模式").select_option(label="月结")
    await page.get_by_label("承付参数").fill("45")
    await page.get_by_role("button", name="确认并继续").click()

    given = (await office.claimed())["input"]
    assert (given["paymentMode"], given["paymentN"], given["paymentUnit"]) == ("MONTH_END", 45, "day")


@pytest.mark.slow
async def test_a_scan_that_was_read_but_not_mapped_asks_the_planner_and_then_purchasing(office, company):
    purchasing = await company.hire("purchasing", "PURCHASING")
    first = MAPPING["goods"][0]
    for table, before, row in (
        ("goods", first, first | {"spec": "0.25g*36粒"}),
        ("settlements", MAPPING["settlements"][0], None),
    ):
        await company.admin.post(f"/api/mapping/tables/{table}/rows", {"before": before, "row": row})
    job_id = (await drop(company, office.planner, CLEAR))["id"]

    task = await review_of(office.planner, job_id)
    [(name, field)] = doubted(task).items()
    assert (name, field["originals"], field["crops"][""]["page"]) == ("settlementCode", {"": "电汇"}, 1)
    assert await refusal(office.planner.submit(task, "confirm", settlementCode="DH", supplierCode="X")) == (403, [])
    assert await refusal(office.planner.submit(task, "confirm", settlementCode="DH", contractNo="X")) == (400, ["note"])
    await office.planner.submit(task, "confirm", settlementCode="DH")

    task = await task_about(purchasing, job_id)
    lines = doubted(task)["items"]
    assert (lines["doubtfulCells"], lines["value"][0]["goodsCode"]) == (["0.goodsCode"], None)
    assert lines["suggestions"]["0.goodsCode"][0] == {"value": first["code"], "label": "阿莫西林胶囊 0.25g*36粒"}
    assert "0.goodsCode" in lines["crops"]
    assert await office.claim() is None
    await purchasing.submit(task, "confirm", items=[lines["value"][0] | {"goodsCode": "HP1"}, *lines["value"][1:]])

    assert (await office.claimed())["input"]["items"][0]["goodsCode"] == "HP1"
    assert (await company.admin.get("/api/mapping/versions"))["total"] == 3


async def test_a_job_keeps_its_version_until_purchasing_reruns_it_on_the_latest(office, company):
    purchasing = await company.hire("purchasing", "PURCHASING")
    task = await office.review_task()
    await set_mapping(company, {"suppliers": [{"name": "新来的公司", "code": "NEW"}]})
    await office.confirm(task, supplierName="新来的公司", plannerName="Planner")

    task = await task_about(purchasing, task["caseId"])
    assert list(doubted(task)) == ["supplierCode"]
    for forbidden in ({"contractNo": "X"}, {"supplierName": "别家"}, {"items": [{"name": "别的药"}] * 4}):
        assert (await refusal(purchasing.submit(task, "confirm", supplierCode="X", **forbidden)))[0] == 403
    await purchasing.submit(task, "retry_latest")

    assert (await office.claimed())["input"]["supplierCode"] == "NEW"
    assert "remap" in await actions_on(company, task["caseId"])
    [entry] = (await company.admin.get("/api/audit", q="人工修改"))["items"]
    assert entry["actorName"] == "planner"
    assert entry["after"]["why"] == "照扫描件录入"
    assert {"field": "supplierName", "label": "供应商", "before": None, "after": "新来的公司"} in entry["after"][
        "edits"
    ]
    audited = (await company.admin.get("/api/audit", recordId=task["caseId"], size=100))["items"]
    assert office.planner.id in [each["after"].get("planner_id") for each in audited]


async def test_versions_take_effect_at_their_time_and_the_old_ones_stay_readable(company):
    admin, old, new = company.admin, {"name": "甲", "code": "1"}, {"name": "甲", "code": "2"}

    async def edit(seconds=None, **body):
        at = seconds and (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
        return await admin.post(f"{SUPPLIERS}/rows", body | {"effectiveAt": at})

    first = await edit(row=old)
    next_week = await edit(7 * 86400, before=old, row=None)
    await edit(row={"name": "乙", "code": "3"})
    assert await rows_of(admin, q="甲") == [old]
    assert await rows_of(admin, version=next_week["number"]) == [{"name": "乙", "code": "3"}]
    assert await refusal(edit(-60, before=old, row=new)) == (400, ["effectiveAt"])
    assert (await refusal(edit(row=new)))[0] == 409

    answers = await asyncio.gather(edit(before=old, row=new), edit(before=old, row=new), return_exceptions=True)
    [changed] = [answer for answer in answers if not isinstance(answer, Refused)]
    assert (await admin.get(f"/api/mapping/versions/{changed['id']}/changes"))["items"] == [
        {"table": "suppliers", "before": old, "after": new}
    ]
    assert (await rows_of(admin, q="甲"), await rows_of(admin, version=1)) == ([new], [old])

    assert (await admin.post(f"/api/mapping/versions/{next_week['id']}/withdraw"))["status"] == "DISABLED"
    assert (await refusal(admin.post(f"/api/mapping/versions/{first['id']}/withdraw")))[0] == 409
    planner, clerk = await company.hire("planner", "PLANNER"), await company.hire("clerk", "CLERK")
    assert (await refusal(planner.post(f"{SUPPLIERS}/rows", {"before": new})))[0] == 403
    assert (await refusal(rows_of(clerk)))[0] == 403


async def test_an_import_is_previewed_and_applied_whole_or_not_at_all(company, new_company):
    admin = company.admin
    await set_mapping(company, {"suppliers": [{"name": "甲", "code": "1"}, {"name": "乙", "code": "2"}]})

    async def uploaded(text):
        return f"{SUPPLIERS}/import?fileId=" + await admin.upload("mapping", "供应商.csv", text.encode("gbk"))

    bad = await uploaded("供应商名称,供应商编码\n丙,3\n丁,\n")
    assert (await admin.get(bad))["faults"] == ["第 3 行“供应商编码”：请填写这一项"]
    assert await refusal(admin.post(bad, {})) == (400, ["file"])

    good = await uploaded("供应商名称,供应商编码,电话\n甲,9,\n丙,3,\n")
    assert (await admin.get(good))["summary"] == "供应商：新增 1 行，修改 1 行"
    preview = await admin.get(f"{good}&replace=true")
    assert (preview["ignored"], preview["changes"][0]["before"]["name"]) == (["电话"], "乙")
    await set_mapping(company, {"suppliers": [{"name": "戊", "code": "5"}]})
    assert (await refusal(admin.post(good, {"replace": True, "basedOn": preview["basedOn"]})))[0] == 409
    await admin.post(good, {"replace": True, "basedOn": 2})

    assert await rows_of(admin) == [{"name": "丙", "code": "3"}, {"name": "甲", "code": "9"}]
    stranger = (await new_company()).admin
    assert (await rows_of(stranger), await refusal(stranger.get(good))) == ([], (400, ["fileId"]))
    exported = await admin.upload("mapping", "导出.xlsx", (await admin.request("GET", f"{SUPPLIERS}/export")).content)
    assert (await admin.get(f"{SUPPLIERS}/import", fileId=exported, replace=True)) == {
        "basedOn": 3,
        "faults": [],
        "ignored": [],
        "summary": "",
        "changes": [],
    }


@pytest.mark.slow
async def test_the_console_warns_of_no_number_rules_and_edits_and_imports_a_table(company, open_page):
    page = await open_page(company.admin)
    await page.goto("/console/mapping")
    await page.get_by_role("link", name="去添加").click()
    await page.get_by_role("button", name="添加一行").click()
    await page.get_by_role("dialog").get_by_label("编号格式").fill("HT-(")
    await page.get_by_role("button", name="保存为新版本").click()
    await expect(page.get_by_text("不是有效的正则表达式")).to_be_visible()
    await page.get_by_role("dialog").get_by_label("编号格式").fill(r"HT-\d+")
    await page.get_by_role("button", name="保存为新版本").click()
    await expect(page.get_by_role("cell", name=r"HT-\d+")).to_be_visible()
    await expect(page.get_by_text("还没有合同编号规则")).to_have_count(0)

    await page.get_by_role("link", name="承付模式").click()
    await page.get_by_role("button", name="导入").click()
    content = "合同写法,承付模式,天数\n老规矩,月结,45\n".encode()
    await page.get_by_label("CSV 或 Excel 文件").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    await page.get_by_role("button", name="预览").click()
    await page.get_by_role("button", name="导入为新版本").click()
    await page.get_by_role("button", name="修改").click()
    await page.get_by_role("dialog").get_by_label("承付参数").fill("60")
    await page.get_by_role("button", name="保存为新版本").click()
    await expect(page.get_by_role("cell", name="60")).to_be_visible()

    await page.get_by_role("link", name="版本记录").click()
    await page.get_by_role("link", name="版本 3").click()
    await expect(page.get_by_role("cell", name="45 → 60")).to_be_visible()
