from uuid import uuid4

from tests.people.calls import field_at_fault, status

FILES = "/api/settings/verification-files"


async def settings_of(company):
    return (await company.admin.get("/api/settings"))["settings"]


async def test_a_change_keeps_the_rest_and_null_restores_the_default(company):
    before = await settings_of(company)

    await company.configure(tasks={"remindMinutes": 5}, wecom={"corpId": "ww1", "agentId": 7})
    await company.configure(tasks={"escalateMinutes": 9})
    assert await settings_of(company) == before | {
        "tasks": before["tasks"] | {"remindMinutes": 5, "escalateMinutes": 9},
        "wecom": before["wecom"] | {"corpId": "ww1", "agentId": 7},
    }

    await company.configure(
        tasks={"remindMinutes": None, "escalateMinutes": None}, wecom={"corpId": None, "agentId": None}
    )
    assert await settings_of(company) == before


async def test_what_was_read_can_be_written_back(company):
    await company.configure(calendar={"extraHolidays": ["2027-01-04"], "opensAt": "09:00"})
    read = await settings_of(company)

    await company.configure(**read)

    assert await settings_of(company) == read


async def test_a_rule_between_two_settings_sees_the_stored_one(company):
    await company.configure(calendar={"closesAt": "22:00"})
    await company.configure(calendar={"opensAt": "18:00"})

    assert await field_at_fault(company.configure(calendar={"closesAt": "12:00"})) == "settings.calendar"
    calendar = (await settings_of(company))["calendar"]
    assert (calendar["opensAt"], calendar["closesAt"]) == ("18:00:00", "22:00:00")


async def test_a_bad_value_is_named_and_nothing_beside_it_is_saved(company):
    before = await settings_of(company)

    for section, name, value in (
        ("calendar", "timezone", "Beijing"),
        ("calendar", "opensAt", "25:00"),
        ("tasks", "remindMinutes", 0),
        ("tasks", "remindMinutes", "NaN"),
        ("tasks", "remindMinuts", 5),
        ("domains", "verificationFiles", {"index.html": "a"}),
    ):
        change = company.configure(notifications={"attempts": 2}, **{section: {name: value}})
        assert await field_at_fault(change) == f"settings.{section}.{name}"

    assert await field_at_fault(company.configure(nonsense={"a": 1})) == "settings.nonsense"
    assert await settings_of(company) == before


async def test_the_wecom_secret_can_be_set_kept_and_removed_but_never_read(company):
    async def has_secret_after(secret):
        await company.admin.patch("/api/settings", {"wecomSecret": secret})
        for place in ("/api/settings", "/api/audit", "/console/settings?section=wecom"):
            response = await company.admin.request("GET", place)
            assert response.is_success
            assert company.wecom_secret not in response.text
        return (await company.admin.get("/api/settings"))["hasWecomSecret"]

    assert [await has_secret_after(secret) for secret in (company.wecom_secret, None, "")] == [True, True, False]


async def test_verification_files_are_public_until_removed(company):
    names = [f"{vendor}_verify_{uuid4().hex}.txt" for vendor in ("WW", "MP")]
    for name in names:
        await company.admin.post(FILES, {"name": name, "content": f"{name[:2]}123\r\n"})

    served = await company.anonymous.request("GET", f"/{names[0]}")
    assert (served.text, served.headers["content-type"]) == ("WW123", "text/plain; charset=utf-8")

    await company.admin.data("DELETE", f"{FILES}/{names[0]}")
    assert await status(company.anonymous.get(f"/{names[0]}")) == 404
    assert (await company.anonymous.request("GET", f"/{names[1]}")).text == "MP123"
    assert await status(company.admin.post(FILES, {"name": names[0], "content": "<script>"})) == 400
