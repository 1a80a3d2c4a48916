"""What a submission may change of a form."""

import io
from uuid import uuid4

import pytest
from PIL import Image

from domain.core.errors import Forbidden
from domain.files.pictures import cropped
from domain.tasks.rules import Form, Submission, choice_for, values_of

CHOICES = [
    {"action": "confirm", "label": "确认", "outcome": "", "takesFields": True},
    {"action": "adopt", "label": "填写单号", "outcome": "", "takesFields": True, "ownFields": ["number"]},
    {"action": "retry", "label": "重试", "outcome": ""},
]
A, B = {"name": "甲", "code": "1", "count": "5"}, {"name": "乙", "code": "2", "count": "6"}


def form_locking(column):
    columns = [{"name": name, "label": name, "locked": name == column} for name in A]
    lines = {"name": "items", "label": "明细", "kind": "lines", "columns": columns, "value": [A, B]}
    supplier = {"name": "supplier", "label": "供应商", "value": "丙", "locked": True}
    return Form(fields=[supplier, lines, {"name": "number", "label": "单号"}], choices=CHOICES)


def confirming(**fields):
    return Submission(action="confirm", submit_token=uuid4(), fields=fields)


@pytest.mark.parametrize(
    ("locked", "fields"),
    [
        ("name", {"supplier": "丙"}),
        ("name", {"items": [A | {"count": "9"}, B | {"code": "7"}]}),
        ("code", {"items": [A, B | {"name": "丁"}]}),
        (None, {"items": [B, {"name": "丁"}, B]}),
    ],
)
def test_what_is_not_locked_may_change(locked, fields):
    assert choice_for(form_locking(locked), confirming(**fields)).action == "confirm"


@pytest.mark.parametrize(
    ("locked", "fields"),
    [
        ("name", {"supplier": "丁"}),
        ("name", {"supplier": None}),
        ("name", {"price": "1"}),
        ("name", {"items": [A | {"name": "丁"}, B]}),
        ("name", {"items": [A]}),
        ("name", {"items": [A, B, {"count": "1"}]}),
        ("name", {"items": None}),
        ("name", {"items": ["甲", "乙"]}),
        ("code", {"items": [A | {"code": "2"}, B | {"code": "1"}]}),
        ("code", {"items": [A, B, B]}),
        ("code", {"items": [A | {"code": None}, B]}),
    ],
)
def test_a_locked_field_or_cell_comes_back_as_it_went(locked, fields):
    with pytest.raises(Forbidden):
        choice_for(form_locking(locked), confirming(**fields))


def test_a_choice_takes_only_its_own_fields():
    form = form_locking("name")

    taken = [values_of(form, choice, {"number": "PO-1"}) for choice in form.choices]

    assert taken == [{"supplier": "丙", "items": [A, B]}, {"number": "PO-1"}, {}]


def test_a_crop_holds_its_box_and_a_margin_that_stops_at_the_pages_edge():
    page, saved = Image.new("L", (1000, 1800), 255), io.BytesIO()
    page.paste(0, (800, 0, 1000, 180))
    page.save(saved, "JPEG")

    crop = Image.open(io.BytesIO(cropped(saved.getvalue(), (0.8, 0, 1, 0.1))))

    assert crop.point(lambda level: level < 128).getbbox() == (36, 0, 236, 180)
    assert crop.size == (236, 198)
