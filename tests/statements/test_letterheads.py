"""Letterheads and downloads, on the stack."""

import asyncio
import io
from urllib.parse import unquote

import openpyxl
import pypdfium2
import pytest
from PIL import Image
from playwright.async_api import expect

from domain.statements.rules.sheet import MOST_LINES, PICTURE_LINES
from sandbox.client import eventually
from sandbox.demo.statements import API, months_ago
from tests.pages.samples import scan
from tests.statements.samples import ledger, pages_of

LAST = f"{months_ago(1):%Y-%m}"
GOODS = "customer,document,date,type,item,amount"


async def letterhead_of(client):
    return f"{API}/letterheads/{(await client.get('/api/me'))['orgId']}"


async def download(client, statement, wanted="PDF"):
    return await client.request("GET", f"{API}/{statement['id']}/file", params={"format": wanted})


async def printed(desk, statement):
    """Its text, and how many pictures it has."""
    content = (await download(desk.clerk, statement)).content
    pictures = pypdfium2.PdfDocument(content)[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE], max_depth=5)
    return "".join(pages_of(content)[0].split()), len(list(pictures))


async def test_a_statement_keeps_its_letterhead_and_is_marked_unless_it_is_in_force(desk):
    clerk, letterhead = desk.clerk, await letterhead_of(desk.clerk)
    await desk.import_ledger(ledger(f"A,S1,{LAST}-05,sale,100"))
    logo = await clerk.upload("logo", "logo.png", scan())
    await clerk.put(letterhead, {"name": "旧名称", "accountNumber": " 1111 ", "logoFileId": logo})
    days = {"firstDay": f"{LAST}-01", "lastDay": f"{LAST}-20"}
    first = await clerk.post(API, {"customerId": (await desk.customer("A"))["id"], **days})
    await clerk.put(letterhead, {"name": "中间名称"})
    assert (await clerk.get(letterhead))["hasLogo"]
    await clerk.put(letterhead, {"name": "新名称", "accountNumber": "2222", "removeLogo": True})

    text, pictures = await printed(desk, first)
    assert ("旧名称" in text, "账号：1111" in text, "草稿" in text, pictures) == (True, True, True, 1)
    assert "预收及未核销100.00" in text

    await clerk.post(f"{API}/{first['id']}/check")
    one, other = await asyncio.gather(download(clerk, first), download(desk.company.admin, first))
    assert one.content == other.content == (await download(clerk, first)).content
    assert "草稿" not in pages_of(one.content)[0]

    second = await clerk.post(f"{API}/{first['id']}/regenerate")
    text, pictures = await printed(desk, second)
    assert ("新名称" in text, "账号：2222" in text, pictures) == (True, True, 0)
    void = await download(clerk, first, "XLSX")
    assert unquote(void.headers["content-disposition"]).endswith("-已作废.xlsx")
    assert openpyxl.load_workbook(io.BytesIO(void.content)).active["A2"].value == "旧名称"

    assert (await download(clerk, first, "NONE")).status_code == 400
    branch = await desk.company.admin.post("/api/organisations", {"name": "分站"})
    for outsider in (
        await desk.company.hire("ops", "OPS"),
        await desk.company.hire("branch", "CLERK", orgId=branch["id"], scope="ORG"),
    ):
        assert (await download(outsider, first)).status_code == 404
        assert (await outsider.request("PUT", letterhead, json={"name": "冒名"})).status_code in (403, 404)
        assert (await outsider.request("GET", f"{letterhead}/sample")).status_code in (403, 404)


@pytest.mark.slow
async def test_a_cycle_makes_each_file_in_a_format_that_holds_it_and_one_too_long_reaches_the_clerk(desk):
    lengths = {"A": 1, "B": PICTURE_LINES, "C": MOST_LINES}
    rows = [f"{code},S{code},{LAST}-05,sale,nail,1" for code, lines in lengths.items() for _ in range(lines)]
    await desk.import_ledger(ledger(*rows, header=GOODS))
    (cycle,) = await desk.run_now(await desk.add_strategy(autoSend=False, fileFormat="PNG"))

    await eventually(lambda: desk.clerk.task_for(cycle["id"]), "the clerk's task")

    results = await desk.results(cycle)
    files = [await desk.clerk.get(f"/api/files/{results[code]['statement']['fileId']}") for code in "AB"]
    assert [(file["contentType"], file["name"][-4:]) for file in files] == [
        ("image/png", ".png"),
        ("application/pdf", ".pdf"),
    ]
    assert "明细超过 50,000 行" in results["C"]["failure"]
    assert (await download(desk.clerk, results["C"]["statement"])).status_code == 413


@pytest.mark.slow
async def test_a_clerk_sets_the_letterhead_and_sees_it_on_a_sample(desk, open_page):
    name, blank = "<b id=planted>澄江汽配</b>", io.BytesIO()
    Image.new("RGBA", (50, 50)).save(blank, "PNG")
    page = await open_page(desk.clerk)
    await page.goto("/console/statements/letterhead")
    await page.get_by_label("单位名称").fill(name)
    await page.get_by_label("附言").fill("请于十五日前\n付款")

    async def save_with(logo):
        await page.get_by_label("标志").set_input_files({"name": "logo.png", "mimeType": "image/png", "buffer": logo})
        await page.get_by_role("button", name="保存").click()

    await save_with(blank.getvalue())
    await expect(page.locator(".field-error:visible")).to_contain_text("空白", timeout=60_000)
    await save_with(scan())

    await expect(page.get_by_label("不再使用现在的标志")).to_be_visible(timeout=60_000)
    await expect(page.get_by_label("单位名称")).to_have_value(name)
    await page.get_by_alt_text("对账单样张").evaluate("picture => picture.decode()")
    sample = await desk.clerk.request("GET", await page.get_by_role("link", name="PDF").get_attribute("href"))
    (text,) = pages_of(sample.content)
    assert all(words in "".join(text.split()) for words in ("".join(name.split()), "请于十五日前付款", "样张"))
