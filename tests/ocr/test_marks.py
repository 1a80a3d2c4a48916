"""Seals and pen, put on a demo scan that otherwise needs no review, and read by the real engine."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from ocr_service import pages
from ocr_service.marks import Mark
from ocr_service.proofs import touched
from ocr_service.proofs.verdict import Verdict
from ocr_service.reader import read_contract
from ocr_service.text import Box, Glyph, Span
from tests.ocr import inks

PEN, SEAL = "手写", "印章"


class Scan:
    def __init__(self, weights, contract):
        self._weights, self._contract = weights, contract
        self.page = next(pages.decode(contract["path"].read_bytes())).convert("RGB")
        reading = self._read(self.page)
        assert not reading.needs_review
        self.boxes = {field: np.array(at.box) * (self.page.size * 2) for field, at in reading.evidence.items()}
        left, _, right, _ = self.boxes["items[0].name"]
        self.em = (right - left) / (len(reading.items[0].name) + 0.5)

    def doubts(self, page):
        return {doubt.field: doubt.reason for doubt in self._read(page).needs_review}

    def body(self, field):
        """The end of the box that holds a value, as high as its characters."""
        left, top, right, bottom = self.boxes[field]
        return max(left, right - 4 * self.em), (top + bottom - self.em) / 2, right, (top + bottom + self.em) / 2

    def seal(self, page, field, colour, rng, size=(11, 11), square=False):
        _, top, right, _ = self.body(field)
        return inks.seal(page, (right, top), tuple(int(side * self.em) for side in size), colour, rng, square)

    def _read(self, page):
        file = io.BytesIO()
        page.save(file, "JPEG", quality=75)
        return read_contract(self._weights, self._contract["intake_name"], file.getvalue(), self._contract["formats"])


@pytest.fixture(scope="module")
def scan(test_weights, demo_scans):
    return Scan(test_weights, demo_scans[0])


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(("colour", "mode"), [(inks.RED, "RGB"), (inks.BLUE, "RGB"), (inks.BLACK, "L")])
def test_a_correction_in_pen_is_flagged_though_the_print_adds_up(scan, rng, colour, mode):
    left, top, _, _ = scan.body("contract_no")
    strokes = inks.strike(scan.body("items[0].amount"), scan.em, rng)
    strokes += inks.scribble(scan.body("items[3].quantity"), scan.em, rng)
    strokes += inks.writing(left, top - 1.7 * scan.em, 1.6 * scan.em, 3, rng)
    doubts = scan.doubts(inks.pen(scan.page, strokes, colour, rng).convert(mode))
    assert "第 1 行的金额处有手写" in doubts["items[0].amount"]
    assert PEN in doubts["contract_no"]
    assert PEN in doubts["items"]
    assert not {"items[0].name", "payment_term_text", "contract_validity"} & doubts.keys()


def test_red_pen_that_leaves_nothing_to_read_is_flagged(scan, rng):
    page = scan.page.copy()
    _, top, right, bottom = scan.boxes["planner_name"]
    name = right - 2.3 * scan.em
    ImageDraw.Draw(page).rectangle((name, top, right, bottom), page.getpixel((int(right + scan.em), int(top))))
    left, _, _, bottom = scan.boxes["items[3].name"]
    extra_line = inks.writing(left, bottom, scan.em, 8, rng)
    doubts = scan.doubts(inks.pen(page, inks.writing(name, top, 1.3 * scan.em, 3, rng) + extra_line, inks.RED, rng))
    assert PEN in doubts["planner_name"]
    assert "有没有增加" in doubts["items"]


@pytest.mark.parametrize(
    ("colour", "mode", "size", "square"),
    [(inks.RED, "L", (11, 11), False), (inks.PURPLE, "RGB", (12, 8), False), (inks.DARK_RED, "RGB", (6, 6), True)],
)
def test_a_seal_that_cannot_be_hidden_is_flagged(scan, rng, colour, mode, size, square):
    doubts = scan.doubts(scan.seal(scan.page, "contract_no", colour, rng, size, square).convert(mode))
    assert SEAL in doubts["contract_no"]
    assert not any(PEN in reason for reason in doubts.values())


def test_a_seal_right_beside_a_value_may_hide_its_end(scan, rng):
    _, top, right, _ = scan.body("contract_no")
    page = inks.seal(scan.page, (right + 3.5 * scan.em, top), (int(6.4 * scan.em),) * 2, inks.BLUE, rng)
    assert SEAL in scan.doubts(page)["contract_no"]


@pytest.mark.parametrize(
    ("kind", "page", "x", "corroborated", "flagged"),
    [
        ("seal", 1, 820, False, True),
        ("seal", 1, 820, True, False),
        ("pen", 1, 820, True, True),
        ("pen", 2, 820, False, False),
        ("pen", 1, 200, False, False),  # in the value's box, but on other words of the line
    ],
)
def test_another_proof_excuses_a_seal_and_never_a_pen(kind, page, x, corroborated, flagged):
    box = Box(1, 100, 900, 500, 40, (0, 0, 1, 1))
    span = Span(tuple(Glyph(char, 1.0, 800 + 15 * place, box) for place, char in enumerate("1200")))
    verdicts = {"total_amount": Verdict("1200", span, corroborated=corroborated)}
    mark = Mark(kind, page, np.array([[x, 500.0]]), 30, frozenset())
    assert bool(touched.flag(verdicts, [mark])["total_amount"].doubt) == flagged


def test_red_seals_streaks_shadows_and_a_distant_signature_flag_nothing(scan, rng):
    page = scan.seal(scan.page, "contract_validity", inks.RED, rng)
    page = inks.seal(page, (page.width, page.height / 4), (int(11 * scan.em),) * 2, inks.RED, rng)
    page = inks.pen(page, inks.writing(page.width / 2, page.height * 0.9, 2.5 * scan.em, 4, rng), inks.BLUE, rng)
    x = scan.boxes["items[0].spec"][2] + scan.em / 2
    ImageDraw.Draw(page).line((x, 0, x, page.height), (90, 90, 200), 2)
    light = np.linspace(0.7, 1, page.height)[:, None, None] * (1, 0.94, 0.85)
    assert scan.doubts(Image.fromarray((np.asarray(page) * light).astype(np.uint8))) == {}
