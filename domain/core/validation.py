"""Pydantic's complaints, in the words of business users and without the value that was refused."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from domain.core.errors import Invalid, Problem

M = TypeVar("M", bound=BaseModel)

# By the start of the error's type; the first match wins.
_WORDS = {
    "missing": "请填写这一项",
    "extra_forbidden": "不认识这个字段",
    "json_invalid": "不是有效的 JSON",
    "string_too_short": "请至少填写 {min_length} 个字",
    "string_too_long": "不能超过 {max_length} 个字",
    "too_short": "请至少提供 {min_length} 项",
    "too_long": "不能超过 {max_length} 项",
    "greater_than_equal": "不能小于 {ge}",
    "greater_than": "须大于 {gt}",
    "less_than_equal": "不能大于 {le}",
    "less_than": "须小于 {lt}",
    "decimal_max_places": "最多 {decimal_places} 位小数",
    "decimal_max_digits": "数值过大",
    "decimal_whole_digits": "数值过大",
    "decimal": "请填写数字",
    "float": "请填写数字",
    "int": "请填写整数",
    "datetime": "请填写时间，例如 2026-01-05 09:30",
    "date": "请填写日期，例如 2026-01-05",
    "time": "请填写时间，例如 09:30",
    "enum": "不是可选的值",
    "literal": "不是可选的值",
}


def problems_in(faults: Iterable[Mapping[str, Any]], prefix: str = "") -> list[Problem]:
    return [Problem(_path(prefix, fault["loc"]), _words(fault)) for fault in faults]


def parse(shape: type[M], values: object, prefix: str = "") -> M:
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise Invalid("填写的内容有误", problems_in(error.errors(), prefix)) from None


def _path(prefix: str, location: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return (prefix + "".join(steps)).removeprefix(".")


def _words(fault: Mapping[str, Any]) -> str:
    context = fault.get("ctx", {})
    if fault["type"] == "value_error":
        return str(context["error"])
    if fault["type"] != "extra_forbidden" and fault.get("input") in (None, ""):
        return _WORDS["missing"]
    words = next((words for kind, words in _WORDS.items() if fault["type"].startswith(kind)), "格式不正确")
    return words.format_map(
        {name: f"{limit:g}" if isinstance(limit, float) else limit for name, limit in context.items()}
    )
