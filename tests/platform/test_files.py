import hashlib
import io
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pillow_heif
import pytest
from PIL import ExifTags, Image

from domain.files.tables import StoredFile
from sandbox.client import Refused
from sandbox.demo.procurement import CLEAR
from tests.support.procurement import blank_page

pillow_heif.register_heif_opener()


def sideways_photo(format):
    """As a phone held upright saves it: the pixels lie on their side, and EXIF says so. Upright, red is on top."""
    pixels = Image.new("RGB", (400, 200), "blue")
    pixels.paste("red", (0, 0, 200, 200))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    saved = io.BytesIO()
    pixels.save(saved, format, exif=exif.tobytes())
    return saved.getvalue()


async def stored(person, purpose, name, content):
    return await person.get(f"/api/files/{await person.upload(purpose, name, content)}")


@pytest.mark.parametrize("format", ["JPEG", "HEIF", "PNG", "WEBP"])
async def test_a_phone_photo_shows_upright_and_its_original_is_kept(shared_company, format):
    photo, anyone = sideways_photo(format), shared_company.anonymous

    file = await stored(shared_company.admin, "photo", "IMG_0001.jpg", photo)

    shown = Image.open(io.BytesIO((await anyone.request("GET", file["pictureUrls"][0])).content))
    assert (shown.format, shown.size, dict(shown.getexif())) == ("JPEG", (200, 400), {})
    assert shown.getpixel((100, 50)) == pytest.approx((255, 0, 0), abs=12)
    assert (await anyone.request("GET", file["url"])).content == photo
    assert (file["sha256"], file["size"]) == (hashlib.sha256(photo).hexdigest(), len(photo))


def huge_png():
    saved = io.BytesIO()
    Image.new("1", (12_000, 12_000)).save(saved, "PNG")
    return saved.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "空的"),
        (lambda: b"<svg xmlns='http://www.w3.org/2000/svg'/>", "须是JPG"),
        (lambda: CLEAR.content, "须是JPG"),
        (lambda: blank_page()[:900], "不完整"),
        (lambda: blank_page() + bytes(21 * 1024 * 1024), "不能超过 20 MB"),
        (huge_png, "万像素"),
    ],
)
async def test_a_file_of_the_wrong_type_or_size_is_refused_with_the_cause(shared_company, content, cause):
    with pytest.raises(Refused, match=cause):
        await shared_company.admin.upload("photo", "照片.jpg", content())


async def test_a_name_stays_a_name(shared_company):
    file = await stored(shared_company.admin, "photo", "..\\..\\合同;x=<b>.jpg", blank_page())

    answer = await shared_company.anonymous.request("GET", file["url"])

    assert answer.headers["content-disposition"] == "attachment; filename*=UTF-8''%E5%90%88%E5%90%8C%3Bx%3D%3Cb%3E.jpg"


async def test_links_go_through_the_public_address_and_each_opening_is_logged(office, company, stack):
    file = await stored(office.planner, "contract", CLEAR.name, CLEAR.content)
    assert file["url"].startswith(f"{stack.settings.base_url}/links/")

    for url in (file["url"], file["pictureUrls"][0]):
        await company.anonymous.request("GET", url, headers={"User-Agent": "Phone/1.0"})

    accesses = await company.admin.get(f"/api/files/{file['id']}/accesses")
    assert [(each["actorId"], each["page"], each["ip"], each["device"]) for each in accesses] == [
        (office.planner.id, page, "127.0.0.1", "Phone/1.0") for page in (1, None)
    ]
    assert (await office.ops.request("GET", f"/api/files/{file['id']}")).status_code == 404


async def test_a_link_ends_with_its_time_or_its_holder_and_is_no_bearer_token(office, company, services):
    file = await stored(office.planner, "photo", "a.jpg", blank_page())
    claims = {"sub": office.planner.id, "file": file["id"], "page": 0}

    async def opened(token):
        return (await company.anonymous.request("GET", f"/links/files/{token}")).status_code

    now = datetime.now(UTC)
    assert now < datetime.fromisoformat(file["expiresAt"]) <= now + timedelta(minutes=30)
    live, expired = (services.signer.sign("file", now + timedelta(minutes=left), **claims) for left in (1, -1))
    assert [await opened(token) for token in (live, expired, live[:-4], office.planner.token)] == [200, 401, 401, 401]
    as_bearer = await company.anonymous.request("GET", "/api/me", headers={"Authorization": f"Bearer {live}"})
    assert as_bearer.status_code == 401
    await company.admin.post(f"/api/users/{office.planner.id}/disable")
    assert await opened(live) == 401


async def test_a_file_changed_in_the_store_is_not_served(company, services):
    file = await stored(company.admin, "photo", "a.jpg", blank_page())
    async with services.database.session() as session:
        key = (await session.get_one(StoredFile, UUID(file["id"]))).object_key

    await services.store.put(key, blank_page(), "image/jpeg")

    assert "被改动" in (await company.anonymous.request("GET", file["url"])).json()["message"]


@pytest.mark.parametrize("format", ["HEIF", "TIFF", "PNG"])
async def test_a_picture_with_more_than_eight_bits_keeps_its_greys(office, format):
    deep = io.BytesIO()
    Image.new("I;16", (64, 64), 40 * 256).save(deep, format)

    file = await stored(office.planner, "contract", "扫描件", deep.getvalue())

    shown = Image.open(io.BytesIO((await office.planner.request("GET", file["pictureUrls"][0])).content))
    assert shown.getpixel((30, 30)) == pytest.approx((40, 40, 40), abs=3)
