from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.files.rules import PDF, Unopenable
from domain.files.wholeness import ensure_ending, open_workbook
from domain.procurement.intake.rules import Snag, snag_in
from domain.procurement.overview.rules import Moved, in_words, percentile, stays
from domain.procurement.rules.naming import FileKind, Named, parse, spell
from domain.procurement.rules.nodes import JobState, Node
from tests.support.intake import pages, workbook
from tests.support.procurement import blank_page

DAY = date(2026, 6, 25)


@pytest.mark.parametrize(
    "name",
    [
        "20260625_国药控股_张三_批次合同.pdf",
        "20260625＿国药控股＿张三＿批次合同.PDF",
        "２０２６０６２５_国药控股_张三_批次合同.jpg",
        "2026-06-25_国药控股_张三_批次合同.pdf",
        "2026.6.25 国药控股 张三 批次合同.pdf",
        "2026年6月25日国药控股_张三_批次采购合同.tiff",
        "260625-国药控股-张三-批次协议.pdf.pdf",
        " 20260625 _ 国药控股__张三 _ 批次合同 .pdf",
        "20260625_国药控股_张三_批次合同 - 副本 (2).pdf",
        "20260625_国药控股_张三_批次合同（扫描件）.pdf",
    ],
)
def test_a_name_is_read_however_it_is_typed(name):
    assert parse(name) == Named(DAY, "国药控股", "张三", FileKind.BATCH, FileKind.BATCH)


@pytest.mark.parametrize(
    "name",
    [
        "扫描0001.pdf",
        "20260231_国药控股_张三_批次合同.pdf",
        "20260625_国药控股_批次合同.pdf",
        "20260625_国药控股_张三.pdf",
        "20260625_国药控股_华东_张三_批次合同.pdf",
        "20260625_国药控股_张三_批次合同_作废.pdf",
        "20260625_国药控股_张三_批次合同_第2页.pdf",
        "20260625_国药控股_张三_批次合同_年度协议.pdf",
    ],
)
def test_a_name_that_leaves_a_doubt_is_not_guessed_at(name):
    assert snag_in(name, pictured=True) is Snag.BAD_NAME


@pytest.mark.parametrize(
    ("tail", "kind", "belongs"),
    [
        ("附件", FileKind.ATTACHMENT, True),
        ("批次合同_附件1", FileKind.ATTACHMENT, True),
        ("批次合同_1_补充页", FileKind.ATTACHMENT, True),
        ("批次合同_02_附件", FileKind.ATTACHMENT, False),
        ("年度协议_补充协议", FileKind.ATTACHMENT, False),
        ("返利中心细单导入模版", FileKind.IMPORT_TEMPLATE, True),
    ],
)
def test_a_file_belongs_to_the_contract_whose_type_and_serial_it_does_not_contradict(tail, kind, belongs):
    named = parse(f"2026-06-25_国药控股_张三_{tail}.xlsx")
    assert (named.kind, named.belongs_to(parse("20260625_国药控股_张三_批次合同_01.pdf"))) == (kind, belongs)


def test_a_contract_is_no_workbook_and_a_template_no_scan():
    assert snag_in("20260625_国药控股_张三_批次合同.xlsx", pictured=False) is Snag.WRONG_FORMAT
    assert snag_in("20260625_国药控股_张三_导入模板.pdf", pictured=True) is Snag.WRONG_FORMAT


PEOPLE = st.from_regex(r"[国药控股张三A1(][国药年度附件 _\-/.A1()]{0,10}[司)B2]", fullmatch=True)


@given(PEOPLE, PEOPLE, st.sampled_from(FileKind))
def test_a_mended_name_reads_back(supplier, planner, kind):
    named = parse(spell(DAY, supplier, planner, kind, like="扫描.PDF"))
    assert (named.day, named.kind) == (DAY, kind)


@pytest.mark.parametrize(("make", "content_type"), [(lambda: pages(255, 250), PDF), (blank_page, "image/jpeg")])
def test_a_copy_that_is_only_partly_filled_in_is_not_whole_but_a_padded_file_is(make, content_type):
    content = make()
    ensure_ending(content + bytes(2048), content_type)
    with pytest.raises(Unopenable):
        ensure_ending(content[: len(content) // 2].ljust(len(content), b"\0"), content_type)


def test_a_pdf_to_which_a_page_is_being_added_and_half_a_workbook_are_not_whole():
    with pytest.raises(Unopenable):
        ensure_ending(pages(255) + b"\n9 0 obj\n<< /Type /Page", PDF)
    open_workbook(workbook())
    with pytest.raises(Unopenable):
        open_workbook(workbook()[:2000])


def test_a_nodes_time_adds_up_over_its_visits_and_stops_while_the_job_is_ended():
    def at(minute):
        return datetime(2026, 6, 25, tzinfo=UTC) + timedelta(minutes=minute)

    story = [
        (0, "SUCCESS", Node.INTAKE),
        (1, "PENDING", Node.CONTRACT_ENTRY),
        (3, "AWAITING_APPROVAL", None),
        (10, "SUCCESS", None),
        (11, "PENDING", Node.M5_ORDER),
        (12, "CANCELLED", None),
        (100, "PENDING", None),
        (104, "PENDING", Node.CONTRACT_ENTRY),
    ]

    spent = stays([Moved(at(minute), JobState(state), node) for minute, state, node in story], now=at(105))

    assert {node: (*vars(stay).values(),) for node, stay in spent.items()} == {
        Node.INTAKE: (at(0), at(0), 0, 0),
        Node.CONTRACT_ENTRY: (at(1), None, 600, 420),
        Node.M5_ORDER: (at(11), at(104), 300, 0),
    }


def test_times_are_told_by_rank_and_in_words():
    assert [percentile(range(10, 0, -1), share) for share in (0.5, 0.9)] == [5, 9]
    spelt = [in_words(seconds) for seconds in (0.2, 59.7, 3725, 90_000)]
    assert spelt == ["不到 1 秒", "1 分钟", "1 小时 2 分钟", "1 天 1 小时"]
