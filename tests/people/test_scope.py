from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.people.calls import field_at_fault, person, status


async def add_organisation(admin, name, parent=None):
    return (await admin.post("/api/organisations", {"name": name, "parentId": parent}))["id"]


@pytest.fixture(scope="module")
async def site(new_company):
    """East has a station below it and West has none. Each has one member of staff, besides the administrators."""
    company = await new_company()
    east, west = await add_organisation(company.admin, "东区"), await add_organisation(company.admin, "西区")
    orgs = {"east": east, "west": west, "station": await add_organisation(company.admin, "服务站", east)}
    staff = {name: await company.hire(name, "PLANNER", orgId=org, scope="ORG") for name, org in orgs.items()}
    admins = {
        scope: await company.hire(f"admin-{scope}", "ADMIN", orgId=east, scope=scope)
        for scope in ("TENANT", "ORG_TREE", "ORG", "SELF")
    }
    return SimpleNamespace(company=company, orgs=orgs, staff=staff, admins=admins)


@pytest.mark.parametrize(
    ("scope", "seen"),
    [("TENANT", {"east", "west", "station"}), ("ORG_TREE", {"east", "station"}), ("ORG", {"east"}), ("SELF", set())],
)
async def test_lists_single_rows_and_the_audit_trail_follow_the_data_scope(site, scope, seen):
    admin = site.admins[scope]

    listed = {user["login"] for user in (await admin.get("/api/users", size=100))["items"]}

    assert listed & set(site.staff) == seen
    for name, member in site.staff.items():
        assert (await admin.request("GET", f"/api/users/{member.id}")).status_code == (200 if name in seen else 404)
        assert bool((await admin.get("/api/audit", recordId=member.id))["total"]) == (name in seen)


@pytest.mark.parametrize(
    ("own", "org", "granted", "expected"),
    [
        ("ORG_TREE", "station", "ORG_TREE", 200),
        ("ORG_TREE", "east", "TENANT", 403),
        ("ORG_TREE", "west", "SELF", 404),
        ("ORG", "east", "ORG", 200),
        ("ORG", "east", "ORG_TREE", 403),
        ("ORG", "station", "ORG", 404),
        ("SELF", "east", "SELF", 403),
    ],
)
async def test_nobody_grants_a_user_or_a_token_more_than_they_see(site, own, org, granted, expected):
    place = {"orgId": site.orgs[org], "scope": granted}
    token = {"name": "脚本", "kind": "API", "roles": ["ADMIN"]}

    for route, body in (("/api/users", person(f"{own}-{org}-{granted}")), ("/api/tokens", token)):
        assert (await site.admins[own].request("POST", route, json=body | place)).status_code == expected


async def test_an_administrator_of_one_childless_organisation_cannot_grow_it_into_a_tree(site):
    admin = await site.company.hire("admin-west", "ADMIN", orgId=site.orgs["west"], scope="ORG")

    assert (
        await status(admin.put(f"/api/users/{admin.id}", {"name": "我", "roles": ["ADMIN"], "scope": "ORG_TREE"}))
        == 403
    )
    assert await status(add_organisation(admin, "西区下级")) == 403


async def test_an_account_that_sees_more_cannot_be_taken_over(site):
    admin, wider = site.admins["ORG_TREE"], f"/api/users/{site.admins['TENANT'].id}"
    assert await admin.get(wider)

    assert await status(admin.post(f"{wider}/reset-password")) == 403
    assert await status(admin.post(f"{wider}/disable")) == 403
    assert await status(admin.put(wider, {"name": "改名", "roles": ["ADMIN"], "scope": "ORG"})) == 403


async def test_what_applies_to_the_whole_tenant_needs_that_scope(site):
    admin = site.admins["ORG_TREE"]

    assert await status(admin.patch("/api/settings", {"wecomSecret": "mine"})) == 403
    assert (
        await status(admin.post("/api/settings/verification-files", {"name": "WW_verify_a.txt", "content": "a"})) == 403
    )
    assert await status(admin.put("/api/roles/PLANNER", {"fallbackRole": "OPS"})) == 403


async def test_staff_cannot_administer_even_their_own_account(site):
    planner = site.staff["east"]

    for call in (
        planner.put(f"/api/users/{planner.id}", {"name": "我", "roles": ["ADMIN"], "scope": "ORG"}),
        planner.post("/api/users", person("friend", scope="SELF")),
        planner.post("/api/tokens", {"name": "机器人", "kind": "BOT", "scope": "SELF"}),
        planner.put(f"/api/organisations/{site.orgs['east']}", {"name": "改名"}),
        planner.patch("/api/settings", {}),
        *(planner.get(f"/api/{place}") for place in ("users", "tokens", "settings", "audit")),
    ):
        assert await status(call) == 403


async def test_another_tenants_people_and_organisations_are_out_of_reach(site, company):
    theirs, admin = site.staff["east"].id, company.admin

    assert await status(admin.post(f"/api/users/{theirs}/reset-password")) == 404
    assert await status(admin.post("/api/users", person("li", orgId=site.orgs["east"]))) == 404
    assert await status(add_organisation(admin, "下级", site.orgs["east"])) == 404
    assert await field_at_fault(admin.put("/api/roles/OPS", {"escalationUserIds": [theirs]})) == "escalationUserIds"


async def test_a_shift_needs_a_holder_of_the_role_within_scope_and_an_end_still_to_come(site):
    def schedule(name="east", role="PLANNER", hours=(0, 8)):
        starts, ends = ((datetime.now(UTC) + timedelta(hours=hour)).isoformat() for hour in hours)
        shift = {"role": role, "userId": site.staff[name].id, "startsAt": starts, "endsAt": ends}
        return site.admins["ORG_TREE"].post("/api/duty-shifts", shift)

    assert await field_at_fault(schedule("west")) == "userId"
    assert await field_at_fault(schedule(role="OPS")) == "userId"
    assert await field_at_fault(schedule(hours=(8, 4))) == "endsAt"
    assert await field_at_fault(schedule(hours=(-8, -4))) == "endsAt"
    made = await schedule()
    assert [shift["id"] for shift in (await site.staff["east"].get("/api/duty-shifts"))["items"]] == [made["id"]]
    assert (await site.staff["west"].get("/api/duty-shifts"))["items"] == []
