"""From a contract's scan to its checked fields."""

import json
import re

from pydantic.alias_generators import to_camel
from temporalio import activity

from activities import files
from activities.services import Activities
from domain.core.errors import Conflict, Problem
from domain.core.workflows import Ref
from domain.files.rules import Purpose
from domain.files.tables import StoredFile
from domain.procurement import artifacts, checking
from domain.procurement.mapping.queries import rules_for
from domain.procurement.rules.contract import Draft, Sighting
from domain.procurement.rules.edits import cells_of
from domain.procurement.tables import Job
from gateways.ocr import OcrRefused, OcrUnavailable, Reading

# About two minutes. A scan that crashes the engine every time must reach a person.
OCR_ATTEMPTS = 8


class ReadingActivities(Activities):
    @activity.defn
    async def read_the_scan(self, ref: Ref) -> None:
        async with self.begin(ref) as tx:
            job = await tx.get(Job, ref.record_id)
            scan = await tx.get(StoredFile, job.file_id)
            number_formats = (await rules_for(tx, await checking.version_of(tx, job))).number_formats
        content = await files.original(self.services.store, scan)
        try:
            reading = await self.services.ocr.read_contract(scan.name, content, number_formats)
        except OcrRefused as refusal:
            kept, draft = None, Draft(unread=refusal.reason)
        except OcrUnavailable:
            if activity.info().attempt < OCR_ATTEMPTS:
                raise
            kept, draft = None, Draft(unread="文字识别服务多次没有给出结果。可以稍后重新识别，或对照扫描件直接填写。")
        else:
            kept, draft = reading.model_dump(mode="json"), draft_from(reading)
        record = None
        if kept:
            name, text = f"{job.number}-识别结果.json", json.dumps(kept, ensure_ascii=False, indent=2)
            record = await files.put(self.services.store, ref.tenant_id, Purpose.OCR_JSON, name, text.encode())
        async with self.begin(ref) as tx:
            job = await tx.lock(Job, ref.record_id)
            if job.file_id != scan.id:
                raise Conflict("扫描件已更换")
            await checking.record_reading(tx, ref.record_id, kept, draft)
            if record:
                record.org_id = job.org_id
                await artifacts.keep(tx, job, artifacts.Kind.OCR_JSON, (await tx.create(record)).id)

    @activity.defn
    async def check_the_fields(self, ref: Ref) -> None:
        await self.act(ref, checking.validate)


def draft_from(reading: Reading) -> Draft:
    """The OCR service's fields under the contract's own names."""
    plain = ("contract_no", "supplier_name", "planner_name", "settlement_text", "payment_term_text", "total_amount")
    values = {
        **{to_camel(name): getattr(reading, name) for name in plain},
        "validFrom": reading.contract_validity.start,
        "validTo": reading.contract_validity.end,
        "items": [{to_camel(name): value for name, value in item} for item in reading.items],
    }
    doubts = [Problem(name, doubt.reason) for doubt in reading.needs_review for name in _renamed(doubt.field)]
    places = {name: vars(place) for field, place in reading.evidence.items() for name in _renamed(field)}
    sightings = {path: Sighting(text=text, **places.get(path, {})) for path, text in cells_of(values).items()}
    return Draft(values=values, doubts=doubts, sightings=sightings)


def _renamed(field: str) -> list[str]:
    if field.startswith("contract_validity"):
        return ["validFrom", "validTo"]
    return [re.sub(r"\w+", lambda word: to_camel(word[0]), field)]
