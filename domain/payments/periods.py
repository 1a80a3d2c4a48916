"""The days that a finance list is narrowed to."""

from datetime import date, datetime, time, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, and_, true
from sqlmodel import col


def on_days(column: Any, since: date | None, until: date | None, zone: tzinfo) -> ColumnElement[bool]:
    """Both days are included. It compares the bare column, so an index on it serves."""
    return and_(
        col(column) >= datetime.combine(since, time.min, zone) if since else true(),
        col(column) <= datetime.combine(until, time.max, zone) if until else true(),
    )
