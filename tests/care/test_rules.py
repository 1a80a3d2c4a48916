import csv
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from config.site import Care
from domain.care.visits.rules.deadlines import deadline_for
from domain.care.visits.rules.lifecycles import OrderState
from domain.dispatch.rules.positions import CoordinateSystem, Position, metres_between


def position(latitude, longitude, system="WGS84"):
    return Position(latitude=latitude, longitude=longitude, coordinate_system=system)


def test_conversion_agrees_with_published_pairs_in_both_directions():
    if not (folder := os.environ.get("LIUZHUAN_OUTSIDE_DATA")):
        pytest.skip("LIUZHUAN_OUTSIDE_DATA is not set")
    with Path(folder, "data/geo/wgs84_gcj02.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) > 300
    for row in rows:
        gps, mapped = position(row["wgs_lat"], row["wgs_lng"]), position(row["gcj_lat"], row["gcj_lng"], "GCJ02")
        for source, known in ((gps, mapped), (mapped, gps)):
            found = source.converted_to(known.coordinate_system)
            # About a metre.
            assert (found.latitude, found.longitude) == pytest.approx((known.latitude, known.longitude), abs=1e-5)
        assert metres_between(gps, mapped) < 1
        unconverted = position(mapped.latitude, mapped.longitude)
        assert metres_between(gps, unconverted) == pytest.approx(int(row["offset_m"]), abs=2)


def test_outside_china_the_two_systems_are_the_same():
    london = position(51.5, -0.12).converted_to(CoordinateSystem.GCJ02)
    assert (london.latitude, london.longitude) == (51.5, -0.12)


def test_distance_holds_across_the_date_line_and_to_the_far_side_of_the_earth():
    assert metres_between(position(0, 179.5), position(0, -179.5)) == pytest.approx(111_195, abs=1)
    assert metres_between(position(10, 20), position(-10, -160)) == pytest.approx(20_015_114, abs=10)


@pytest.mark.parametrize(
    ("state", "starts_in", "due_in"),
    [
        (OrderState.CREATED, 600, 480),
        (OrderState.CREATED, 60, 15),
        (OrderState.ASSIGNED, 600, 30),
        (OrderState.ASSIGNED, 5, 20),
        (OrderState.ASSIGNED, -40, 15),
        (OrderState.ACCEPTED, 600, 615),
        (OrderState.ACCEPTED, -10, 5),
        (OrderState.ACCEPTED, -40, 15),
        (OrderState.CHECKED_IN, -10, 110),
        (OrderState.CHECKED_IN, -200, 15),
        (OrderState.COMPLETED, 0, None),
        (OrderState.CANCELLED, 0, None),
    ],
)
def test_the_default_deadlines_of_an_hours_visit(state, starts_in, due_in):
    now = datetime(2026, 1, 5, 1, tzinfo=UTC)
    start = now + timedelta(minutes=starts_in)
    deadline = deadline_for(state, start, start + timedelta(hours=1), now, Care())
    assert deadline == (due_in and now + timedelta(minutes=due_in))
