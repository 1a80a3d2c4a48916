"""Reaching Temporal, and the names by which ops find things in it."""

from urllib.parse import quote

from temporalio.client import Client
from temporalio.common import SearchAttributeKey
from temporalio.contrib.pydantic import pydantic_data_converter

from config.settings import Settings, required

TASK_QUEUE = "liuzhuan"
# Scans wait their turn here, so that a pile of them holds up no other work.
OCR_QUEUE = "liuzhuan-ocr"

LINE = SearchAttributeKey.for_keyword("Line")
STATE = SearchAttributeKey.for_keyword("State")
BUSINESS_NUMBER = SearchAttributeKey.for_keyword("BusinessNumber")
OWNER_ROLE = SearchAttributeKey.for_keyword("OwnerRole")
SEARCH_ATTRIBUTES = (LINE, STATE, BUSINESS_NUMBER, OWNER_ROLE)


async def connect(settings: Settings) -> Client:
    return await Client.connect(
        required(settings.temporal_address, "temporal_address"),
        namespace=settings.temporal_namespace,
        data_converter=pydantic_data_converter,
    )


def workflow_url(settings: Settings, workflow_id: str) -> str | None:
    return _ui_url(settings, "workflows", workflow_id)


def schedule_url(settings: Settings, schedule_id: str) -> str | None:
    return _ui_url(settings, "schedules", schedule_id)


def _ui_url(settings: Settings, kind: str, name: str) -> str | None:
    if not settings.temporal_ui_url:
        return None
    namespace = f"{settings.temporal_ui_url.rstrip('/')}/namespaces/{settings.temporal_namespace}"
    return f"{namespace}/{kind}/{quote(name, safe='')}"
