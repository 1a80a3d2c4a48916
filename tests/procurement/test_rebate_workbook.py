import io
import zipfile
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from playwright.async_api import expect
from python_calamine import CalamineWorkbook

from domain.core.errors import Invalid
from domain.procurement.rebate import rules, workbook
from domain.procurement.rebate.rules import Filling, Layout, Source
from sandbox.client import eventually
from sandbox.demo.procurement import CLEAR
from tests.support.browser import DESK

HEADINGS = ["序号", "*商品编码", "商品 名称", "协议数量（必填）", "协议单价(元)", "返利类型"]
SOURCES = [Source.SERIAL, Source.GOODS_CODE, Source.NAME, Source.QUANTITY, Source.UNIT_PRICE, Source.BLANK]


def site_template():
    """A title, a blank row, the headings, an example, a merged note, and a sheet of instructions."""
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "明细"
    for row in (["采购协议细单导入模板"], [], HEADINGS, [1, "示例", "示例", 1, 1, "=D4*E4"], [], ["请勿改动表头"]):
        sheet.append(row)
    sheet.merge_cells("A1:F1")
    sheet.merge_cells("A6:F6")
    sheet.column_dimensions["C"].width = 41
    book.create_sheet("说明").append(["数量", "须大于零"])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def cells_of(content):
    return CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0).to_python(skip_empty_area=False)


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", content)
    return packed.getvalue()


def test_the_headings_are_found_under_a_title_and_their_meanings_proposed():
    top = workbook.top_of(site_template())

    assert (top.sheet, top.heading_row, top.headings) == ("明细", 3, HEADINGS)
    assert rules.propose(top) == Layout(first_row=4, columns=[Filling(source=source) for source in SOURCES])


@pytest.mark.parametrize("heading", ["单价（不含税）", "金额（万元）", "返利金额", "备注", "留空"])
def test_a_heading_that_may_mean_something_else_is_left_to_the_person(heading):
    assert rules.source_of(heading) is Source.BLANK


def test_filling_keeps_the_template_clears_its_example_and_writes_text_as_text():
    rows = [[1, "007", "=1+1\x01", Decimal("12"), Decimal("3.1416"), date(2026, 1, 5)]]

    filled = workbook.fill(site_template(), "明细", 4, rows)

    assert cells_of(filled)[2:] == [HEADINGS, [1, "007", "=1+1", 12, 3.1416, date(2026, 1, 5)]]
    book = openpyxl.load_workbook(io.BytesIO(filled))
    assert book.sheetnames == ["明细", "说明"]
    assert [merged.coord for merged in book["明细"].merged_cells.ranges] == ["A1:F1"]
    assert book["明细"].column_dimensions["C"].width == 41
    assert book["明细"]["C4"].data_type == "s"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(site_template()[:900], "无法打开"), (zipped("not a workbook"), "无法打开"), (zipped("0" * 21 * 2**20), "太大")],
    ids=["cut short", "another archive", "too large unpacked"],
)
def test_a_file_that_is_no_template_is_refused_with_its_cause(content, cause):
    with pytest.raises(Invalid, match=cause):
        workbook.top_of(content)


def test_a_layout_that_would_spoil_the_workbook_is_refused_field_by_field():
    columns = [Filling(source=Source.CONSTANT), Filling(source=Source.UNIT, constant="盒")]
    layout = Layout(first_row=3, columns=columns + [Filling(source=Source.BLANK)] * 4)

    with pytest.raises(Invalid) as refusal:
        rules.check(layout, workbook.top_of(site_template()))

    fields = [problem.field for problem in refusal.value.problems]
    assert fields == ["columns[0].constant", "columns[1].constant", "firstRow", "columns"]


async def test_a_workbook_is_only_for_the_bot_that_holds_the_attempt_and_for_buyers(office):
    job_id = await office.job_for_bots()
    work = await office.started_at("REBATE_LINES")
    address, other_bot = work["input"]["workbookUrl"], await office.company.bot("另一个机器人")

    for caller, path in ((office.bot, address), (office.planner, address.partition("?")[0])):
        headings, *rows = cells_of((await caller.request("GET", path)).content)
        assert headings == rules.PLAIN_HEADINGS
        assert [(row[0], row[6]) for row in rows] == [
            (item["goodsCode"], float(item["amount"])) for item in work["input"]["items"]
        ]
    assert (await other_bot.request("GET", address)).status_code == 404
    assert (await other_bot.request("GET", f"/api/jobs/{job_id}/rebate-workbook")).status_code == 403
    assert (await office.ops.request("GET", f"/api/jobs/{job_id}/rebate-workbook")).status_code == 403
    await office.report(work, "complete")
    assert (await office.bot.request("GET", address)).status_code == 409


@pytest.mark.slow
async def test_a_refused_template_goes_to_purchasing_who_map_the_right_one_and_retry(office, control, open_page):
    number, buyer = f"TPL-{office.company.code}", await office.company.hire("buyer", "PURCHASING")
    read = [None, "code", "name", "quantity", "unit_price", None]
    await control.set_template(dict(zip(HEADINGS, read, strict=True)), number)
    await office.company.configure(procurement={"botSubmitsForApproval": True})
    job_id = await office.job_for_bots(contractNo=number)
    page = await open_page(buyer, DESK)

    async with office.bot_at_work():
        task = await eventually(lambda: buyer.task_for(job_id), "the bot to reach the rebate lines", seconds=300)
        assert "模板" in task["reason"]
        assert await control.documents(kind="import", contract_no=number) == []

        await page.goto("/console/rebate-template")
        await page.set_input_files("[name=file]", {"name": "模板.xlsx", "mimeType": "", "buffer": site_template()})
        await page.get_by_role("button", name="上传并对应各列").click()
        await page.select_option("[name='columns[5].source']", "CONSTANT")
        await page.get_by_role("button", name="确认并启用").click()
        await expect(page.get_by_text("请填写固定内容")).to_be_visible()
        await page.fill("[name='columns[5].constant']", "票折")
        await page.get_by_role("button", name="确认并启用").click()
        await expect(page.get_by_text("使用中")).to_be_visible()
        await buyer.submit(task, "retry")
        await office.company.until_completed(f"contract/{job_id}", seconds=300)

    [imported] = await control.documents(kind="import", contract_no=number)
    assert [line.name for line in imported.lines] == [item["name"] for item in CLEAR.fields["items"]]
    attempts = [each for each in (await office.job(job_id))["attempts"] if each["node"] == "REBATE_LINES"]
    assert [each["error"] for each in attempts] == ["TEMPLATE_REJECTED", None]
