import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from api.gate import SESSION_COOKIE
from api.people.auth import PER_LOGIN, PER_LOGIN_AND_ADDRESS
from domain.people.identity import credential
from sandbox.client import Client
from tests.people.calls import field_at_fault, refusal, status


@pytest.fixture
def attempt(company, stack):
    """Wrong guesses come from loopback addresses of their own, so that they lock no other test out."""

    async def sign_in(password, login="admin", address=2):
        transport = httpx.AsyncHTTPTransport(local_address=f"127.0.0.{address}")
        async with httpx.AsyncClient(base_url=stack.settings.base_url, transport=transport, timeout=60) as http:
            return await http.post(
                "/api/auth/login", json={"tenant": company.code, "login": login, "password": password}
            )

    return sign_in


async def test_signing_in_forgives_case_and_spaces_and_sets_a_cookie_that_scripts_cannot_read(company, attempt):
    response = await attempt(company.password, " Admin ")

    token = response.json()["data"]["token"]
    assert (await Client(company.around.http, token).get("/api/me"))["id"] == company.admin.id
    assert response.cookies[SESSION_COOKIE] == token
    assert "HttpOnly" in response.headers["set-cookie"]
    [entry, *_] = (await company.admin.get("/api/audit"))["items"]
    assert (entry["action"], entry["ip"]) == ("sign_in", "127.0.0.2")


async def test_a_wrong_password_and_an_unknown_login_get_the_same_answer(company, attempt):
    answers = [(await attempt("wrong")).json(), (await attempt(company.password, "nobody")).json()]

    assert {(answer["code"], answer["message"]) for answer in answers} == {(40101, "登录名或密码不正确")}


async def test_with_several_tenants_the_code_is_needed_and_picks_the_account(company, new_company):
    other = await new_company()

    without = company.anonymous.post("/api/auth/login", {"login": "admin", "password": company.password})
    assert await field_at_fault(without) == "tenant"
    assert (await other.sign_in("admin")).id == other.admin.id != company.admin.id


async def test_guesses_made_all_at_once_stop_at_the_limit_without_locking_out_another_address(company, attempt):
    guesses = await asyncio.gather(*(attempt(f"guess-{n}") for n in range(PER_LOGIN_AND_ADDRESS + 3)))

    assert Counter(guess.status_code for guess in guesses) == {401: PER_LOGIN_AND_ADDRESS, 429: 3}
    assert (await attempt(company.password)).status_code == 429
    assert (await attempt(company.password, address=3)).status_code == 200


@pytest.mark.slow
async def test_guesses_from_many_addresses_stop_at_the_logins_own_limit(company, attempt):
    for n in range(PER_LOGIN):
        assert (await attempt("guess", address=10 + n % 10)).status_code == 401

    assert (await attempt(company.password, address=30)).status_code == 429


async def test_right_passwords_never_count_towards_the_limit(company, attempt):
    for _ in range(PER_LOGIN_AND_ADDRESS + 1):
        assert (await attempt(company.password)).status_code == 200


async def test_with_valkey_down_people_sign_in_and_guessing_is_still_stopped(company, attempt, down):
    async with down("valkey"):
        assert (await attempt(company.password)).status_code == 200
        guesses = [(await attempt("guess")).status_code for _ in range(PER_LOGIN_AND_ADDRESS + 1)]

    assert guesses == [401] * PER_LOGIN_AND_ADDRESS + [429]


async def test_an_expired_session_is_refused(company, services):
    def session_until(moment):
        return Client(company.around.http, credential(services.signer, "bearer", company.admin.id, 1, moment))

    now = datetime.now(UTC)
    assert await session_until(now + timedelta(hours=1)).get("/api/me")
    assert "过期" in (await refusal(session_until(now - timedelta(seconds=1)).get("/api/me"))).answer["message"]


async def test_changing_my_password_needs_the_old_one_and_ends_my_other_sessions(company, attempt):
    change = {"current": company.password, "password": "another-Passw0rd"}
    assert await field_at_fault(company.admin.post("/api/me/password", change | {"current": "wrong"})) == "current"

    kept = Client(company.around.http, (await company.admin.post("/api/me/password", change))["token"])

    assert (await kept.get("/api/me"))["login"] == "admin"
    assert await status(company.admin.get("/api/me")) == 401
    assert (await attempt(company.password)).status_code == 401
    assert (await attempt("another-Passw0rd")).status_code == 200


async def test_a_write_that_carries_only_the_cookie_is_refused(company):
    async def add(headers):
        sent = {"Cookie": f"{SESSION_COOKIE}={company.admin.token}", "Idempotency-Key": "1", **headers}
        return await company.around.http.post("/api/organisations", json={"name": "分公司"}, headers=sent)

    assert (await add({})).status_code == 403
    assert (await add({"X-Requested-With": "liuzhuan"})).status_code == 200
