"""Files for the intake, and ways to see what became of them."""

import io
from uuid import uuid4

from openpyxl import Workbook
from PIL import Image

from sandbox.client import eventually


def pages(*greys):
    """A scan of its own, on which OCR finds nothing. Two that begin with the same greys begin with the same pages."""
    first, *rest = (Image.new("L", (150, 200), grey) for grey in greys)
    saved = io.BytesIO()
    first.save(saved, "PDF", save_all=True, append_images=rest, title=uuid4().hex)
    return saved.getvalue()


def workbook():
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["货品编码", uuid4().hex])
    book.save(saved)
    return saved.getvalue()


async def send(person, name, content, path="/api/jobs", **body):
    return await person.post(path, {"fileId": await person.upload("contract", name, content), **body})


async def put_in_folder(office, name, content, folder=""):
    """Wait until the file has come in, and give its arrival."""
    before = (await office.planner.get("/api/arrivals"))["total"]
    (office.company.intake_folder / folder).mkdir(parents=True, exist_ok=True)
    (office.company.intake_folder / folder / name).write_bytes(content)

    async def arrived():
        found = await office.planner.get("/api/arrivals")
        return found["total"] > before and not (office.company.intake_folder / name).exists() and found["items"][0]

    return await eventually(arrived, f"{name} to come in")


async def papers_of(office, job_id):
    kept = (await office.job(job_id))["artifacts"]
    return [(each["kind"], each["name"]) for each in kept if each["kind"] in ("SCAN", "ATTACHMENT", "IMPORT_TEMPLATE")]
